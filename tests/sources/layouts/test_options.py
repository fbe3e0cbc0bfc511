"""The options say whatever a known layout's record can."""

import shlex

import pytest

from benchtui.errors import InputError
from benchtui.sources.find import Source
from benchtui.sources.layouts.known import KNOWN
from benchtui.sources.layouts.layout import Layout
from benchtui.sources.open import open_sources
from tests.sources.layouts.twins import KEYS, PASSES, RIGHT, csv, options, question, quiz, runs, said
from tests.sources.results import means


@pytest.mark.parametrize("record", KNOWN, ids=lambda record: record.name)
def test_a_record_is_its_options(record):
    words = shlex.split(record.layout.as_options().replace("--recode=", "--recode "))
    given = {"--map": {}, "--select": {}, "--recode": {}, "--samples": {}, "--encoding": {}}
    for flag, text in zip(words[::2], words[1::2], strict=True):
        name, _, value = text.partition("=")
        given[flag][name] = value
    again = Layout.from_options(
        mapping=given["--map"],
        select=given["--select"],
        recode=given["--recode"],
        samples=next(iter(given["--samples"]), None),
    )
    assert again == record.layout


MAPPED = {
    "a path, a pattern and a divisor": (
        runs(
            "{}.jsonl", lambda n, passed: {"name": f"case {n} of 8", "marks": [{"x": 0}, {"x": 10 * passed}]}
        ),
        {"item": r"name~case (\d+)", "score": "marks[1].x/10"},
    ),
    "rows under keys": (
        {
            "s.json": {
                "by": {
                    model: {"lines": {f"x{n}": {"v": own[n]} for n in range(8)}}
                    for model, own in PASSES.items()
                }
            }
        },
        {"rows": "by.*.lines.*", "model": "@key1", "item": "@key2", "score": "v"},
    ),
    "a model outside the rows": (
        {
            f"{at}.json": {"who": {"is": model}, "data": [{"id": n, "score": own[n]} for n in range(8)]}
            for at, (model, own) in enumerate(PASSES.items())
        },
        {"model": "$.who.is"},
    ),
    "a part of the file's name": (
        runs("out-{}-v2.jsonl", lambda n, passed: {"id": n, "score": passed}),
        {"model": r"@file~-(\w+)-"},
    ),
    "a higher folder": (
        runs("{}/a/b/out.jsonl", lambda n, passed: {"id": n, "score": passed}),
        {"model": "@folder3"},
    ),
    "stacked columns": (
        {
            "s.csv": csv(
                quiz(lambda n: {"id": n} | {f"{model}:ok": f"got {own[n]}" for model, own in PASSES.items()})
            )
        },
        {"stack": "*:ok", "model": "@column~(.*):", "score": r"@cell~\d"},
    ),
    "some of the rows": (
        runs(
            "{}.jsonl",
            lambda n, passed: [
                {"id": n, "step_kind": kind, "score": passed if kind == "end" else 9}
                for kind in ("start", "end")
            ],
            lambda rows, model: [row for pair in rows for row in pair],
        ),
        {"rows": "[step_kind=end]"},
    ),
    "rows joined by position": (
        {
            "q.jsonl": quiz(lambda n: {"question": question(n), "choices": options(n), "answer": KEYS[n]}),
            **runs("{}.jsonl", lambda n, passed: {"pred": said(n, passed)}),
        },
        {"item": "@row"},
    ),
}


@pytest.mark.parametrize("case", MAPPED)
def test_a_layout_from_options(opened, case):
    files, mapping = MAPPED[case]
    data = opened(files, mapping=mapping)
    assert means(data) == RIGHT and data.items.height == 8


def test_a_file_with_no_header_and_keys_from_one(opened):
    text = "".join(f"{KEYS[n] + 1};{';'.join(options(n))};{question(n)}\n" for n in range(8))
    mapping = {"header": "none", "item": "@row", "answer": "column_1", "keys_from": "1", "text": "column_6"}
    items = opened(
        {"q.csv": text}, mapping=mapping | {"choices": "column_2,column_3,column_4,column_5"}
    ).items
    assert items.select("text", "choices", "answer").rows() == quiz(
        lambda n: (question(n), options(n), KEYS[n])
    )


def test_a_matrix_with_no_header(opened):
    data = opened({"s.csv": "1,0\n1,1\n0,0\n"}, mapping={"header": "none", "item": "@row", "models": "*"})
    assert means(data) == {"column_1": 0.6667, "column_2": 0.3333}


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"score": "out.mreit"}, "Did you mean 'out.merit'"),
        ({"choices": "id,nothing"}, "has a column 'nothing'"),
        ({"item": "id~("}, "not a regular expression"),
        ({"rows": "results"}, "no file has rows there"),
        ({"total": "$.acc"}, "no file has a number there"),
        ({"keys_from": "2"}, "keys_from=0 or keys_from=1"),
        ({"kind": "itmes"}, "Did you mean 'items'"),
    ],
)
def test_an_option_that_fits_nothing_is_refused(opened, mapping, message):
    with pytest.raises(InputError, match=message):
        opened({"m.jsonl": [{"id": 1, "out": {"merit": 1}}]}, mapping=mapping)


def test_a_source_has_options_of_its_own(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("n,x,y\n1,1,0\n2,1,0\n")
    own = {
        name: Layout.from_options(mapping={"score": score}) for name, score in zip("ab", "xy", strict=True)
    }
    data = open_sources([Source(tmp_path / f"{name}.csv", own[name]) for name in own], mapping={"item": "n"})
    assert means(data) == {"a": 1, "b": 0}
