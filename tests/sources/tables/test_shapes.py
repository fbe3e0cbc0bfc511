"""One leaderboard, in the shapes that tools and people save it in."""

import subprocess
import sys

import polars as pl
import pytest

from benchtui.errors import InputError, UnknownColumns
from benchtui.sources.open import open_sources
from tests.sources.results import means, said

IDS = ["q1", "q2", "q3", "q4"]
SCORES = {"heron": [1, 0, 0, 0], "stork": [1, 1, 0, 1]}
RIGHT = {"heron": 0.25, "stork": 0.75}
BY_ID = {model: dict(zip(IDS, own, strict=True)) for model, own in SCORES.items()}
ROWS = [(item, *(BY_ID[model][item] for model in SCORES)) for item in IDS]


def table(header, row):
    return header + "\n" + "".join(row.format(*cells, n=n) + "\n" for n, cells in enumerate(ROWS, 1))


def each(name, content):
    return {name.format(model): content(own) for model, own in BY_ID.items()}


def words(right, wrong):
    return each(
        "{}.csv", lambda own: "id,score\n" + "".join(f"{i},{right if s else wrong}\n" for i, s in own.items())
    )


def solved(own, score):
    return [item for item in own if own[item] == score]


SHAPES = {
    "R write.csv": {"s.csv": table('"","heron","stork"', '"{n}",{1},{2}')},
    "R write.table": {"s.txt": table('"heron" "stork"', '"{}" {} {}')},
    "trailing commas": {"s.csv": table(",heron,stork,", "{},{},{},")},
    "pandas again": {"s.csv": table("Unnamed: 0,heron,stork", "{},{},{}")},
    "pandas index": {"s.json": {item: {model: BY_ID[model][item] for model in SCORES} for item in IDS}},
    "pandas split": {"s.json": {"columns": list(SCORES), "index": IDS, "data": [row[1:] for row in ROWS]}},
    "row per model": {"s.csv": "model,q1,q2,q3,q4\nheron,1,0,0,0\nstork,1,1,0,1\n"},
    "transposed": {"s.csv": ",0,1,2,3\nheron,1,0,0,0\nstork,1,1,0,1\n"},
    "py-irt": {"s.jsonl": [{"subject_id": model, "responses": own} for model, own in BY_ID.items()]},
    "SWE-bench report": each(
        "{}.json",
        lambda own: {
            "resolved_ids": solved(own, 1),
            "unresolved_ids": solved(own, 0)[1:],
            "error_ids": solved(own, 0)[:1],
        },
    ),
    "SWE-bench details": each(
        "{}.json", lambda own: {i: {"resolved": bool(s), "cost": 0.1} for i, s in own.items()}
    ),
    "wrapped": each("{}.json", lambda own: {"config": {"n": 1}, "run": {"scores": own}}),
    "promptfoo": {
        "s.json": {
            "results": {
                "prompts": [{"id": "p", "provider": model} for model in SCORES],
                "results": [
                    {
                        "id": f"{model}{at}",
                        "testIdx": at,
                        "provider": {"id": model, "label": ""},
                        "score": score,
                    }
                    | {"response": {"output": "yes"}}
                    for model, own in SCORES.items()
                    for at, score in enumerate(own)
                ],
            }
        }
    },
    "Inspect's grades": words("C", "I"),
    "words": words("Passed", "timed out"),
    "wide grades": {"s.csv": table("id,heron,stork", "{},{},{}").replace(",1", ",C").replace(",0", ",I")},
    "partitions": {
        f"model={model}/part-{at}.csv": f"id,score\n{item},{score}\n"
        for model, own in BY_ID.items()
        for at, (item, score) in enumerate(own.items())
    },
    "shards": {
        f"{model}-0000{at}-of-00004.csv": f"id,score\n{item},{score}\n"
        for model, own in BY_ID.items()
        for at, (item, score) in enumerate(own.items())
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_leaderboard(opened, shape):
    data = opened(SHAPES[shape])
    assert means(data) == RIGHT and data.scores.per_item and data.items.height == 4


@pytest.mark.parametrize(
    "layout", ["{model}/{task}.csv", "{task}/{model}.csv", "{model}/{task}/out/results.csv"]
)
def test_paths_name_the_models_and_the_tasks(opened, layout):
    files = {
        "all/" + layout.format(model=model, task=task): "id,input,score\n"
        + "".join(f"{at},{task} {at}?,{score}\n" for at, score in enumerate(own[start : start + 2]))
        for model, own in SCORES.items()
        for task, start in (("art", 0), ("law", 2))
    }
    data = opened(files, ["all"])
    assert means(data) == RIGHT and set(data.items["task"]) == {"art", "law"} and "@folder" in said(data)
    swapped = dict(
        zip(
            ("model", "task"), ("@folder", "@file") if layout[1] == "t" else ("@file", "@folder"), strict=True
        )
    )
    assert opened(files, ["all"], mapping=swapped).scores.models == ("art", "law")


def test_a_list_of_successes_needs_the_other_ids(opened):
    files = {"heron.json": {"resolved": ["q1"], "no_generation": ["q2"], "no_logs": []}}
    with pytest.raises(InputError, match="not all that were tried"):
        opened(files)
    assert means(opened({**files, "items.csv": "item\n" + "\n".join(IDS)})) == {"heron": 0.25}


def test_settings_in_a_folder_are_not_results(opened):
    strays = {
        "f/config.json": {"lr": 0.1, "top_k": 5},
        "f/log.csv": ",lr,norm\n0,0.1,7\n1,0.2,9\n",
        "f/totals.json": {"pass@1": 0.3, "pass@10": 0.5},
    }
    data = opened({**strays, "f/s.csv": table("id,heron,stork", "{},{},{}")}, ["f"])
    assert means(data) == RIGHT and data.items.height == 4


def test_a_folder_named_for_a_setting_is_no_partition(opened):
    assert means(opened({"seed=1/heron.csv": "id,score\n1,1\n2,0\n"})) == {"heron": 0.5}


@pytest.mark.parametrize(
    "document",
    [
        {"results": {"t1": {"acc": 0.5}, "t2": {"acc": 0.6}}, "configs": {}},
        {"run": "x", "n-shot": {"t1": 0, "t2": 1}, "higher_is_better": {"t1": {"acc": True}}},
        {"layer1": 64, "layer2": 128},
    ],
)
def test_settings_and_summaries_are_not_scores(opened, document):
    with pytest.raises(InputError, match=r"summary|holds no table"):
        opened({"run.json": document})


def test_a_users_own_words_and_codes(opened):
    with pytest.raises(InputError, match="--recode good=N --recode bad=N"):
        opened(words("Good", "bad"))
    assert means(opened(words("Good", "bad"), recode={"good": 1, "bad": "0"})) == RIGHT
    judged = {"m.csv": "id,score\n1,8\n2,-1.0\n3,6\n"}
    assert means(opened(judged, recode={"-1": "missing"})) == {"m": 7}
    assert means(opened(judged, recode={"-1": "-1"})) == {"m": 4.3333}
    with pytest.raises(InputError, match="no score is written so"):
        opened(judged, recode={"-2": "missing"})
    assert "exactly -1" in said(opened({"m.csv": "id,score\n1,1\n2,-1\n3,0\n"}))


@pytest.mark.parametrize("source", ["f/s.csv", "f"])
def test_unknown_columns_come_with_the_first_rows(opened, source):
    files = {"f/s.csv": "model,prompt_id,mark\na,7,1\na,8,0\nb,7,1\nb,8,1\n"}
    with pytest.raises(UnknownColumns) as refusal:
        opened(files, [source])
    error = refusal.value
    assert (error.path.name, error.roles, error.known) == ("s.csv", ("item", "score"), {"model": "model"})
    assert error.columns == ["model", "prompt_id", "mark"] and error.rows[0] == ("a", "7", "1")
    assert means(opened(files, [source], mapping={"item": "prompt_id", "score": "mark"})) == {
        "a": 0.5,
        "b": 1,
    }


def test_a_weight_column_and_new_names_reach_the_items(opened):
    data = opened({"s.csv": "model,id,weight,suspicion,score\na,1,2,x,1\nb,1,2,x,0\na,2,2,y,1\n"})
    assert data.items.select("source_weight", "suspicion").rows() == [(2, "x"), (2, "y")]


def test_frames_are_sources():
    assert means(open_sources([pl.DataFrame({"id": IDS, **SCORES}).lazy()])) == RIGHT
    with pytest.raises(InputError, match="cannot be a list"):
        open_sources([[1]])
    pandas = pytest.importorskip("pandas")
    texts = pandas.DataFrame({"id": IDS, "question": ["a", None, "c", "d"], "choices": [["x", "y"]] * 4})
    data = open_sources([pandas.DataFrame(SCORES, index=IDS), texts])
    assert means(data) == RIGHT and data.items["text"].to_list() == ["a", None, "c", "d"]
    assert means(open_sources([pandas.DataFrame(SCORES).astype("Int64")])) == RIGHT


def test_a_dash_is_standard_input():
    command = [sys.executable, "-m", "benchtui", "items", "-", "--columns", "sigma", "--format", "csv"]
    done = subprocess.run(command, input="item,sigma\n1,0.25\n", capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["sigma", "0.25"]
