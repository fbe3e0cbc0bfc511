import pytest

from benchtui.ui.panes.welfare import view
from tests.audit.partial_data import PARTIAL


def place(ui):
    row = ui.session.state.row
    return ui.pane.view.auto[row], ui.pane.view.aug[row]


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_it_shows_the_quadrants_loading_mass_and_frontier(workbench, olmes, size):
    ui = workbench(olmes, size=size)
    ui.press("2")
    for words in ("green 6 6.0% 18.5%", "red 162 29.3%", "frontier 8", "automation score", "Threshold 3."):
        assert words in ui.prose


def test_picking_an_activity_lists_the_items_that_rank_it(workbench, olmes):
    ui = workbench(olmes)
    ui.press("2", *["up"] * 4)
    assert "Guiding, Directing" in ui.text
    ui.press("enter")
    rankings = olmes.dataset.rankings
    ranking_it = rankings.filter(
        rankings["ranked_gwa_ids"].list.contains("guiding_directing_motivating"), rater="claude"
    )
    assert ui.pane.id == "items"
    assert ui.session.state.filter.rows.tolist() == sorted(set(ranking_it["row"]))


def test_picking_a_quadrant_or_the_frontier(workbench, olmes):
    ui = workbench(olmes)
    ui.press("2", "p", "1")
    assert (ui.pane.id, ui.session.state.filter.quadrant) == ("items", "green")
    ui.press("2")
    assert "6 of 317" in ui.prose
    ui.press("^")
    names = {ui.session.state.name(row) for row in ui.session.state.filter.rows.tolist()}
    assert len(names) == 8
    assert {"piqa 161", "piqa 229", "piqa 663"} <= names


def test_the_cursor_moves_among_the_items_and_carries_to_inspect(workbench, olmes):
    ui = workbench(olmes)
    ui.press("2", "tab", "g")
    assert "on the frontier" in ui.text
    for key, axis, sign in (("left", 0, -1), ("down", 1, -1), ("right", 0, 1), ("up", 1, 1)):
        before = place(ui)[axis]
        ui.press(key)
        assert sign * (place(ui)[axis] - before) > 0
    row = ui.session.state.row
    ui.press("f", "enter")
    assert (ui.pane.id, ui.session.state.row, ui.session.state.marks.rows().tolist()) == (
        "inspect",
        row,
        [row],
    )


def test_the_threshold_by_key(workbench, olmes):
    ui = workbench(olmes)
    ui.press("2", *"+++++")
    assert ui.session.policy.threshold == 3.5
    assert "green 0 0.1%" in ui.prose


def test_many_items_are_thinned_and_the_totals_are_not(workbench, olmes, monkeypatch):
    monkeypatch.setattr(view, "MOST_POINTS", 50)
    monkeypatch.setattr(view, "GRID", 6)
    ui = workbench(olmes)
    ui.press("2", "tab")
    assert set(ui.pane.view.frontier) <= set(ui.pane.view.points)
    assert len(ui.pane.view.points) < 50
    assert "red 162" in ui.prose


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ids only", "ranked_gwa_ids"),
        ("one item", "frontier 1"),
        ("all equal", "frontier 60"),
        ("own welfare", "your welfare column"),
        ("one framing", "frontier 0"),
    ],
)
def test_partial_data_at_any_size(workbench, name, words):
    ui = workbench(PARTIAL[name]())
    ui.press("2")
    if not ui.pane.plotted:  # With nothing to plot, it opens on the tasks.
        ui.resize(20, 6)
        ui.press("j", ".", "space", "+", "d", "b")
    for size in ((20, 6), (160, 48)):
        ui.resize(*size)
        ui.press("left", ".", "tab", "up", "G", ",", "tab")
    ui.click(20, 10)
    assert words in ui.prose
    assert not ui.session.faults
