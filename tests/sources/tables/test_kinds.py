"""What each kind of table becomes, and how sources combine."""

import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchtui import progress
from benchtui.errors import InputError
from benchtui.sources.formats import columnar
from benchtui.sources.kinds import keyed_table
from benchtui.sources.manifest import Manifest, read_manifest, write_manifest
from benchtui.sources.open import open_sources

LONG = "model,task,item,score\na,t,1,1\na,t,2,0\nb,t,1,0.5\nb,t,2,\n"
CONDITIONS = "model,prompt,item,score\na,x,1,1\na,x,2,1\na,y,1,0\na,y,2,1\na,y,3,1\n"


@pytest.fixture
def load(tmp_path):
    """Opens files given as text, by name: `load(a_csv="...")`."""

    def load(*, select={}, mapping={}, folder=False, **files):  # noqa: B006
        paths = [tmp_path / ".".join(name.rsplit("_", 1)) for name in files]
        for path, text in zip(paths, files.values(), strict=True):
            path.write_text(text, encoding="utf-8")
        return open_sources([tmp_path] if folder else paths, select=select, mapping=mapping)

    return load


def said(data, status="read"):
    return "\n".join(note.detail for note in data.notes if note.status == status)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "Model Name,Subject,doc_id,correct\nb,t,1,50%\na,t,2,false\na,t,1,TRUE\nb,t,2,NA\n",
        "task,id,b,a\nt,2,,0\nt,1,0.5,1\n",
        ",task,id,topic,b,a\n0,t,2,x,,0\n1,t,1,y,0.5,1\n",
        LONG + "a,t,1,1.0\n",
        "task,id,b,a\nt,1,0.5,1\nt,2,,0\nt,1,,1\n",
    ],
)
def test_long_and_wide_scores_agree(load, text):
    scores = load(s_csv=text).scores
    assert scores.models == ("a", "b") and scores.per_item
    np.testing.assert_array_equal(scores.values, [[1, 0.5], [0, np.nan]])


def test_a_file_to_a_model(load):
    scores = load(a_csv="id,acc\n1,1\n2,0\n", b_csv="id,acc\n2,1\n").scores
    assert scores.models == ("a", "b")
    assert scores.protocols == {"a": {"metric": "acc"}, "b": {"metric": "acc"}}
    np.testing.assert_array_equal(scores.values, [[1, np.nan], [0, 1]])


def test_columns_that_may_be_the_users_own_are_not_guessed_to_be_models(load):
    text = "id,question,first,second\n1,q,0,1\n2,r,1,1\n"
    data = load(a_csv=text)
    assert data.scores is None and "--map models=first,second, which gives 2 models" in said(data, "warning")
    data = load(a_csv=text, mapping={"models": "fir*,second"})
    assert data.scores.models == ("first", "second") and data.items["text"].to_list() == ["q", "r"]
    assert load(a_csv="id,is_math,difficulty\n1,0,0.5\n2,1,0.1\n").scores is None


def test_a_score_table_gives_what_it_knows_of_its_items(load):
    data = load(s_csv="model,id,question,topic,retries,score\na,1,q,x,3,1\nb,1,q,x,4,0\na,2,r,y,5,1\n")
    assert data.items.select("text", "topic").rows() == [("q", "x"), ("r", "y")]
    assert "not used: retries" in said(data)


def test_one_runs_answer_and_cost_are_not_the_items(load):
    items = load(s_csv="id,answer,cost,score\n1,A,0.02,1\n2,B,0.03,0\n").items
    assert not {"answer", "cost"} & set(items.columns)


def test_a_conflict_names_the_rows_and_the_way_out(load):
    with pytest.raises(InputError, match=r"s\.csv, rows 2 and 4: duplicate key.*--select prompt=x"):
        load(s_csv=CONDITIONS)
    with pytest.raises(InputError, match=r"a\.csv, row 2 and .*b\.csv, row 3: .*sigma, 0\.1 and 0\.2"):
        load(a_csv="item,sigma\n1,0.1\n", b_csv="item,sigma\n2,0.3\n1,0.2\n")
    with pytest.raises(InputError, match=r"rows 2 and 3: .*two values of sigma.*--map task=suite"):
        load(a_csv="suite,item,sigma\nx,1,0.1\ny,1,0.2\n")


