import csv
import io
import json
import math

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchtui import InputError
from benchtui.export import tables
from benchtui.export.formats import TABLE_FORMATS
from benchtui.export.tables import json_text, save_table, table_text
from benchtui.notice import Notice

NUMBERS = [0.1 + 0.2, 1e-300, 1 / 3, 123456789.12345679, math.inf, None]


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize("format", TABLE_FORMATS)
def test_numbers_keep_every_digit_and_infinite_is_not_missing(format, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 4)
    save_table(pl.DataFrame({"n": range(6), "cost": NUMBERS, "z": "a"}), path := tmp_path / "out", format)
    if format == "parquet":
        cells = pl.read_parquet(path)["cost"]
    elif format.startswith("json"):
        text = path.read_text()
        cells = [
            row["cost"] for row in (strict(text) if format == "json" else map(strict, text.splitlines()))
        ]
    elif format == "markdown":
        cells = [line.split("|")[2].strip() for line in path.read_text().splitlines()[2:]]
    else:
        rows = csv.DictReader(path.read_text().splitlines(), delimiter="," if format == "csv" else "\t")
        cells = [row["cost"] for row in rows]
    assert [float(cell) if cell else None for cell in cells] == NUMBERS


def test_json_is_valid_when_empty_or_not_finite():
    assert strict(table_text(pl.DataFrame({"a": []}), "json")) == []
    assert strict(json_text({"a": (math.inf, math.nan, -math.inf)})) == {"a": ["Infinity", None, "-Infinity"]}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_no_cell_or_header_is_a_formula(text):
    frame = pl.DataFrame(
        {text: [text], "kind": pl.Series([text], dtype=pl.Categorical), "n": [-1.5], "id": ["-1"]}
    )
    header, row = csv.reader(io.StringIO(table_text(frame, "csv"), newline=""))
    assert [header[0], *row] == [f"'{text}"] * 3 + ["-1.5", "-1"]


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([*"*_`[]()<>|\\&#!~$ a1é\t", "<b>", "&lt;", "http://a.b", "**"]), min_size=1
    ).map("".join)
)
def test_markdown_renders_as_the_very_text(text):
    tokens = MarkdownIt("js-default", {"html": True}).parse(
        table_text(pl.DataFrame({"note": [text]}), "markdown")
    )
    _, cell = (token for token in tokens if token.type == "inline")
    assert [(child.type, child.content) for child in cell.children] == [("text", text)]


def test_warnings_go_above_markdown_and_into_parquet(tmp_path):
    notices = [Notice("simulated", "simulated", "It is simulated.")]
    assert table_text(pl.DataFrame({"a": [1]}), "markdown", notices).startswith("> Warning: It is simulated.")
    save_table(pl.DataFrame({"a": [1]}), tmp_path / "t.parquet", notices=notices)
    assert pl.read_parquet_metadata(tmp_path / "t.parquet")["benchtui.warnings"] == '["It is simulated."]'


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(*_):
        yield "half"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tables, "_delimited", fail)
    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(InputError, match="No space left"):
        save_table(pl.DataFrame({"a": [1]}), tmp_path / "t.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
