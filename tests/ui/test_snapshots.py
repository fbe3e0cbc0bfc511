"""Whole screens, as text. After a wanted change: UPDATE_GOLDEN=1 pytest tests/ui/test_snapshots.py"""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchtui.ui.actions import PANES
from benchtui.ui.shell.config import Config
from scripts import screenshots
from tests.ui.datasets import load_quiz

SNAPSHOTS = Path(__file__).with_name("snapshots")
PRIMITIVES = {
    "welfare_auto": [4.0, 3.5, 2.0, 1.5, 2.5, 3.2, 2.8, 3.9],
    "welfare_aug": [4.0, 2.5, 2.0, 1.5, 3.5, 3.1, 2.2, 1.8],
    "beta_sft": [2e-4, 1e-4, 5e-5, 2.5e-5, 2e-5, 4e-4, 3e-4, 6e-5],
    "beta_rl": [2e-4, -1e-4, 1e-5, 3e-5, 0.0, 1e-4, 2e-5, 4e-4],
    "sigma": [0.05, 0.06, 0.07, 0.08, 0.09, 0.02, 0.04, 0.03],
    "mean_score": [0.5] * 8,
}
DATA = {"full": PRIMITIVES, "scores-only": {}, "one-model": {"models": ["ed"]}}


def check(name, text):
    if os.environ.get("UPDATE_GOLDEN"):
        (SNAPSHOTS / f"{name}.txt").write_text(text, encoding="utf-8")
    assert text == (SNAPSHOTS / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", DATA)
def test_every_pane(workbench, tmp_path, kind):
    ui = workbench(load_quiz(tmp_path, **DATA[kind]))
    check(kind, "".join(f"{ui.press(key).text}\n\n" for key in PANES.values()).rstrip() + "\n")


def test_ascii(workbench, tmp_path):
    ui = workbench(load_quiz(tmp_path), config=Config(ascii=True))
    check("triage-ascii", ui.press("4", "o", "t").text + "\n")


def test_screenshots_cover_every_pane_and_name_nothing_of_this_machine(
    with_panels, private_home, monkeypatch
):
    monkeypatch.setenv("BENCHTUI_AUTHOR", "somebody")
    monkeypatch.setattr(screenshots, "SIZES", screenshots.SIZES[:1])
    made = dict(screenshots.pictures(with_panels))
    assert {f"{pane}-80x24" for pane in PANES} | {"triage-animation"} <= made.keys()
    for svg in made.values():
        shown = "".join(ElementTree.fromstring(svg).itertext())
        assert "simulated" in shown
        assert not any(secret in shown for secret in ("somebody", str(private_home.parent), "http"))