def test_select_keeps_the_other_conditions_as_variants(load):
    data = load(s_csv=CONDITIONS, i_csv="item,sigma\n1,0.1\n", select={"Prompt": "x"})
    assert data.items["item"].to_list() == ["1", "2"]
    assert data.scores.values.tolist() == [[1], [1]]
    assert {name: other.values.tolist() for name, other in data.scores.variants.items()} == {
        "Prompt=y": [[0], [1]]
    }


def test_any_column_can_stand_for_the_seed(load):
    panel = load(s_csv=CONDITIONS, mapping={"seed": "prompt"}).seed_panel
    assert panel.repeat == "prompt"
    assert panel.frame.collect().rows()[:3] == [
        (0, "x", "final", 1),
        (1, "x", "final", 1),
        (0, "y", "final", 0),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": {"promt": "x"}}, "no table has a column 'promt'. Did you mean 'prompt'"),
        ({"select": {"prompt": "z"}}, "no row has that value.*Choose from x, y"),
        ({"select": {"prompt": "x", "item": "3"}}, "no row where prompt=x, item=3"),
        ({"mapping": {"scor": "prompt"}}, "Did you mean 'score'"),
        ({"mapping": {"seed": "promt"}}, "Did you mean 'prompt'"),
        ({"mapping": {"models": "nothing*"}}, "--map models"),
    ],
)
def test_a_mistyped_option_is_refused(load, options, message):
    with pytest.raises(InputError, match=message):
        load(s_csv=CONDITIONS, **options)


def test_an_unknown_score_column_asks_for_map(load):
    text = "model,item,mark\na,1,1\nb,1,0\n"
    with pytest.raises(InputError, match="--map score=mark, which gives 2 models on 1 item"):
        load(s_csv=text)
    assert load(s_csv=text, mapping={"score": "mark"}).scores.protocols["a"]["metric"] == "mark"


@pytest.mark.parametrize(
    "text",
    [
        "Model,Org,MMLU,GSM8K,Average\na,o,81.5,90,85\nb,p,70,,70\n",
        "model,benchmark,score\na,MMLU,81.5\na,GSM8K,90\nb,MMLU,70\n",
        "benchmark,a,b\nMMLU,81.5,70\nGSM8K,90,-\n",
    ],
)
def test_models_by_benchmarks(load, text):
    data = load(s_csv=text)
    assert data.items.select("task", "item").rows() == [("GSM8K", "all"), ("MMLU", "all")]
    assert not data.scores.per_item and not said(data, "warning")
    np.testing.assert_array_equal(data.scores.values, [[90, np.nan], [81.5, 70]])


@pytest.mark.parametrize("lazy", [False, True])
def test_panels(tmp_path, monkeypatch, lazy):
    monkeypatch.setattr(columnar, "EAGER_ROWS", 0 if lazy else 100)
    seeds = pl.DataFrame({"id": [10, 10, 2, 2], "seed": [1, 2, 1, 2], "step": [9, 10, 9, 9]})
    seeds = seeds.with_columns(task=pl.lit("t"), score=pl.Series([0.1, 0.2, float("nan"), 0.4]))
    pl.concat([seeds, seeds[0]]).write_parquet(tmp_path / "seeds.parquet")
    efforts = {"task": "t", "id": [2, 2], "axis": ["PT", "pt"], "effort": [0, 5], "acc": [0.5, 0.75]}
    pl.DataFrame(efforts).write_parquet(tmp_path / "efforts.parquet")
    pl.DataFrame({"task": "t", "id": [2, 10], "model": "m", "score": [1, 0]}).write_parquet(
        tmp_path / "s.parquet"
    )
    data = open_sources([tmp_path])
    assert ("seeds.parquet" in data.seed_panel.frame.explain()) == lazy
    observed = data.seed_panel.frame.collect().sort("row", "checkpoint")
    assert observed.rows() == [(0, "2", "9", 0.4), (1, "1", "9", 0.1), (1, "2", "10", 0.2)]
    assert data.effort_panel.frame.collect().rows() == [(0, "pt", 0, 0.5), (0, "pt", 5, 0.75)]
    assert data.scores.values.tolist() == [[1], [0]]
    pl.concat([seeds, seeds[0].with_columns(score=0.9)]).write_parquet(tmp_path / "seeds.parquet")
    with pytest.raises(InputError, match="rows 1 and 5: duplicate key"):
        open_sources([tmp_path])


