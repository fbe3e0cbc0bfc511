"""An edition with text is the corrected benchmark. `make harness-loop` runs it in the real harnesses."""

import json
from pathlib import Path

import polars as pl
import pytest

import benchtui
from tests.edition.cards import commands, option
from tests.edition.conftest import answers
from tests.sources.logs.log_writers import choice_row, lm_eval

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_mmlu_pro_is_reviewed_mended_and_shipped(shared, run, tmp_path):
    sources = [shared / "leaderboards" / f"mmlu-pro-{name}.parquet" for name in ("29-models", "items")]
    audit, source = benchtui.load(*sources), pl.read_parquet(sources[1])
    reworded, doubled, dropped = (
        audit.items("rival_answer IS NOT NULL AND duplicate_of IS NULL", "-suspicion").head(3).to_dicts()
    )
    old_key = "ABCDEFGHIJ"[doubled["answer"]]
    audit.fix([(reworded["task"], reworded["item"])], text="A clearer question?")
    audit.fix([(doubled["task"], doubled["item"])], key=f"{old_key},{doubled['rival_answer']}")
    audit.flag([(dropped["task"], dropped["item"])], fault="none right")
    frozen = run("freeze", *sources, "--exclude-flagged", "--with-text", "-o", tmp_path / "v2")
    assert "12,031 items of 14 tasks" in " ".join(frozen.out.split())

    shipped = pl.read_parquet(tmp_path / "v2/data/*.parquet")
    assert set(source.columns) < set(shipped.columns)
    both = source.with_columns(pl.col("item").cast(str)).join(shipped, ["task", "item"], suffix="_new")
    assert both.height == 12_031 and (both["choices"] == both["choices_new"]).all()
    changed = both.filter(pl.col("question").str.strip_chars() != pl.col("question_new").str.strip_chars())
    assert changed.select("item", "question_new").rows() == [(reworded["item"], "A clearer question?")]
    assert set(both.filter(pl.col("answer") != pl.col("answer_new"))["item"]) <= {doubled["item"]}
    right = both.filter(item=doubled["item"])["right_options"].item().to_list()
    assert {"ABCDEFGHIJ"[at] for at in right} == {old_key, doubled["rival_answer"]}
    card = (tmp_path / "v2/README.md").read_text()
    assert "must be rerun on 1 item and are regraded on 1 item" in card and "A clearer question?" in card

    results = pl.read_parquet(sources[0]).with_columns(pl.col("item").cast(str))
    whole = results.filter(pl.len().over("model") == source.height)
    counted = whole.filter(~pl.col("item").is_in([reworded["item"], dropped["item"]]))
    accepted = pl.col("response").is_in([old_key, doubled["rival_answer"]]).fill_null(False)
    expected = counted.select(
        pl.when(pl.col("item") == doubled["item"]).then(accepted).otherwise("score").mean()
    )
    scored = benchtui.Edition.load(tmp_path / "v2").score(whole, sources[1])
    assert scored.select("score", "items").row(0) == (pytest.approx(expected.item()), 12_030)


