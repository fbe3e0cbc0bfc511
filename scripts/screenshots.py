"""Make screenshots/ from the built-in example: python -m scripts.screenshots [FOLDER]

Every picture is the real workbench, driven by keys, on a fresh audit.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import benchtui
from benchtui.api import Audit
from benchtui.store.store import Store
from benchtui.ui.actions import PANES, Keymap
from benchtui.ui.shell.config import Config
from tests.ui.driving import Driver

SIZES = ((80, 24), (160, 48))
INSPECTED = "judging_quality 8"  # an item that training moves, and that the models differ on
CLEAR_COSTS = "cost_p < 0.05 and dominated_by >= 0"  # the Items picture shows this filter
#: The keys of each frame of the animation, its caption, and the seconds that it stays. The example's keys
#: are right, so none is corrected.
LOOP = (
    (["escape"], "Open results: every item, with what was measured on it", 3),
    (["4", "Suspects"], "4, Tab: suspects, which the strong models miss", 4),
    (["t"], "t names a fault, and c corrects a key", 3),
    (["escape", "o"], "That one was only hard: o keeps it", 2.5),
    (["Dominated"], "Another queue: an item beside one that beats it", 4),
    (["f"], "f flags it, with the reason, and moves on", 2.5),
    (["X", "enter", "6"], "X excludes the flagged, and 6 shows what changes", 4),
    (["8"], "8: what sets each model apart, and any two compared", 3.5),
    (["Z"], "Z freezes an edition, to score new models on", 4),
)


@contextmanager
def workbench(audit: Audit, size: tuple[int, int], theme: str = "dark") -> Iterator[Driver]:
    with TemporaryDirectory() as folder, chdir(folder):
        store = Store(audit.dataset, Path(folder) / "example.db", "analyst")
        driver = Driver(audit, size=size, config=Config(theme=theme), store=store)
        try:
            yield driver.settle()
        finally:
            driver.close()


def play(driver: Driver, steps: list[str]) -> Driver:
    """Press each key. A step with a capital and more letters picks the queue of that name."""
    for step in steps:
        if step.istitle() and len(step) > 1:
            driver.choose("tab", step)
        else:
            driver.press(step)
    return driver


def picture(driver: Driver, title: str) -> str:
    """Without Rich's web fonts, so that viewing it fetches nothing."""
    svg = re.sub(r"\s*@font-face\s*\{.*?\}", "", driver.svg(title), flags=re.DOTALL)
    return svg.replace("Fira Code,", '"DejaVu Sans Mono", Menlo, Consolas,')


def animation(frames: list[tuple[str, float]]) -> str:
    """CSS shows each whole picture in its turn. A viewer that cannot animate shows the first."""
    total, start, rules, parts = sum(seconds for _, seconds in frames), 0.0, [], []
    for number, (svg, seconds) in enumerate(frames):
        begin, end = (f"{100 * moment / total:.2f}%" for moment in (start, start + seconds))
        steps = (
            f"{'0% { opacity: 0 } ' if number else ''}{begin} {{ opacity: 1 }} {end}, 100% {{ opacity: 0 }}"
        )
        rules.append(f"@keyframes turn{number} {{ {steps} }}")
        rules.append(f"#frame{number} {{ animation: turn{number} {total}s step-end infinite }}")
        parts.append(f'<g id="frame{number}" opacity="{int(not number)}">{svg}</g>')
        start += seconds
    box = re.findall(r'viewBox="[^"]*"', frames[0][0])[0]
    style = "\n".join(rules)
    return "\n".join(
        [f'<svg {box} xmlns="http://www.w3.org/2000/svg">', f"<style>{style}</style>", *parts, "</svg>"]
    )


def pictures(audit: Audit) -> Iterator[tuple[str, str]]:
    for width, height in SIZES:
        with workbench(audit, (width, height)) as driver:
            driver.press("/").paste(CLEAR_COSTS).press("enter", "s", *"weight", "enter")
            for name in PANES:
                if name == "welfare":
                    driver.press("escape")
                if name == "inspect":
                    driver.press("1", "J", *INSPECTED, "enter")
                driver.press(Keymap().key(f"pane.{name}"), *(["g"] if name == "triage" else []))
                yield f"{name}-{width}x{height}", picture(driver, f"benchtui: {name.title()}")
    with workbench(audit, SIZES[0], "light") as driver:
        yield "triage-light-80x24", picture(play(driver, ["4", "Suspects"]), "benchtui --theme light")
    with workbench(audit, SIZES[0]) as driver:
        frames = [(picture(play(driver, keys), caption), seconds) for keys, caption, seconds in LOOP]
        yield "triage-animation", animation(frames)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, svg in pictures(benchtui.load()):
        (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
        print(f"{name}.svg")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else Path(__file__).resolve().parents[1] / "screenshots")
