"""Damaged and oversized logs are named, and never end in a traceback."""

import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.logs import jsonio
from benchtui.sources.logs.importer import import_logs
from tests.sources.logs import log_writers as w

WRITERS = {
    "lm-eval": lambda root: w.lm_eval(root, configs={"colours": {"metric_list": [{"metric": "acc"}]}}),
    "olmes": w.olmes,
    "inspect": lambda root: w.inspect_json(root / "a.json", [w.sample(1), w.sample(1, epoch=2)]),
    "helm": lambda root: w.helm(root, [w.helm_entry("id1", 1)]),
    "eee": lambda root: w.write(root / "a_samples.jsonl", [w.eee_row(1, 1), w.eee_row(2, 0)]),
}
PACKED = {
    "eval": lambda root: w.zstandard_zip(
        root / "a.eval", [("header.json", w.header()), ("samples/1_epoch_1.json", w.sample(1))]
    ),
    "lighteval": lambda root: w.lighteval(root, [{"example": "Why?", "metrics": {"acc": 1}}]),
}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


def test_a_broken_file_is_named_and_the_rest_load(logs, out, bring, table):
    w.lm_eval(logs / "good", model="good")
    bad = w.lm_eval(logs / "bad", model="bad")
    bad.write_bytes(bad.read_bytes()[:-20])
    assert f"{bad}, line 3," in bring("--strict", status=2).err
    assert not out.exists()
    assert f"{bad}, line 3," in bring().err
    assert set(table("scores", "model")) == {"good"}


def test_a_broken_results_file_costs_only_the_models_name(logs, bring, table):
    w.lm_eval(logs)
    (logs / f"results_{w.TIME}.json").write_text('{"results": {')
    assert f"results_{w.TIME}.json is cut short" in bring().err
    assert len(table("scores", "score")) == 3


def test_a_folder_without_logs_says_how_to_get_them(logs, bring):
    w.lm_eval(logs).unlink()
    assert "--log_samples" in bring(status=2).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"doc_id": 9, "doc": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "levels of nesting"),
        (b'{"doc_id": 9, "doc": "' + b"x" * 400_000, "bytes in one line"),
        (b'{"doc_id": 9, "doc": "\xff"}', "not UTF-8"),
    ],
    ids=["nesting", "line", "encoding"],
)
def test_limits_on_lines(logs, bring, monkeypatch, line, message):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 300_000)
    monkeypatch.setattr(jsonio, "BLOCK", 50_000)
    path = w.lm_eval(logs)
    path.write_bytes(path.read_bytes() + line)
    assert message in bring(status=2).err


def test_limits_on_expansion(logs, bring, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1000)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 10)
    w.zstandard_zip(logs / "a.eval", [("header.json", b" " * 1_000_000)])
    path = w.lm_eval(logs)
    path.write_bytes(gzip.compress(path.read_bytes() * 1000))
    w.olmes(logs / "sound")
    assert bring().err.count("bytes once unpacked") == 2


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("harness", WRITERS)
@settings(max_examples=30)
@given(data=st.data())
def test_any_value_in_any_field_is_read_or_refused(tmp_path_factory, harness, data):
    root = tmp_path_factory.mktemp("logs")
    WRITERS[harness](root)
    path = data.draw(st.sampled_from(sorted(root.iterdir())))
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    spots = list(places(records))
    holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    holder[key] = data.draw(VALUES)
    path.write_text("\n".join(map(json.dumps, records)))
    with suppress(InputError):
        report = import_logs(
            [root], root / "out", panel_metric=data.draw(st.sampled_from([None, "gold_prob"]))
        )
        assert "items.parquet" in report.sizes


@pytest.mark.parametrize("harness", WRITERS | PACKED)
@settings(max_examples=20)
@given(place=st.floats(0, 1), byte=st.binary(max_size=1), cut=st.booleans())
def test_any_damaged_byte_is_read_or_refused(tmp_path_factory, harness, place, byte, cut):
    root = tmp_path_factory.mktemp("logs")
    path = (WRITERS | PACKED)[harness](root)
    data = path.read_bytes()
    at = int(place * len(data))
    path.write_bytes(data[:at] + byte + (b"" if cut else data[at + 1 :]))
    with suppress(InputError):
        assert "items.parquet" in import_logs([root], root / "out").sizes


@given(
    rows=st.lists(st.dictionaries(st.text(), st.text() | st.integers(-9, 9)), max_size=4),
    block=st.integers(8, 64),
)
def test_records_survive_any_block_size(tmp_path, monkeypatch, rows, block):
    monkeypatch.setattr(jsonio, "BLOCK", block)
    assert list(jsonio.records(w.write(tmp_path / "rows.jsonl", rows), dict)) == rows
