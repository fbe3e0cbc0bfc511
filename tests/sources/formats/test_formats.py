"""The same table, however it was saved."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from benchtui.errors import InputError
from benchtui.ids import index_keys, natural_sorted
from benchtui.sources import limits
from benchtui.sources.formats.cells import Ambiguous, parse_number
from benchtui.sources.formats.encoding import read_text
from benchtui.sources.layouts.rows import read_tables
from benchtui.sources.open import open_sources

CLEAN = 'task,item,text,cost,sigma\nmath,007,"Café, please",1200,0.125\nmath,8,b,35.5,\nlaw,1,c,99,0.5\n'
RECORDS = [
    {"task": "math", "item": "007", "text": "Café, please", "cost": 1200, "sigma": 0.125},
    {"task": "math", "item": 8, "text": "b", "cost": 35.5, "sigma": None},
    {"task": "law", "item": 1, "text": "c", "cost": 99, "sigma": 0.5},
]
EXPECTED = pl.DataFrame(
    {
        "task": ["law", "math", "math"],
        "item": ["1", "007", "8"],
        "family": ["law", "math", "math"],
        "text": ["c", "Café, please", "b"],
        "cost": [99, 1200, 35.5],
        "sigma": [0.5, 0.125, None],
    },
    strict=False,
)
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
GERMAN = "task;item;text;cost;sigma\nmath;007;Café, please;1.200;0,125\nmath;8;b;35,5;\nlaw;1;c;99;0,5\n"


def read_table(path):
    return read_tables(Path(path))[0].cells()


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16-unmarked.csv": CLEAN.encode("utf-16-le"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "german.csv": GERMAN,
    "hinted.csv": "sep=;\n" + GERMAN,
    "tabs.tsv": GERMAN.replace(";", "\t"),
    "titled.csv": "My audit,,,,\nExported:,2025-01-01\n\n" + CLEAN,
    "commented.csv": "# made by hand, in a hurry, with, many, commas, here\n" + CLEAN,
    "gaps.csv": CLEAN.replace("\nlaw", "\n\n  \nlaw") + ",,,,\n\n",
    "glued.csv": CLEAN.replace("law", "task,item,text,cost,sigma\nlaw"),
    "totalled.csv": CLEAN + "Total,,,1334.5,0.625\n",
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "aliases.csv": CLEAN.replace("task,item,text,cost,sigma", "Task , Doc ID,QUESTION,Cost ($),Sigma"),
    "spaced.csv": CLEAN.replace(",", ", ").replace(",  please", ", please"),
    "written.csv": CLEAN.replace("1200", '"$1,200"').replace("0.125", "12.5%").replace("35.5,", "35.5,N/A"),
    "lines.jsonl": LINES,
    "pandas.jsonl": "\n" + LINES.replace("null", "NaN"),
    "lines.json": LINES,
    "records.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 2, "items": RECORDS}),
    "columns.json": json.dumps({key: [record[key] for record in RECORDS] for key in RECORDS[0]}),
    "split.json": json.dumps({"columns": list(RECORDS[0]), "data": [list(r.values()) for r in RECORDS]}),
    "book.xlsx": workbook([["Title"], [], list(RECORDS[0]), *(list(r.values()) for r in RECORDS)]),
    "no-suffix": CLEAN,
}


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_result(save, name):
    assert_frame_equal(open_sources([save(name, SAVED[name])]).items, EXPECTED)


def test_a_workbook_keeps_every_digit_and_reads_every_sheet(save):
    sheets = (
        [["item", "sigma"], [1, 0.123456789012345]],
        [["item", "model", "score"], [1, "m", True]],
        [["Notes"]],
    )
    data = open_sources([save("b.xlsx", workbook(*sheets))])
    assert data.items["sigma"][0] == 0.123456789012345
    assert data.scores.values.tolist() == [[1.0]]
    assert [note.status for note in data.notes] == ["read", "read", "skipped"]


def test_a_workbooks_error_cells_are_reported(save):
    data = open_sources([save("b.xlsx", workbook([["item", "sigma"], [1, "#DIV/0!"], [2, 0.1]]))])
    assert any("#DIV/0!" in note.detail for note in data.notes if note.status == "warning")


def test_a_file_cut_short_is_reported(save):
    data = open_sources([save("a.csv", "item,sigma,cost\n1,0.1,5\n2,0.")])
    assert any("fewer cells" in note.detail and "line 3" in note.detail for note in data.notes)


@given(
    rows=st.lists(st.tuples(*[st.text('a ,"\n', max_size=5).map("x{}x".format)] * 2), min_size=1, max_size=9),
    space=st.sampled_from(["", " "]),
)
def test_quoted_cells_may_span_blocks(save, monkeypatch, rows, space):
    monkeypatch.setattr("benchtui.sources.formats.encoding._BLOCK", 32)

    def written(cell):
        return '"' + cell.replace('"', '""') + '"' if "," in cell or "\n" in cell else cell

    text = "item,text\n" + "".join(f"{written(one)},{space}{written(other)}\n" for one, other in rows)
    assert read_table(save("a.csv", text)).rows() == rows


def test_a_stray_quote_stays_in_its_cell(save):
    table = read_table(save("a.csv", 'item,text\n1,a 5" nail\n2,a 6" nail\n3,c\n'))
    assert table["text"].to_list() == ['a 5" nail', 'a 6" nail', "c"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "item,sigma\n1,0.1\n\n2,lots\n", r"a\.csv, row 4, column 'sigma': 'lots' is not a number"),
        ("a.csv", "item,sigma\n1,-0.1\n", "row 2, column 'sigma': '-0.1' is negative"),
        ("a.csv", "item,cost\n1,0\n", "not a positive cost"),
        ("a.csv", "item,welfare\n1,inf\n", "not finite"),
        ("a.csv", "item,sigma\n,0.1\n", "row 2, column 'item': an empty cell"),
        ("a.csv", 'item,cost\n1,"1,200"\n', "could be thousands or a fraction"),
        ("a.csv", "item;cost\n1;1.200\n", "could be thousands or a fraction"),
        ("a.csv", "item,model,score\n1,m,50%\n2,m,50\n", "row 3.*no % sign"),
        ("a.csv", "item,text\n1,a\n2,b,c\n", "line 3: 3 cells under a header of 2"),
        ("a.csv", 'item,text\n1,"a\n2,b\n', "line 2: a quoted cell"),
        ("a.csv", 'item,text\n1,"a\nb"\n2,"c" d\n', "line 4: a quoted cell"),
        ("a.csv", 'item,text\n1,"a\nb"\n2,c,d\n', "line 4: 3 cells"),
        ("a.csv", "item,sigma,sigma\n1,2,3\n", "2 columns named 'sigma'"),
        ("a.csv", "item,Sigma,sigma\n1,2,3\n", "--map sigma="),
        ("a.csv", b"item,text\n1,\0\0\x81\n", "is not text.*--encoding"),
        ("a.csv", "", "is empty"),
        ("a.csv", "item,sigma\n", "no rows"),
        ("a.csv", "colour,size\nred,1\n", r"columns \(colour, size\).*--map item="),
        ("a.csv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged gzip"),
        ("a.jsonl", '{"item": 1}\n\n{"item": \n{"item": 2}\n', "line 3: not valid JSON"),
        ("a.jsonl", '{"item": 1, "sigma": 1}\n\n{"item": 2, "sigma": "x"}\n', "line 3, column 'sigma'"),
        ("a.json", '{"a": 1}', "holds no table"),
        ("a.parquet", b"PAR1 and then nothing", "cannot be read"),
        ("a.xlsx", b"PK\x03\x04 and then nothing", "damaged workbook"),
    ],
)
def test_bad_files_are_refused_with_their_place(save, name, content, message):
    with pytest.raises(InputError, match=message):
        open_sources([save(name, content)])


def zipped(name, content):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("limit", "name", "content", "message"),
    [
        ("MAX_LINE_BYTES", "a.csv", "item,text\n1," + "x" * 200, "bytes on one line"),
        ("MAX_TEXT_BYTES", "a.csv.gz", gzip.compress(b"item\n" + b"1\n" * 1000), "once unpacked"),
        ("MAX_DOCUMENT_BYTES", "a.xlsx", zipped("xl/a", " " * 1000), "once unpacked"),
        ("MAX_SHEET_CELLS", "a.xlsx", zipped("xl/worksheets/sheet1.xml", '<dimension ref="A1:AA9"'), "cells"),
        ("MAX_COLUMNS", "a.csv", "item," + ",".join(f"c{n}" for n in range(101)) + "\n1\n", "columns"),
        ("MAX_COLUMNS", "a.jsonl", "".join(f'{{"item": 1, "k{n}": 1}}\n' for n in range(101)), "keys"),
        ("MAX_ITEMS", "a.csv", "item\n" + "".join(f"{n}\n" for n in range(101)), "items"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_limits_are_enforced(save, monkeypatch, limit, name, content, message):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match=f"more than 100 .*{message}"):
        open_sources([save(name, content)])


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("first", ["1", "NaN"])  # each goes to another parser
def test_json_too_deep_to_parse_is_refused(save, name, first):
    with pytest.raises(InputError, match="too many levels of nesting"):
        open_sources([save(name, f'{{"item": {first}, "a": {"[" * 50_000}{"]" * 50_000}}}')])


def test_a_wide_record_keeps_the_order_of_its_keys(save):
    record = {"item": 1} | {f"key{n}": n for n in range(50)}
    assert read_table(save("a.jsonl", json.dumps(record))).columns == list(record)


def test_lists_keep_their_entries_and_their_gaps(save):
    lists = [[1, 2], None, [], [None], [3]]
    text = "".join(json.dumps({"item": at, "a": own, "b": own and []}) + "\n" for at, own in enumerate(lists))
    table = read_table(save("a.jsonl", text))
    assert table["a"].to_list() == lists and table["b"].to_list() == [[], None, [], [], []]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_read_text_undoes_any_encoding(save, encoding):
    assert read_text(save("p.toml", 'name = "“Zoë”"\r\n'.encode(encoding))) == 'name = "“Zoë”"\n'


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1251", "Какая столица?"), ("shift_jis", "日本の首都"), ("gbk", "中国的首都")]
)
def test_another_encoding_is_never_misread_in_silence(run, save, encoding, text):
    path = save("a.csv", f"item,text\n1,{text}\n".encode(encoding))
    assert "--encoding" in run("items", path).err
    named = run("items", path, "--encoding", encoding, "--columns", "text")
    assert text in named.out and "--encoding" not in named.err
    assert run("items", path, "--encoding", "base64").status == 2


@given(text=st.text("aé€ß½“±Ä ", min_size=1), encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]))
def test_short_text_full_of_symbols_is_decoded_rightly(save, text, encoding):
    assert read_text(save("a.csv", f"item,text\n1,{text}".encode(encoding))) == f"item,text\n1,{text}"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_into_a_file_decides_its_encoding(save, monkeypatch, encoding):
    monkeypatch.setattr("benchtui.sources.formats.encoding._BLOCK", 256)
    text = "item,text\n" + "".join(f"{n},{'plain' if n < 90 else 'Café €'}\n" for n in range(200))
    assert read_table(save("a.csv", text.encode(encoding)))["text"][-1] == "Café €"


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[
            ("$1,200", 1200),
            ("1,200.50", 1200.5),
            ("1.200,50", 1200.5),
            ("1 200,5", 1200.5),
            ("0,125", 0.125),
        ],
        *[
            ("12.3%", 0.123),
            ("−2", -2),
            ("(3)", -3),
            ("1,5E-3", 0.0015),
            ("TRUE", 1),
            ("no", 0),
            ("N/A", None),
        ],
    ],
)
def test_numbers_as_people_write_them(cell, value):
    assert parse_number(cell) == value


def test_other_cells_settle_a_doubtful_number(save):
    with pytest.raises(Ambiguous):
        parse_number("1,200")
    for other, meant in (("0.5", 1200), ("0,5", 1.2)):
        data = open_sources([save("a.csv", f'item,cost\n1,"1,200"\n2,"{other}"\n')])
        assert data.items["cost"].to_list() == [meant, 0.5]


WORDS = st.text('abcé0 ,;"\t\n|', min_size=1, max_size=8).map(lambda word: f"x{word}x")
ROWS = st.dictionaries(
    st.from_regex(r"[0-9]{1,4}|[a-c]{1,2}[0-9]{0,2}", fullmatch=True),
    st.tuples(WORDS, st.none() | st.floats(0, 1e9)),
    min_size=1,
    max_size=8,
)


@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    title=st.booleans(),
)
def test_any_table_survives_any_dialect(save, rows, separator, encoding, ending, title):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows([["A title"], []] * title + [["ID", "Question", "sigma"]])
    for item, (question, sigma) in {**rows, "z": ("z", 0.5)}.items():
        number = "NA" if sigma is None else repr(sigma).replace(".", "," if separator == ";" else ".")
        writer.writerow([item, question, number])
    items = open_sources([save("any.csv", text.getvalue().encode(encoding))]).items
    assert {item: (question, sigma) for _, item, _, question, sigma in items.head(-1).rows()} == rows


SCRAPS = [*'{}[]",:;\n\r\t 01.-x\\\0é', "item", "score", "model", "sigma", "null", '"item"', "seed", "answer"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
@given(start=st.sampled_from(["", "item,score\n", '{"item":1}\n']), scraps=st.lists(st.sampled_from(SCRAPS)))
def test_any_bytes_give_a_dataset_or_a_message(save, name, start, scraps):
    path = save(name, start + "".join(scraps))
    try:
        assert open_sources([path]).items.height > 0
    except InputError as error:
        assert name in str(error)


def test_ids_sort_naturally():
    ordered = ["2", "10", "a", "a1", "a1b", "a02", "a2", "a10", "a-1", "b"]
    assert natural_sorted(reversed(ordered)) == ordered


@given(
    st.lists(
        st.lists(
            st.tuples(st.sampled_from(["t2", "t10"]), st.from_regex("[ab-]?[019]{0,3}b?", fullmatch=True)),
            min_size=1,
        ),
        min_size=1,
        max_size=3,
    )
)
def test_the_index_holds_each_key_once_in_natural_order(key_sets):
    index, rows = index_keys([pl.DataFrame(keys, ["task", "item"], orient="row") for keys in key_sets])
    every = {key for keys in key_sets for key in keys}
    assert index.rows() == [
        (task, item) for task in ("t2", "t10") for item in natural_sorted(i for t, i in every if t == task)
    ]
    assert [[index.row(int(row)) for row in own] for own in rows] == key_sets
