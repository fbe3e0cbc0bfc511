"""The installed program in a pseudo-terminal, beside the floor and VisiData.

A clock stops only when the screen shows the right answer, which is worked out here beforehand.
"""

import re
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import polars as pl

import benchtui
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.benchmark.dataset import KEY
from tests.benchmarks.inputs import item_table, real_sources, simulated
from tests.benchmarks.measure import PROGRAM, Result, faster, medians, megabytes, run_program, within
from tests.benchmarks.terminal import DOWN, ENTER, ESCAPE, PAGE_DOWN, Terminal

MILLION = 1_000_000
FLOOR = (
    "import numpy, polars; from textual.app import App; from textual.widgets import Static; "
    "type('Floor', (App,), {'compose': lambda self: [Static('floor')]})().run()"
)
VISIDATA = (Path(PROGRAM).with_name("vd"), "--motd-url=")  # or it would fetch a message of the day
KEY_REPEAT = 1 / 30  # seconds
_ROW = re.compile(r"\W*(sim_\w+)\W+(\d+)\b")


def listed(terminal):
    """The (task, item) of each row of simulated data on the screen."""
    return [(found[1], int(found[2])) for line in terminal.lines if (found := _ROW.match(line))]


def under_cursor(terminal):
    for y, line in enumerate(terminal.lines):
        if (found := _ROW.match(line)) and terminal.screen.buffer[y][found.start(1)].reverse:
            return found[1], int(found[2])
    return None


def keys_of(items):
    return pl.read_parquet(item_table(items), columns=KEY)


def is_complete(terminal):
    return (
        "(the average is 1)" in terminal.text
    )  # the preview explains a weight, which is the last column to come


@contextmanager
def benchtui_on(*sources):
    """Once every column is filled in and the screen is still."""
    with Terminal(PROGRAM, *sources) as terminal:
        terminal.until(lambda t: is_complete(t) and "Esc stop" not in t.text)
        terminal.rest(1)
        yield terminal


@contextmanager
def visidata_on(items):
    with Terminal(*VISIDATA, item_table(items)) as terminal:
        terminal.until(lambda t: f" {items} rows" in t.lines[-1] and "…" not in t.lines[-1])
        terminal.rest(1)
        yield terminal


def time_to(holds, *command):
    with Terminal(*command) as terminal:
        return terminal.until(holds)


def floor():
    return time_to(lambda t: "floor" in t.lines[0], sys.executable, "-c", FLOOR)


def start_real():
    sources = real_sources()
    items = benchtui.load(*sources).dataset.items
    keys = {(task[-6:], item) for task, item in items.select(KEY).iter_rows()}  # long names lose their middle

    def has_rows(terminal):
        starts = (words[:2] for line in terminal.lines if len(words := line.split()) > 1)
        return sum((task[-6:], item) in keys for task, item in starts) >= 10

    ours, least = medians(lambda: time_to(has_rows, PROGRAM, *sources), floor, repeats=15)
    yield within("Start to first rows, real OLMES data with text and scores", ours, "floor", least, 2)


def start_million():
    path, first = item_table(MILLION), set(keys_of(MILLION).head(100).rows())

    def start(*command):
        return lambda: time_to(lambda t: len(first.intersection(listed(t))) >= 10, *command, path)

    ours, least, theirs = medians(start(PROGRAM), floor, start(*VISIDATA), repeats=15)
    work = "Start to first rows, 1M items in one Parquet file"
    yield within(work, ours, "floor", least, 2)
    yield within(work, ours, "VisiData", theirs, 1)


def audit_command():
    command = (PROGRAM, "audit", *real_sources())
    ours, least = medians(lambda: run_program(*command).seconds, floor)
    assert "permut" in run_program(*command).output, "no resampling test was printed"
    yield within("`audit` on the real OLMES data", ours, "floor", least, 5)


