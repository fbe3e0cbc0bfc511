"""Reading the selected item's transcripts, and searching all of them."""

from collections.abc import Callable, Sequence
from typing import Any

from benchtui.audit.items.item_runs import (
    NO_TRANSCRIPTS,
    Run,
    contrasting_pair,
    counterpart,
    first_to_read,
    has_transcripts,
    read_turns,
    readable_runs,
)
from benchtui.audit.items.transcript_search import ABOUT_PATTERNS, Matches, search_transcripts
from benchtui.benchmark.transcript import Turn
from benchtui.errors import InputError
from benchtui.present.transcript import run_facts
from benchtui.text import counted, one_line
from benchtui.ui import look
from benchtui.ui.item.run_grid import run_symbol
from benchtui.ui.pane import Pane
from benchtui.ui.session import Session
from benchtui.ui.transcript.page import Page
from benchtui.ui.transcript.viewer import Side, Viewer
from benchtui.ui.widgets.dialogs import Choice, Option, Prompt

#: Keys typed ahead wait for a job of this name, and so reach the viewer.


def transcript(pane: Pane[Any]) -> None:
    """Opens the run in which the last search matched, at the match, or else the best model's failure."""
    state = pane.session.state
    matched = state.matches.runs.filter(row=state.row).rows(named=True) if state.matches else []
    firsts = {(each["model"], each["trial"]): each for each in matched}

    def pick(runs: list[Run]) -> list[Run]:
        return [first_to_read([run for run in runs if (run.model, run.trial) in firsts] or runs)]

    def go_to_match(viewer: Viewer) -> None:
        run, page = viewer.side
        if first := firsts.get((run.model, run.trial)):
            page.cursor = min(first["turn"], len(page.turns)) - 1, 0
            viewer.find(first["words"].strip().partition("\n")[0])

    _open(pane.session, pick, go_to_match)


def compare_runs(pane: Pane[Any]) -> None:
    _open(pane.session, contrasting_pair)


def _open(
    session: Session,
    pick: Callable[[list[Run]], Sequence[Run]],
    prepare: Callable[[Viewer], None] = lambda viewer: None,
) -> None:
    state, row = session.state, session.state.row
    if row is None:
        raise InputError("No item is selected. Choose one in Items.")

    def side(run: Run) -> Side:
        try:
            return Side(run, Page(read_turns(state.audit, run)))
        except InputError as error:  # The item's other runs are still one key away.
            return Side(run, Page([Turn("end", str(error), "not read", failed=True)]))

    def work() -> Viewer:
        runs = readable_runs(state.audit, row)

        def choose(viewer: Viewer) -> None:
            def show(chosen: Side) -> None:
                viewer.sides[viewer.focus] = chosen
                session.repaint()

            session.ask(_RunMenu(session, viewer, runs, lambda run: read(run, show)))

        def compare(viewer: Viewer) -> None:
            def show(other: Side) -> None:
                viewer.sides = sorted([viewer.side, other], key=lambda each: not each.run.passed)
                viewer.focus = viewer.sides.index(other)
                session.repaint()

            try:
                read(counterpart(runs, viewer.side.run), show)
            except InputError as error:
                viewer.message = str(error)

        viewer = Viewer(state.name(row), list(map(side, pick(runs))), choose, compare)
        prepare(viewer)
        return viewer

    def read(run: Run, show: Callable[[Side], None]) -> None:
        session.prepare(lambda: side(run), show, "Reading the transcript")

    session.prepare(work, session.ask, "Reading the transcript")


class _RunMenu(Choice):
    """It gives the screen back to the viewer, whether or not a run is chosen."""

    def __init__(
        self, session: Session, viewer: Viewer, runs: Sequence[Run], chosen: Callable[[Run], None]
    ) -> None:
        options = [
            Option(run, f"{run_symbol(run).plain} {one_line(run.model)}, trial {run.trial}", run_facts(run))
            for run in runs
        ]
        super().__init__("Runs", options, chosen, current=viewer.side.run)
        self._session, self._viewer = session, viewer

    def press(self, key: str, move: str | None) -> None:
        super().press(key, move)
        if self.closed:
            self._session.ask(self._viewer)


def search(pane: Pane[Any]) -> None:
    session, last = pane.session, pane.session.state.matches
    if not has_transcripts(audit := session.audit):
        raise InputError(NO_TRANSCRIPTS)

    def show(found: Matches) -> None:
        if len(found.rows):
            session.show_matches(found)
        else:
            searched = counted(sum(found.searched.values()), "transcript")
            unread = "".join(f" {notice.text}" for notice in found.notices)
            session.notify(f"{found.pattern} is in none of {searched}.{unread}", look.WARN)

    def start(pattern: str) -> None:
        session.prepare(lambda: search_transcripts(audit, pattern), show, "Searching")

    typed = last.pattern if last else ""
    session.ask(Prompt("Search all transcripts", start, typed, selected=True, hint=ABOUT_PATTERNS))
