"""What an import could get wrong, or leave out, without a word."""

import gzip
import json

import pytest

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.logs import jsonio
from tests.sources.logs.log_writers import TIME, choice_row, lm_eval


def test_a_pattern_reads_folders_and_not_the_time_of_a_run(logs, bring, table):
    for folder in ("sft-500", "sft-4k", "base"):
        lm_eval(logs / folder, model=folder)
    bring("--pattern", "{axis}-{effort}")
    assert set(table("effort_panel", "axis", "effort")) == {("sft", 500), ("sft", 4000)}
    assert set(table("scores", "model")) == {"base"}


def test_an_effort_in_a_semicolon_file_may_be_thousands(logs, bring):
    lm_eval(logs / "a")
    assert (
        "row 2, column 'effort': '4.000' could be"
        in bring(runs="run;axis;effort\na;sft;4.000\n", status=2).err
    )


def test_a_run_without_samples_is_named(logs, bring):
    lm_eval(logs / "a")
    assert "no item-level log" not in bring().err
    lm_eval(logs / "b").unlink()
    assert f"b/results_{TIME}.json: no item-level log" in bring().err


def test_scores_per_repeat_is_not_dropped_in_silence(logs, bring):
    lm_eval(logs, [choice_row(0, scores_per_repeat={"acc": [1, 0]})])
    assert "scores_per_repeat is not read" in bring().err


@pytest.mark.parametrize(("depth", "status"), [(95, 0), (200_000, 2)])
def test_nesting_in_a_later_row(logs, bring, depth, status):
    path = lm_eval(logs)
    row = json.dumps(choice_row(3, doc="DEEP")).replace('"DEEP"', '{"a":' * depth + "1" + "}" * depth)
    path.write_text(path.read_text() + row)
    assert ("levels of nesting" in bring(status=status).err) == bool(status)


def test_a_packed_document_is_measured_and_then_read(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonio, "BLOCK", 100)
    monkeypatch.setattr(limits, "HELD_UNCHECKED", 500)
    (path := tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps([1] * 1000).encode()))
    assert jsonio.document(path, list) == [1] * 1000
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 2000)
    with pytest.raises(InputError, match="more than 2,000 bytes"):
        jsonio.document(path, list)
