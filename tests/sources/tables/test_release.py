"""The paper's release and the real leaderboards, read in place."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchtui.errors import InputError
from benchtui.sources.open import open_sources

JUDGES = ("claude", "openai_reasoning")


@pytest.fixture(scope="module")
def release(shared):
    return open_sources([shared / "olmes-audit"])


def test_the_release(release):
    items = release.items
    assert items.height == 20_319
    assert [items[name].count() for name in ("sigma", "beta_pt", "log_ratio_med", "topic")] == [
        20_206,
        14_908,
        19_999,
        105,
    ]
    assert [name for name in items.columns if name.startswith("beta_")] == ["beta_pt", "beta_sft", "beta_rl"]
    assert not {"cost", "welfare", "welfare_auto"} & set(items.columns)
    assert (release.about.name, release.about.checkpoints, release.judges) == ("olmes", 10, JUDGES)
    assert set(release.about.caveats) == {"cost", "noise", "welfare"}
    assert [table["auto"].count() for table in release.activities.values()] == [24, 24]
    assert not [note for note in release.notes if note.status == "warning"]


def test_held_out_raters_join_no_item(release):
    raters = release.rankings.group_by("rater", "labelled_by").agg(
        pl.col("row").count(), pl.col("group").count()
    )
    assert sorted(raters.rows()) == [
        ("A1", "human", 0, 56),
        ("A2", "human", 0, 56),
        ("claude", "model", 634, 0),
        ("claude3ex", "model", 0, 56),
        ("openai_reasoning", "model", 634, 0),
    ]


def test_the_later_layout_gives_the_same(shared, release, tmp_path):
    (tmp_path / "human-labels").symlink_to(shared / "olmes-audit" / "heldout_raters")
    for path in (shared / "olmes-audit").glob("*.*"):
        folder = tmp_path / {"judge": "llm-judge", "gwa": "gwa-scores"}.get(
            path.name.split("_")[0], "item-level-evals"
        )
        folder.mkdir(exist_ok=True)
        (folder / path.name).symlink_to(path)
    later = open_sources([tmp_path])
    assert_frame_equal(later.items, release.items)
    assert_frame_equal(later.rankings, release.rankings, check_row_order=False)
    assert later.about == release.about


def test_one_file_of_it_is_not_misread(shared):
    def alone(*names):
        return open_sources([shared / "olmes-audit" / name for name in names])

    item = alone("welfare.csv").items.filter(task="mathqa", item="2")
    assert item.select("welfare_auto", "welfare_aug").row(0) == pytest.approx((2.8907, 1.9653), abs=1e-4)
    cost = alone("cost.csv")
    slope = cost.items.filter(task="mathqa", item="1372")["beta_sft"][0]
    assert "cost" not in cost.items and 0.1 * cost.about.prices["sft"] / slope == pytest.approx(
        127.57, abs=0.01
    )
    assert alone("item_margins.parquet").items.columns == ["task", "item", "family", "log_ratio_med"]
    assert alone("judge_loadings_openai.jsonl", "judge_loadings.jsonl").judges == JUDGES


def test_text_and_scores_join_it(olmes_sources):
    data = open_sources(olmes_sources)
    assert data.items.height == data.items["answer"].count() == 31_774
    assert data.scores.values.shape == (14_042, 10)
    opus = data.scores.values[:, data.scores.models.index("anthropic/claude-3-opus-20240229")]
    assert opus.mean() == pytest.approx(0.850449, abs=1e-6)


@pytest.mark.parametrize("harness", ["every-eval-ever", "helm", "inspect", "lighteval", "lm-eval", "olmes"])
def test_logs_open_with_no_import(shared, harness):
    folder = shared / "harness-logs" / harness
    data = open_sources([folder])
    assert data.scores.values.size and data.sources == (str(folder.resolve()),)
    assert not any("benchtui-" in note.path for note in data.notes)


def test_prompt_repeats(shared):
    path, model = shared / "leaderboards" / "prompt-repeats.parquet", "01-ai/Yi-34B-Chat"
    with pytest.raises(InputError, match="--select prompt=first"):
        open_sources([path])
    scores = open_sources([path], select={"prompt": "first", "shots": "0"}).scores
    assert set(scores.variants) == {"shots=1", "prompt=second", "prompt=second, shots=1"}
    raw = pl.read_parquet(path).filter(shots=0)
    assert np.nansum(scores.variants["prompt=second"].values) == raw.filter(prompt="second")["score"].sum()
    judge = shared / "olmes-audit" / "judge_loadings.jsonl"
    data = open_sources([path, judge], mapping={"seed": "prompt"}, select={"model": model, "shots": "0"})
    assert data.seed_panel.repeat == "prompt" and data.judges == ("claude",)
    assert data.seed_panel.frame.collect().height == raw.filter(model=model).height


def test_raw_workbank_replaces_the_releases_activity_scores(shared, release):
    data = open_sources([shared / "olmes-audit", shared / "workbank"])
    assert sum("replaced by" in note.detail for note in data.notes) == 2
    ours, theirs = (source.activities["share"].sort("id") for source in (data, release))
    assert_frame_equal(ours, theirs, abs_tol=1e-3)
    with pytest.raises(InputError, match="no occupation 'Wizards'"):
        open_sources(
            [shared / "olmes-audit/welfare.csv", shared / "workbank"], select={"occupation": "Wizards"}
        )