def test_repeated_efforts_are_replicates_unless_a_column_tells_them_apart(load):
    data = load(e_csv="item,axis,effort,score\n1,pt,0,0.1\n1,pt,0,0.2\n")
    assert data.effort_panel.frame.collect().height == 2 and "replicate" in said(data, "warning")
    assert not said(load(e_csv="item,axis,effort,seed,score\n1,pt,0,1,0.1\n1,pt,0,2,0.2\n"), "warning")
    with pytest.raises(InputError, match="--select size=4B"):
        load(e_csv="item,axis,effort,size,score\n1,pt,0,4B,0.1\n1,pt,0,1B,0.2\n")


def test_a_leaderboards_one_seed_is_no_panel(load):
    data = load(s_csv="model,seed,item,score\na,42,1,1\nb,42,1,0\n")
    assert data.seed_panel is None and data.scores.models == ("a", "b")


@pytest.mark.parametrize(
    "text",
    [
        'id,question,choices,answer\n1,q,"[""4"", ""1""]",1\n2,r,"[""2"", ""3""]",2\n',
        "id,question,choices,answer\n1,q,\"['4', '1']\",B\n2,r,\"['2', '3']\",a\n",
        "id,question,choices,gold\n1,q,4|1,1\n2,r,2|3,0\n",
        "id,question,choices,gold\n1,q,4|1,1.0\n2,r,2|3,0.0\n",
        "id,question,A,B,C,answer\n1,q,4,1,,B\n2,r,2,3,,A\n",
    ],
)
def test_choices_and_answers(load, text):
    assert load(i_csv=text).items.select("choices", "answer").rows() == [(["4", "1"], 1), (["2", "3"], 0)]


def test_an_answer_such_as_1_0_is_a_choice_where_it_can_be(load):
    items = load(i_csv="id,question,choices,answer\n1,q,1.0|0.5,1.0\n2,r,2.0|0.0,0.0\n").items
    assert items["answer"].to_list() == [0, 1]


def test_answers_counted_from_one_or_in_words(load):
    data = load(i_jsonl=lines(*({"id": n, "choices": ["x", "y"], "answer": n} for n in (1, 2))))
    assert data.items["answer"].to_list() == [0, 1] and "from 1" in said(data)
    items = load(i_csv="id,question,answer\n1,q,3\n2,r,42\n").items
    assert "answer" not in items and items["answer_text"].to_list() == ["3", "42"]


def test_own_columns_keep_their_values_and_clear_of_computed_names(load):
    data = load(i_csv="id,text,code,level,weight,Note,ok\n1,q,007,3,0.5,hi,true\n2,r,8,NA,2,,false\n")
    assert data.items.drop("task", "item", "family", "text").to_dicts() == [
        {"code": "007", "level": 3, "source_weight": 0.5, "source_Note": "hi", "ok": True},
        {"code": "8", "level": None, "source_weight": 2.0, "source_Note": None, "ok": False},
    ]
    assert "weight as source_weight" in said(data) and "numbers or truths: level, weight, ok" in said(data)


def test_nested_columns_become_json_and_images_are_left(tmp_path):
    columns = {"id": [1, 2], "meta": [{"tags": ["a"]}, None], "image": [{"bytes": b"1"}] * 2}
    pl.DataFrame(columns).write_parquet(tmp_path / "a [1].parquet")
    data = open_sources([tmp_path])
    assert data.items["meta"].to_list() == ['{"tags":["a"]}', None] and "not used: image" in said(data)


def test_families(load):
    data = load(a_csv="task,item,family\nx,1,mine\n", b_csv="task,item,sigma\nx,2,1\nmmlu_law,1,1\ny,1,1\n")
    assert data.items["family"].to_list() == ["mmlu", "mine", "mine", "y"]


