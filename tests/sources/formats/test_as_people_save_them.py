"""Tables that are easy to misread without a word."""

import gzip
import json
import tracemalloc

import openpyxl
import pytest

from benchtui.errors import InputError
from benchtui.sources import limits
from benchtui.sources.formats import encoding
from benchtui.sources.layouts.rows import read_tables
from benchtui.sources.open import open_sources


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def said(data, status="warning"):
    return "\n".join(note.detail for note in data.notes if note.status == status)


def test_summary_rows_are_not_items(save):
    described = open_sources([save("a.csv", "item,sigma\n1,0.1\n2,0.2\nmean,0.15\nstd,0.05\n")])
    assert described.items["item"].to_list() == ["1", "2"] and "Row 5 (std)" in said(described)
    indented = open_sources([save("b.csv", "task,item,a,b\nt,1,1,0\nt,2,0,0\n,Average,0.5,0\n")])
    assert indented.items.height == 2
    tasks = open_sources([save("c.csv", "task,item\nt,1\nt,2\nt,3\nsum,1\nsum,2\n")])
    assert tasks.items.height == 5


@pytest.mark.parametrize("extra", ["llama-7b_stderr", "llama-7b_pred", "label"])
def test_a_column_about_a_model_is_not_a_model(save, extra):
    data = open_sources([save("a.csv", f"id,llama-7b,{extra},qwen-7b\n1,1,1,0\n2,0,0,1\n")])
    assert data.scores.models == ("llama-7b", "qwen-7b") and extra in data.items


def test_the_account_names_the_columns_taken_for_benchmarks(save):
    data = open_sources([save("a.csv", "Model,MMLU,Price,Rank\na,70,0.2,2\nb,80,3,1\n")])
    assert "the benchmarks are MMLU, Price; not used: Rank" in said(data, "read")


def test_a_column_for_each_seed_is_a_seed_panel(run, save):
    wide = save("wide.csv", "id,seed_0,seed_1,seed_2\n1,0.1,0.2,0.6\n2,0.5,0.7,\n")
    long = save("long.csv", "id,seed,score\n1,0,0.1\n1,1,0.2\n1,2,0.6\n2,0,0.5\n2,1,0.7\n")
    one, other = (run("items", path, "--columns", "sigma", "--format", "csv").out for path in (wide, long))
    assert one == other and float(one.split()[1]) == pytest.approx(0.07**0.5)


def test_a_column_for_each_effort_is_an_effort_panel(run, save):
    wide = save("a.csv", "item,axis,0,100,200\n1,sft,0.1,0.2,0.3\n1,rl,0.1,0.3,0.5\n")
    slopes = run("items", wide, "--columns", "beta_sft,beta_rl", "--format", "csv").out.split()[1]
    assert list(map(float, slopes.split(","))) == pytest.approx([0.001, 0.002])


def test_numbered_columns_of_text_are_not_seeds(save):
    assert "trial_1" in open_sources([save("a.csv", "item,trial_1,trial_2\n1,good,bad\n")]).items


@pytest.mark.parametrize("keys", ["AC", "02"])
def test_in_a_quiz_correct_is_the_answer(save, keys):
    data = open_sources(
        [save("a.csv", f"id,question,A,B,C,correct\n1,q,x,y,z,{keys[0]}\n2,r,x,y,z,{keys[1]}\n")]
    )
    assert data.scores is None and data.items["answer"].to_list() == [0, 2]


def test_choices_as_numpy_prints_them(save):
    data = open_sources([save("a.csv", 'item,choices\n1,"[\'a b\' ""it\'s""\n \'c\']"\n')])
    assert data.items["choices"].to_list() == [["a b", "it's", "c"]]


def test_files_of_one_name_are_different_models(save):
    paths = [save(f"{name}/results.csv", f"id,correct\n{at},1\n") for at, name in enumerate("ab")]
    assert open_sources(paths).scores.models == ("a/results", "b/results")
    paths = [save(f"{name}/model.csv", f"task,id,correct\n{name},1,1\n") for name in "ab"]
    assert open_sources(paths).scores.models == ("model",)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_map_reaches_inside_an_object(save, name):
    rows = [{"id": at, "model": "m", "metrics": {"acc": score}} for at, score in enumerate([1, 1 / 3])]
    text = json.dumps(rows) if name == "a.json" else "\n".join(map(json.dumps, rows))
    data = open_sources([save(name, text)], mapping={"score": "metrics.acc"})
    assert data.scores.values.ravel().tolist() == [1, 1 / 3]


def test_long_ids_are_not_rounded(save):
    ids = [1.5, 2**53, 2**53 + 1]
    data = open_sources([save("a.jsonl", "".join(json.dumps({"id": name}) + "\n" for name in ids))])
    assert set(data.items["item"]) == set(map(str, ids))


def test_a_quote_that_swallows_rows_is_reported(save):
    assert "look like rows" in said(open_sources([save("a.tsv", 'item\ttext\n1\t"Hello\n2\tbye"\n3\tc\n')]))


def test_a_duplicate_key_suggests_the_other_id(save):
    with pytest.raises(InputError, match="--map item=task_id"):
        open_sources([save("a.csv", "task_id,id,passed\nHE/0,0,1\nHE/1,0,0\n")])


def test_what_a_workbook_hides_is_reported(tmp_path):
    book = openpyxl.Workbook()
    for row in (["item", "sigma"], [7, 0.1], [8, "=1-0.8"]):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.create_sheet("old").append(["item"])
    book["old"].sheet_state = "hidden"
    book.save(path := tmp_path / "a.xlsx")
    data = open_sources([path])
    assert (
        "=1-0.8" in said(data) and "padded with zeros" in said(data) and "not read: old" in said(data, "read")
    )


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("name", "start", "limit"),
    [("a.json", b'[{"item": "', "MAX_DOCUMENT_BYTES"), ("a.csv", b"item\n", "MAX_LINE_BYTES")],
)
def test_a_long_file_is_measured_before_it_is_held(save, monkeypatch, pack, name, start, limit):
    monkeypatch.setattr(encoding, "_BLOCK", 20_000)
    path = save(name, pack(start + b"x" * 5_000_000 + b'"}]' * (name == "a.json")))
    assert len(open_sources([path]).items["item"][0]) == 5_000_000
    monkeypatch.setattr(limits, limit, 4_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="more than 4,000,000 bytes"):
            read_tables(path)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