def time_move(terminal, key):
    """Until the cursor has left its row and stands on another."""
    before = under_cursor(terminal)
    terminal.press(key)
    took = terminal.until(lambda t: under_cursor(t) not in (before, None))
    terminal.rest(0.15)  # the preview follows
    return took


def cursor():
    for items in (20_000, MILLION):
        with benchtui_on(item_table(items)) as one, visidata_on(items) as other:
            ours, theirs = medians(*(partial(time_move, t, DOWN) for t in (one, other)), repeats=45)
            assert " 46 of " in one.text and under_cursor(other) == keys_of(items).row(45)
        yield faster(f"Cursor key to the table's repaint, {items:,} items", ours, "VisiData", theirs, 2)


def traffic():
    def hold_down(terminal):
        before = terminal.received
        for _ in range(500):
            terminal.press(DOWN)
            terminal.listen(KEY_REPEAT)
        terminal.rest(1)
        return (terminal.received - before) / 500

    with benchtui_on(item_table(20_000)) as terminal:
        ours, idle = hold_down(terminal), terminal.listen(5)
        assert " 501 of " in terminal.text
    with visidata_on(20_000) as terminal:
        theirs = hold_down(terminal)
        assert under_cursor(terminal) == keys_of(20_000).row(500)
    work, ratio = "Bytes per key, holding Down for 500 rows", ours / theirs
    yield Result(
        work, f"{ours:,.0f} B", f"VisiData {theirs:,.0f} B", "at most 3x", f"{ratio:.2f}x", ratio <= 3
    )
    yield Result("Bytes in 5 idle seconds", f"{idle:,} B", "", "none", f"{idle:,}", not idle)


def sort_and_filter():
    """Each trial has a column or a family of its own, so that none is answered from memory."""
    numbers = ("sigma", "beta_pt", "beta_sft")
    table = pl.read_parquet(item_table(MILLION), columns=[*KEY, "family", *numbers])
    tops = {name: table.sort(name, descending=True)["item"][:10].to_list() for name in numbers}
    passing = {name: table.filter(family=name) for name in ("geometry", "money", "sequences")}

    def sort(terminal, name, choose, go):
        terminal.press(choose)
        terminal.rest()
        terminal.press(go)
        return terminal.until(lambda t: [item for _, item in listed(t)[:10]] == tops[name])

    def our_filter(terminal, family, rows):
        condition = f"family = '{family}'"
        keys, count = set(rows.select(KEY).iter_rows()), f" {rows.height:,} items · {condition}"
        terminal.press("/")
        terminal.rest()
        terminal.press(f"\x1b[200~{condition}\x1b[201~{ENTER}")  # pasted, or it would filter as we type
        took = terminal.until(lambda t: count in t.text and len(keys.intersection(listed(t))) >= 20, 20)
        terminal.press(ESCAPE)
        terminal.rest(0.5)
        return took

    def their_filter(terminal, family, rows):
        """By pattern, which is quicker than by expression, and without the key that then lists the rows."""
        terminal.press(f"|^{family}$")
        terminal.rest()
        terminal.press(ENTER)
        took = terminal.until(lambda t: re.search(rf"\b{rows.height}\b", t.lines[-1]))
        terminal.press("gu")
        terminal.rest(0.5)
        return took

    with benchtui_on(item_table(MILLION)) as t:
        our_filters = median(our_filter(t, *case) for case in passing.items())
        our_sorts = median(sort(t, name, f"s{name}", ENTER) for name in tops)
    with visidata_on(MILLION) as t:
        t.press("!l!l")  # keeps task and item in view, and moves to the family
        their_filters = median(their_filter(t, *case) for case in passing.items())
        their_sorts = median(sort(t, name, f"c^{name}${ENTER}", "]") for name in tops)
    yield faster("Sort 1M items", our_sorts, "VisiData", their_sorts, 40)
    yield faster("Filter 1M items", our_filters, "VisiData", their_filters, 40)