def test_the_order_of_sources_changes_nothing(load):
    files = {"a_csv": "task,item,sigma\nt,10,0.1\nt,2,0.2\n", "b_csv": "task,item,cost\nt,2,5\nu,1,inf\n"}
    one, other = load(**files), load(**dict(reversed(files.items())))
    assert_frame_equal(one.items, other.items)
    assert one.items.drop("family").rows() == [
        ("t", "2", 5, 0.2),
        ("t", "10", None, 0.1),
        ("u", "1", np.inf, None),
    ]
    assert "1 of 2 keys matched" in said(one)


def test_a_table_with_no_task_borrows_it_or_is_refused(load):
    data = load(a_csv="task,item,cost\nt,1,5\nu,2,5\n", b_csv="item,sigma\n2,0.1\n")
    assert data.items.select("task", "sigma").rows() == [("t", None), ("u", 0.1)]
    with pytest.raises(InputError, match=r"b\.csv has no task column.*t, u"):
        load(a_csv="task,item,cost\nt,2,5\nu,2,5\n", b_csv="item,sigma\n2,0.1\n")


def test_keys_that_do_not_meet_draw_a_warning(load):
    assert "None of its items" in said(load(s_csv=LONG, p_csv="task,item,sigma\nt,01,0.1\n"), "warning")
    assert "'T' and 't' count as two tasks" in said(load(s_csv=LONG + "a,T,1,1\n"), "warning")


def ranking(**changes):
    return {
        "item": 1,
        "perspective": "automation",
        "ranked_gwa_ids": ["analyzing_data"],
        "rater": "j",
    } | changes


def test_a_judges_failures_are_skipped_and_counted(load):
    failed = ranking(ok=False, ranked_gwa_ids=None, error="timeout", model="m", format=1)
    done = ranking(ok=True, labelled_by="model", model="m", format=1)
    data = load(j_jsonl=lines(failed, done, failed | {"item": 2}) + '{"item": 3, "persp')
    assert data.rankings.rows() == [(0, "all", "1", "automation", "j", ["analyzing_data"], None, "model")]
    assert data.judges == ("j",) and data.scores is None
    assert "2 failed or empty rankings skipped; 1 had no later success" in said(data, "warning")
    assert "Line 4 is cut short" in said(data, "warning")
    assert load(j_jsonl=lines(failed), s_csv=LONG).rankings is None


@pytest.mark.parametrize(
    "cell",
    [
        "analyzing_data;judging_qualities",
        "analyzing_data, judging_qualities",
        "['analyzing_data', 'judging_qualities']",
        "Analyzing Data or Information | Judging the Qualities of Objects, Services, or People",
    ],
)
def test_rankings_in_a_spreadsheet(load, cell):
    row = load(me_csv=f'item,perspective,ranked_gwa_ids\n1,Aug,"{cell}"\n').rankings.row(0)
    assert row[3:6] == ("augmentation", "me", ["analyzing_data", "judging_qualities"])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (ranking(item=2, ranked_gwa_ids=["analysing_data"]), "line 2: .*not an activity.*'analyzing_data'"),
        (ranking(item=2, ranked_gwa_ids=["analyzing_data"] * 2), "line 2: an activity is ranked twice"),
        (ranking(item=2, perspective="both"), "line 2, column 'perspective'"),
        (ranking(ranked_gwa_ids=["scheduling_work"]), "lines 1 and 2: duplicate key"),
        (ranking(item=2, format=2), "newer format"),
    ],
)
def test_bad_rankings(load, second, message):
    with pytest.raises(InputError, match=message):
        load(j_jsonl=lines(ranking(), second))


def test_a_users_own_activities(load):
    table = "activity,auto,aug\nAnalyzing Data or Information,4,2\nwelding,1,5\n"
    data = load(a_csv=table, j_jsonl=lines(ranking(ranked_gwa_ids=["welding", "scheduling_work"])))
    assert list(data.activities) == ["share"]
    scored = data.activities["share"].drop_nulls("auto")
    assert scored.select("id", "auto", "aug").rows() == [("analyzing_data", 4, 2), ("welding", 1, 5)]
    assert "welding" in said(data, "warning")
    with pytest.raises(InputError, match="not from 1 to 5"):
        load(a_csv=table.replace("4,2", "0.4,2"))


