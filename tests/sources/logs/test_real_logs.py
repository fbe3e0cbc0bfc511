"""Logs that the harnesses really wrote, against the answers recorded beside them."""

import json

import polars as pl
import pytest

from benchtui.sources.logs.find import find_files, find_reader
from benchtui.sources.logs.model import ReaderContext
from tests.conftest import SHARED

INDEX = SHARED / "harness-logs" / "index.json"
CASES = json.loads(INDEX.read_text())["cases"] if INDEX.is_file() else [{"case": "absent"}]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])


@each_case
def test_each_file_gives_its_recorded_answer(shared, case, out):
    for expected in case["expected"]:
        (found,) = find_files([shared / "harness-logs" / case["case"] / expected["file"]], out)
        (log,) = (
            log
            for log in find_reader(found.path)(found.path, ReaderContext())
            if log.items[0].split == expected.get("split")
        )
        assert log.model == expected["model"]
        assert log.task == expected["task"].split(",model=")[0].split(":model=")[0]
        assert len(set(log.ids)) == expected["n_items"]
        if expected["metric"] is None:
            assert not log.metrics
            continue
        metric = f"{expected['metric']},{expected.get('filter', 'none')}"
        metric = metric.removesuffix(",none").removeprefix("evaluation.")
        assert pl.Series(log.metrics[metric]).is_not_nan().sum() == expected["n_scores"]
        assert log.mean(metric) == pytest.approx(expected["mean"])
        assert (log.main == metric) == expected.get("primary", log.main == metric)
        if expected["harness_reported"] is not None:
            assert log.reported[metric] == pytest.approx(expected["harness_reported"])


@each_case
def test_each_case_imports_and_audits(shared, case, run, out):
    imported = run("import", shared / "harness-logs" / case["case"], "-o", out, "--strict")
    assert imported.status == 0, imported.err
    assert "not logs" not in imported.err
    matches = {expected["matches"] for expected in case["expected"]}
    if None not in matches:
        assert ("differs from the harness's own" in imported.err) == (False in matches)
    assert str(shared) not in (out / "runs.csv").read_text()
    audited = run("audit", out)
    assert audited.status == 0, audited.err


def test_gold_choices_agree_with_the_datasets_own(shared, run, out, table):
    folder = shared / "harness-logs/lm-eval/2025-10-hellaswag-acc-norm"
    run("import", folder, "-o", out, "--metric", "gold_margin")
    rows = [json.loads(line) for line in next(folder.rglob("samples_*")).read_bytes().splitlines()]
    assert table("items", "answer") == [row["doc"]["gold"] for row in rows]
    assert [margin > 0 for margin in table("scores", "score")] == [row["acc"] == 1 for row in rows]


def test_helm_and_its_conversion_meet_on_content(shared, run, out, table):
    root = shared / "harness-logs"
    converted = root / "every-eval-ever/schema-0.2.1-from-helm/hellaswag"
    assert "10 of 10 items matched" in run("import", root / "helm/hellaswag", converted, "-o", out).err
    assert len(table("items", "item")) == 10
    assert len(set(table("scores", "item", "score"))) == 10
    assert len(set(table("scores", "model"))) == 2
