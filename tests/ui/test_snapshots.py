"""A few whole screens, as text. After a wanted change: UPDATE_GOLDEN=1 pytest tests/ui/test_snapshots.py"""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchtui.ui.actions import PANES
from benchtui.ui.shell.config import Config
from scripts import screenshots
from tests.ui.datasets import SMALL, load_table

SNAPSHOTS = Path(__file__).with_name("snapshots")
SLOPES = {"beta_sft": [2e-4, 1e-4, 5e-5, 2.5e-5, 2e-5, 4e-4], "beta_rl": [2e-4, -1e-4, 1e-5, 3e-5, 0.0, 1e-4]}


@pytest.mark.parametrize(
    ("name", "keys", "config"),
    [
        ("items", ["j"], Config()),
        ("inspect", ["3"], Config()),
        ("triage", ["4", "f"], Config()),
        ("triage-ascii", ["4", "f", "e"], Config(ascii=True)),
    ],
)
def test_screen(workbench, tmp_path, name, keys, config):
    columns = {name: values for name, values in (SMALL | SLOPES).items() if name != "cost"}
    text = workbench(load_table(tmp_path, columns), config=config).press(*keys).text + "\n"
    if os.environ.get("UPDATE_GOLDEN"):
        (SNAPSHOTS / f"{name}.txt").write_text(text, encoding="utf-8")
    assert text == (SNAPSHOTS / f"{name}.txt").read_text(encoding="utf-8")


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