def test_an_export_is_not_misread(load):
    export = (
        "task,item,welfare_auto,welfare_aug,welfare,quadrant,sigma,dominated_by,weight,imputed,text,simulated\n"
        "t,1,3,2,1.5,automate,0.1,0,1.2,cost,'=1+1,true\n"
    )
    data = load(out_csv=export)
    assert data.about.simulated and data.scores is None and "welfare" not in data.items
    assert data.items.select("welfare_auto", "source_weight", "text").row(0) == (3, 1.2, "=1+1")
    beside = load(out_csv=export, s_csv=LONG, folder=True)
    assert "sigma" not in beside.items and "exported" in said(beside, "skipped")
    assert not beside.about.simulated
    with pytest.raises(InputError, match="leaderboard that benchtui computed"):
        load(r_csv="model,uniform,weighted,rank_uniform,rank_weighted\na,0.5,0.6,1,1\n")


def test_a_folder_follows_its_manifest_and_accounts_for_the_rest(load, tmp_path):
    manifest = Manifest(
        name="mine",
        simulated=True,
        prices={"PT": 3},
        repeat="epoch",
        protocols={"a": {"shots": 5}},
        ignore=("bad.csv",),
    )
    write_manifest(tmp_path, manifest)
    assert read_manifest(tmp_path) == manifest
    (tmp_path / "deeper").mkdir()
    data = load(
        folder=True,
        s_csv=LONG,
        p_csv="task,item,seed,score\nt,1,1,0\nt,1,2,1\n",
        bad_csv='"',
        config_json="{}",
        runs_csv="run,model,seed\nr,a,1\n",
        summary_csv="model,t\na,0.5\n",
        README_md="",
    )
    assert (data.about.name, data.about.simulated, data.about.prices) == ("mine", True, {"pt": 3})
    assert data.seed_panel.repeat == "epoch" and data.scores.protocols["a"]["shots"] == "5"
    skipped = {note.path.rpartition("/")[2] for note in data.notes if note.status == "skipped"}
    assert skipped == {"deeper", "config.json", "runs.csv", "summary.csv", "README.md"}
    assert open_sources([tmp_path / "s.csv"]).about.simulated


def test_sources_that_give_nothing(load, tmp_path):
    with pytest.raises(InputError, match="holds no table"):
        load(folder=True, scores_txt="")
    with pytest.raises(InputError, match=r"does not exist\. Did you mean 'scores\.txt'"):
        open_sources([tmp_path / "score.txt"])
    with pytest.raises(InputError, match="has format 3"):
        load(benchtui_json='{"format": 3, "new": 1}', folder=True)


def test_olmes_is_a_name_and_dot_olmes_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "olmes").mkdir()
    (tmp_path / "olmes" / "s.csv").write_text(LONG)
    assert open_sources(["./olmes"]).sources == (str(tmp_path / "olmes"),)
    with pytest.raises(InputError, match="fetch olmes"):
        open_sources(["olmes"])


def test_no_source_opens_the_example():
    assert open_sources([]).scores.values.size > 0


def test_opening_can_be_cancelled(load):
    def cancel(label, done, total):
        if label == "Matching items":
            raise progress.Cancelled

    with progress.listening(cancel), pytest.raises(progress.Cancelled):
        load(s_csv=LONG)


@pytest.mark.parametrize("ids", [lambda n: n, lambda n: n * 10**6, lambda n: n - 5, str])
def test_many_scattered_keys_are_placed_as_few_are(monkeypatch, ids):
    keys = [(model, task, ids(item)) for model in "mno" for item in range(12) for task in "ba"]
    table = pl.DataFrame(keys, ["model", "task", "item"], orient="row").with_columns(score=np.arange(72) / 72)
    table = table.sample(fraction=0.9, shuffle=True, seed=1)
    few = open_sources([table])
    monkeypatch.setattr(keyed_table, "_MANY_KEYS", 0)
    many = open_sources([table])
    assert many.items.equals(few.items) and many.items.height == 24
    assert np.array_equal(many.scores.values, few.scores.values, equal_nan=True)


def test_a_rationale_is_one_text_however_its_accents_are_spelt(load):
    ranking = {"item": 1, "perspective": "automation", "ranked_gwa_ids": ["analyzing_data"]}
    dataset = load(r_jsonl=json.dumps(ranking | {"rationale": "cafe\u0301"}) + "\n")
    assert dataset.rankings["rationale"].to_list() == ["caf\u00e9"]
