import polars as pl
import pytest

from tests.audit.partial_data import PARTIAL, benchmark

HEADLINES = ("5.98% green", "0 of 52 math items", "50.3% are cheapest by SFT", "0.615", "0.13% green")


def shown_rows(ui):
    return len(ui.session.state.filter.rows)


def go_to(ui, key):
    keys = [finding.key for finding in ui.pane.view.findings]
    return ui.press("g", *"j" * keys.index(key))


def test_a_large_screen_leads_with_the_weightiest_finding(workbench, olmes):
    ui = workbench(olmes, size=(160, 48))
    ui.press("7")
    assert "To weigh measured items only" in ui.text  # the first finding in full, beside them
    both_ends = ui.text + ui.press("G").text
    for headline in (*HEADLINES, "5 tiers among 10 models"):
        assert headline in both_ends


def test_a_small_screen_shows_each_headline_with_its_caveat_one_key_away(workbench, olmes):
    ui = workbench(olmes)
    ui.press("7")
    for finding in ui.pane.view.findings[:4]:
        card = finding.card
        assert f"{card.headline} {card.gist}" in ui.text
        assert card.step in ui.text and card.chart.bars[0].text in ui.text
        assert finding.caveat not in ui.prose
        assert finding.caveat in ui.press("space").prose
        ui.press("space", "j")
    go_to(ui, "groups").press("enter")
    assert (ui.pane.id, shown_rows(ui)) == ("items", 52)


def test_the_evidence_leads_to_the_items_of_a_bar_or_a_row(workbench, olmes):
    ui = workbench(olmes)
    go_to(ui.press("7"), "cheapest-axis").press("space", "j", "j", "enter")
    assert (ui.session.state.filter.label, shown_rows(ui)) == ("cheapest by RL", 5273)
    ui.press("7", *"jjjjjj", "enter")
    assert ui.session.state.name(ui.session.state.row) == "mathqa 1372"
    ui.press("7", "G")
    assert "95% interval" in ui.lines[2]  # the header stays in view
    assert "14,762" in ui.text
    ui.press("escape")
    assert "→ Find the dearest" in ui.text


def test_robustness(workbench, olmes):
    ui = workbench(olmes)
    ui.press("7", "W", "pagedown")
    assert "top 3 1.79% NO" in ui.prose
    ui.press("G", "pageup")
    assert "A1 human 28 8.49%" in ui.prose


def test_typing_two_groups_and_going_back_to_the_preset(workbench, olmes):
    ui = workbench(olmes)
    ui.press("7", "c")
    ui.type("family = 'mmlu'")
    ui.press("enter")
    ui.type("tsk = 'piqa'")
    ui.press("enter")
    assert "Did you mean 'task'?" in ui.prose
    assert "Group B" in ui.text
    ui.press("ctrl+u")
    ui.type("task = 'piqa'")
    ui.press("enter")
    assert "A is family = 'mmlu'; B is task = 'piqa'. 140 A items" in ui.prose
    assert "share at or below" in ui.text
    ui.call(ui.session.run, "findings.preset")
    assert "52 math items" in ui.prose


def test_it_follows_the_policy(workbench, olmes):
    ui = workbench(olmes)
    ui.press("7")
    ui.call(ui.session.edit_policy, olmes.policy.replace(threshold=3.5))
    assert "0.13% green: work" in go_to(ui.settle(), "loading-mass").prose


def test_one_finding_that_cannot_be_computed_leaves_the_others(workbench):
    audit = benchmark(columns=["sigma"], beta_distill=pl.lit(1e-5), beta_sft=pl.lit(2e-5))
    ui = workbench(audit, size=(160, 48))
    ui.press("7")
    assert "No price is known" in ui.text
    assert "at worst, in" in ui.text


def test_flagging_here_takes_no_hidden_item(workbench, olmes):
    ui = workbench(olmes)
    ui.press("7", "f")
    assert ui.session.state.marks.flagged == 0


@pytest.mark.parametrize("name", ["ids only", "one item", "partial judges"])
def test_partial_data_at_any_size(workbench, name):
    ui = workbench(PARTIAL[name]())
    ui.press("7")
    for size in ((160, 48), (20, 6), (80, 24)):
        ui.resize(*size)
        ui.press("space", *["tab", "G"] * 6, "escape", "g", wait=False).settle()
    assert ui.pane.view.findings[0].card.gist[:30] in ui.prose
    assert not ui.session.faults