def test_a_table_keeps_its_own_columns_and_its_way_of_writing_keys(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("quiz.csv").write_text(
        "id,question,A,B,C,answer,topic\nq1,One?,1,2,3,B,sums\nq2,Two?,4,5,6,C,sums\n"
    )
    run("fix", "quiz.csv", "--where", "item = 'q1'", "--key", "A", "--option", "C=three")
    assert run("freeze", "quiz.csv", "--with-text", "-o", "v2").status == 0
    shipped = pl.read_parquet("v2/data/*.parquet").select("id", "question", "A", "B", "C", "answer")
    assert shipped.rows() == [("q1", "One?", "1", "2", "three", "A"), ("q2", "Two?", "4", "5", "6", "C")]


def test_the_logs_of_its_own_tasks_are_scored_as_they_are(reference, items, tmp_path):
    audit = benchtui.load(reference, items)
    audit.fix([("sums", "0")], key="B,C", db=tmp_path / "a.db")
    audit.fix([("sums", "1")], text="Reworded?")
    (edition := audit.freeze(with_text=True)).save(tmp_path / "v2")
    group = option(commands(tmp_path / "v2", "lm_eval")[0], "--tasks")
    lines = pl.read_ndjson(tmp_path / "v2/lm-eval/items.jsonl")
    assert lines["right_options"][0].to_list() == [1, 2] and lines["question"][1] == "Reworded?"
    for time, ((task,), own) in enumerate(lines.group_by("task")):
        rows = [  # The model always takes the second option.
            choice_row(
                n,
                (-2, -1, -2, -2),
                question=question,
                choices=choices,
                target=str(right),
                acc=float(1 in right),
            )
            for n, (question, choices, right) in enumerate(own["question", "choices", "right_options"].rows())
        ]
        lm_eval(tmp_path / "runs", rows, task=f"{group}_{task}", time=f"2025-01-02T03-04-0{time}")
    scored = edition.score(tmp_path / "runs").row(0, named=True)
    assert (scored["score"], scored["coverage"], scored["shared_items"]) == (pytest.approx(11 / 40), 1, 39)


@pytest.mark.parametrize("with_text", [False, True])
def test_old_results_are_reused_regraded_or_left_out(reference, items, with_text, run, tmp_path):
    audit = benchtui.load(reference, items)
    audit.freeze(with_text=with_text).save(tmp_path / "v1")
    audit.fix([("sums", "0")], text="Secret question 0 ?!", key="B,C", cosmetic=True, db=tmp_path / "a.db")
    audit.fix([("sums", "1")], text="Another question?")
    audit.fix([("sums", "2")], text="Secret question two?", cosmetic=True)
    (edition := audit.freeze(with_text=with_text)).save(tmp_path / "v2")
    shuffled = items.with_columns(pl.col("choices").list.reverse(), answer=3 - pl.col("answer"))
    for seen in (items, shuffled):  # It gives the old key everywhere, which is now wrong on one item.
        scored = edition.score(answers({"new": 1}, items=seen), seen)
        assert scored.select("score", "items").row(0) == (pytest.approx(38 / 39), 39)
    assert edition.score(answers({"new": 1}))["items"].item() == 39
    assert edition.score(answers({"new": 1}), by_id=True)["items"].item() == 40
    edited = json.loads(run("diff", tmp_path / "v1", tmp_path / "v2", "--format", "json").out)["edited"]
    assert [(each["results"], each["old_key"], each["new_key"]) for each in edited] == [
        ("regrade", "A", "B or C"),
        ("rerun", None, None),
        ("reuse", None, None),
    ]
    texts = ("Secret question 1?", "Another question?") if with_text else (None, None)
    assert (edited[1]["old_text"], edited[1]["new_text"]) == texts
    assert ("Another question" in (tmp_path / "v2/README.md").read_text()) == with_text


def test_a_corrected_free_text_answer_is_applied_to_new_results(tmp_path):
    items = pl.DataFrame({"item": ["a", "b"], "question": ["2+2?", "3+3?"], "answer_text": ["5", "6"]})
    replies = items.select("item", model=pl.lit("m"), response=pl.Series(["4", "6"]), score=pl.Series([0, 1]))
    audit = benchtui.load(replies, items)
    audit.fix("item = 'a'", key="4", db=tmp_path / "a.db")
    assert audit.freeze().score(replies.with_columns(model=pl.lit("new")), items)["score"].item() == 1


def test_freezing_stops_while_a_correction_waits(run, files, items):
    where = ("--where", "task = 'sums' AND item = 3")
    run("fix", *files, *where, "--key", "A")
    items.with_columns(pl.col("text").replace("Secret question 3?", "Reworded?")).write_parquet(files[1])
    stopped = run("freeze", *files, "-o", "v2")
    assert stopped.status == 2 and "1 earlier decision (sums 3)" in stopped.err and not Path("v2").exists()
    assert run("fix", *files, "--where", "review IS NOT NULL", "--key", "A").status == 0
    assert "corrected 1 key" in " ".join(run("freeze", *files, "-o", "v2").out.split())


def shipped_after(tmp_path, table, **fix):
    audit = benchtui.load(pl.DataFrame({"id": [1, 2, 3], "question": ["a?", "b?", "c?"], **table}))
    audit.fix("item = '1'", db=tmp_path / "audit.db", **fix)
    audit.freeze(with_text=True).save(tmp_path / "v2")
    return pl.read_parquet(tmp_path / "v2/data/*.parquet")


def test_every_column_that_repeats_the_key_is_corrected(tmp_path):
    keys = {"answer": list("ABC"), "answer_index": [0, 1, 2], "nth": [1, 2, 3], "words": list("klm")}
    table = {"options": [list("klm")] * 3, **keys, "level": [0, 0, 2]}
    shipped = shipped_after(tmp_path, table, key="C", options={"C": "new"})
    assert shipped.select(*keys, "level").rows()[:2] == [("C", 2, 3, "new", 0), ("B", 1, 2, "l", 0)]


def test_an_audit_of_the_shipped_data_still_accepts_every_key(items, reference, tmp_path):
    audit = benchtui.load(reference, items)
    audit.fix([("sums", "0")], key="A,B", db=tmp_path / "audit.db")
    audit.freeze(with_text=True).save(tmp_path / "v2")
    again = benchtui.load(tmp_path / "v2/data", reference)
    assert again.scores().filter(task="sums", item="0")["score"].to_list() == [1] * 4
    again.fix([("sums", "0")], key="A", db=tmp_path / "next.db")
    assert again.scores().equals(benchtui.load(reference, items).scores())
    again.freeze(with_text=True).save(tmp_path / "v3")
    assert "right_options" not in pl.read_parquet(tmp_path / "v3/data/sums.parquet")


def test_a_key_that_was_fixed_in_the_items_regrades_later_results_too(items, reference):
    """The new model was run on the old data, and names the new key on the first item alone."""
    fixed = items.with_columns(items["answer"].clone().scatter(0, 1))
    edition, new = benchtui.load(reference, fixed).freeze(), answers({"new": 0})
    for sources in ([new], [new, items]):
        assert edition.score(*sources)["score"].item() == pytest.approx(1 / 40)
    assert edition.contents.changes.select("item", "why").rows() == [("0", "the key is B")]


def test_several_free_answers_are_shipped_apart_and_the_old_solution_is_not(tmp_path):
    shipped = shipped_after(tmp_path, {"answer": [f"So\n#### {n}" for n in (3, 4, 5)]}, key=["1/2", "0.5"])
    assert shipped.select("answer", "right_answers", "source_answer").rows()[:2] == [
        ("1/2", ["1/2", "0.5"], None),
        ("4", ["4"], "So\n#### 4"),
    ]
    assert pl.read_ndjson(tmp_path / "v2/lm-eval/items.jsonl")["right_answers"][0].to_list() == ["1/2", "0.5"]
