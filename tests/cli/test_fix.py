"""`benchtui fix` and `Audit.fix`. Every key is A, item 0 should be B, and item 3 repeats item 1."""

import json

import polars as pl
import pytest

import benchtui
from benchtui.benchmark.decisions import Correction
from benchtui.errors import InputError
from tests.ui.datasets import ANSWERS, QUESTIONS, load_quiz


@pytest.fixture
def sources(tmp_path):
    load_quiz(tmp_path)
    return tmp_path / "quiz.parquet", tmp_path / "answers.parquet"


@pytest.fixture
def fix(run, sources):
    return lambda *words: run("fix", *sources, *words)


def saved(sources):
    return benchtui.load(*sources).decisions.corrections


def means(audit):
    return dict(audit.leaderboard().select("model", "uniform").rows())


def by_hand(keys={}, without=()):  # noqa: B006
    kept = [item for item in range(8) if item not in without]
    right = {model: [said[item] in keys.get(item, "A") for item in kept] for model, said in ANSWERS.items()}
    return pytest.approx({model: sum(own) / len(kept) for model, own in right.items()})


def test_keys_are_regraded_signed_and_leave_the_files_alone(run, fix, sources):
    before = [path.read_bytes() for path in sources]
    outcome = fix("--where", "item = '0'", "--key", "b", "--format", "json")
    assert json.loads(outcome.out) == [
        {
            "task": "quiz",
            "item": "0",
            "correction": "the key should be B",
            "gain": 4,
            "lose": 1,
            "left_out": 0,
        }
    ]
    assert fix("--where", "item = '7'", "--key", "B,C", "--reason", "both hold").status == 0
    audit = benchtui.load(*sources)
    assert (
        means(audit) == by_hand({0: "B", 7: "BC"})
        and means(benchtui.load(*sources, original=True)) == by_hand()
    )
    marked = audit.items("flag = 'flagged'")
    assert marked.select("answer", "fault", "reason").rows() == [
        (1, "wrong key", "the key should be B"),
        (1, "several right", "both hold"),
    ]
    assert marked["marked_by"].count() == 2 and [path.read_bytes() for path in sources] == before
    assert "Nothing changed" in fix("--where", "item = '0'", "--key", "B").err
    run("flag", *sources, "--where", "item = '7'", "--clear")
    fix("--where", "item = '0'", "--key", "A")
    assert not saved(sources)


def test_new_wording_leaves_results_out_and_lists_them_unless_it_is_cosmetic(fix, sources):
    outcome = fix("--where", "item = '2'", "--text", "Who painted it?", "--option", "c=a=b")
    assert "old wording of 1 reworded item" in outcome.err
    fix("--where", "item = '5'", "--option", "A=Red end", "--cosmetic")
    audit = benchtui.load(*sources)
    assert means(audit) == by_hand(without=[2])
    assert audit.items("item = '2'").select("text", pl.col("choices").list.get(2)).row(0) == (
        "Who painted it?",
        "a=b",
    )
    listed = json.loads(fix("--stale", "--format", "json").out)
    assert listed == audit.stale().to_dicts() == [{"task": "quiz", "item": "2", "model": m} for m in ANSWERS]
    fix("--where", "item = '2'", "--text", "Who painted it ?", "--cosmetic")
    assert len(benchtui.load(*sources).stale()) == 6  # tidying the new question revives nothing
    fix("--where", "item = '2'", "--cosmetic")
    assert means(benchtui.load(*sources)) == by_hand()


def test_a_fix_follows_a_twins_own_order_of_options(run, tmp_path):
    choices = [[f"{word} {item}" for word in ("red", "big", "old", "far")] for item in range(8)]
    choices[3] = [choices[1][0], *choices[1][:0:-1]]
    load_quiz(tmp_path, choices=choices)
    sources = tmp_path / "quiz.parquet", tmp_path / "answers.parquet"
    words = "fix", *sources, "--where", "item = '1'", "--key", "B", "--option", "D=near"
    assert "1 other item asks the same: quiz 3" in run(*words).err and list(saved(sources)) == [1]
    run(*words, "--twins")
    assert saved(sources) == {1: Correction(1, options={3: "near"}), 3: Correction(3, options={1: "near"})}


def test_rewording_keeps_the_reviewers_own_reason(run, fix, sources):
    run(
        "flag",
        *sources,
        "--where",
        "item = '2'",
        "--fault",
        "none-right",
        "--reason",
        "Michelangelo is absent",
    )
    fix("--where", "item = '2'", "--option", "A=Michelangelo")
    assert benchtui.load(*sources).items("flag = 'flagged'").select("fault", "reason").rows() == [
        ("none right", "Michelangelo is absent")
    ]