def memory():
    def ours(*scores):
        with benchtui_on(item_table(MILLION), *scores) as terminal:
            if scores:
                terminal.press("5")
                terminal.until(lambda t: "sim-model-" in t.text)
            return terminal.peak_memory

    def theirs():
        with visidata_on(MILLION) as terminal:
            return terminal.peak_memory

    alone, scored, other = medians(
        ours, partial(ours, simulated(MILLION) / "scores.parquet"), theirs, repeats=3
    )
    work, baseline = "Peak memory, 1M items", f"VisiData {megabytes(other)}"
    yield Result(work, megabytes(alone), baseline, "below 1x", f"{alone / other:.2f}x", alone < other)
    yield at_most(f"{work} by 10 models", scored, 873e6)


def at_most(work, peak, limit):
    return Result(work, megabytes(peak), "", f"at most {megabytes(limit)}", megabytes(peak), peak <= limit)


def whole_million():
    """The simulator's whole folder, with four million rankings and ten million scores."""
    runs = []
    for _ in range(3):
        with Terminal(PROGRAM, simulated(MILLION)) as terminal:
            first = terminal.until(listed)
            terminal.until(lambda t: is_complete(t) and "Esc stop" not in t.text)
            terminal.rest(1)
            runs.append((first, terminal.peak_memory))
        runs[-1] += (floor(),)
    first, peak, least = map(median, zip(*runs, strict=True))
    work = "1M items with two judges' rankings and 10 models"
    yield within(f"Start to first rows, {work}", first, "floor", least, 4)
    yield at_most(f"Peak memory, {work}", peak, 1.5e9)


def board_on(terminal):
    return re.findall(r"(sim-model-\d+) +(?:\S+ → )?(\d\.\d{4})", terminal.text)


def step_up(terminal, edited):
    """Presses +, and waits for the leaderboard of the audit that it should give."""
    board = leaderboard(edited)
    expected = [(board.models[model], f"{board.weighted[model]:.4f}") for model in board.order]
    expected = expected[: len(board_on(terminal))]
    assert len(expected) >= 5 and expected != board_on(terminal)
    terminal.rest(0.5)
    terminal.press("+")
    return terminal.until(lambda t: board_on(t) == expected, patience=10)


def weight_edit():
    folder = simulated(20_000, 200)
    audit = benchtui.load(folder)

    pages, edits = [], []
    for _ in range(3):
        with benchtui_on(folder) as terminal:
            pages += [time_move(terminal, PAGE_DOWN) for _ in range(15)]
            terminal.press(f"5{DOWN}")
            terminal.until(board_on)
            terminal.rest(1)
            edits += [
                step_up(terminal, audit.with_policy(risk=risk)) for risk in (2, 5, 10, 20, 50, 100, 200)
            ]
    page, edit = median(pages), median(edits)
    yield within("Weight edit to new leaderboard, 20k items by 200 models", edit, "page down", page, 4)


def welfare_edit():
    """With no rankings, the pane opens on the tasks, and its first row is the family algebra."""
    sources = [simulated(20_000, 200) / f"{name}.parquet" for name in ("items", "primitives", "scores")]
    audit, pages, edits = benchtui.load(*sources), [], []
    with benchtui_on(*sources) as terminal:
        pages += [time_move(terminal, PAGE_DOWN) for _ in range(45)]
        terminal.press("2")
        terminal.until(board_on)
        terminal.rest(1)
        for step in range(3, 24):
            edits.append(step_up(terminal, audit.with_policy(family_welfare={"algebra": step / 2})))
            terminal.until(lambda t: "can be compared" in " ".join(t.text.split()))  # Dominance follows.
    work = "Welfare edit to new leaderboard, 20k items by 200 models"
    yield within(work, median(edits), "page down", median(pages), 4)


ROWS = [
    start_real,
    start_million,
    cursor,
    traffic,
    sort_and_filter,
    memory,
    whole_million,
    audit_command,
    weight_edit,
    welfare_edit,
]