def test_giving_the_same_key_again_settles_a_correction_that_waits(run, fix, sources, tmp_path):
    fix("--where", "item = '0'", "--key", "B")
    load_quiz(tmp_path, text=["Which planet is the heaviest?", *QUESTIONS[1:]])
    assert run("freeze", *sources, "-o", tmp_path / "v1").status == 2
    fix("--where", "item = '0'", "--key", "B")
    assert run("freeze", *sources, "-o", tmp_path / "v1").status == 0 and saved(sources) == {0: Correction(1)}


def test_a_dry_run_saves_nothing(fix, sources):
    assert "Would fix 1 item" in fix("--where", "item = '0'", "--key", "B", "--dry-run").err
    assert not saved(sources)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            ["--where", "item = '0'", "--key", "E"],
            "quiz 0: There is no option 'E'. Give a letter from A to D.",
        ),
        (["--where", "item = '0'", "--key", "2"], "Give a letter"),
        (["--where", "item = '0'", "--option", "E=x"], "no option 'E'"),
        (["--where", "item = '0'", "--option", "x"], "has no ="),
        (["--where", "item = '0'", "--text", " "], "empty"),
        (["--where", "true", "--text", "Why?"], "different questions"),
        (["--where", "false", "--key", "B"], "No item matches"),
        (["--where", "true"], "Say what to change"),
        (["--key", "B"], "Give one of"),
    ],
)
def test_a_fix_that_cannot_be_meant_is_refused(fix, sources, words, message):
    outcome = fix(*words)
    assert outcome.status == 2 and message in outcome.err and not saved(sources)


def test_a_table_of_fixes_is_one_edit_and_all_or_nothing(fix, sources, tmp_path):
    table = "item,key,text,option_B,cosmetic,reason\n"
    table += '0,big largest,,,,Jupiter\n2,,"Who, then?",,,\n7,"b, c",,Big,yes,\n'
    (path := tmp_path / "fixes.csv").write_text(table + "9,B,,,,\n")
    assert "quiz 9: these sources have no such item" in fix("--from", path).err and not saved(sources)
    path.write_text(table)
    assert fix("--from", path).status == 0
    assert saved(sources) == {
        0: Correction(1),
        2: Correction(text="Who, then?"),
        7: Correction((1, 2), options={1: "Big"}, cosmetic=True),
    }


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_an_exported_table_of_items_fixes_just_what_was_edited_in_it(run, fix, sources, tmp_path, suffix):
    fix("--where", "item = '7'", "--key", "B,C", "--text", "=When?", "--cosmetic")
    before, path = saved(sources), tmp_path / f"items.{suffix}"
    run("items", *sources, "-o", path)
    assert "Nothing changed" in fix("--from", path).err
    table, is_first = getattr(pl, f"read_{suffix}")(path), pl.col("item").cast(int) == 0
    table = table.with_columns(
        pl.col("text").replace(QUESTIONS[2], "Who?"), answer=pl.when(is_first).then(1).otherwise("answer")
    )
    getattr(table, f"write_{suffix}")(path)
    fix("--from", path)
    assert saved(sources) == {**before, 0: Correction(1), 2: Correction(text="Who?")}


def test_python_does_what_the_command_does(sources, tmp_path):
    audit = benchtui.load(*sources)
    assert audit.fix([("quiz", 0)], key=1) == audit.fix("item = '7'", key=["B", 2]) == 1
    assert audit.fix("item = '1'", options={"A": "air"}, twins=True) == 2
    assert means(audit) == means(benchtui.load(*sources)) == by_hand({0: "B", 7: "BC"}, without=[1, 3])
    (path := tmp_path / "fixes.csv").write_text("item,key\n6,C\n")
    assert audit.fix(path) == 1 and audit.fix(path) == 0
    with pytest.raises(InputError, match="Say what to change"):
        audit.fix("true")


def test_a_free_text_answer_is_corrected(tmp_path):
    table = "model,item,answer,response,score\na,1,12,13,0\nb,1,12,12,1\na,2,Oslo,Oslo,1\nb,2,Oslo,Rome,0\n"
    (path := tmp_path / "results.csv").write_text(table)
    audit = benchtui.load(path)
    audit.fix("item = '1'", key=13)
    assert means(audit) == {"a": 1, "b": 0} and audit.items()["answer_text"].to_list() == ["13", "Oslo"]
    audit.fix("item = '2'", key=["Oslo", "Rome"])
    assert means(audit) == {"a": 1, "b": 0.5}


def test_stale_results_are_not_listed_for_the_example_unasked(run):
    outcome = run("fix", "--stale")
    assert outcome.status == 2 and "Name the sources" in outcome.err
