import pytest

import benchtui
from benchtui.errors import InputError

SCORES = "model,task,item,score\n" + "".join(
    f"m{m},t,{n},{int(n > 2)}\n" for m in range(3) for n in (1, 2, 3)
)


@pytest.fixture
def opened(tmp_path):
    def opened(verdicts):
        (tmp_path / "scores.csv").write_text(SCORES)
        (tmp_path / "verdicts.csv").write_text(verdicts)
        return benchtui.load(tmp_path / "scores.csv", tmp_path / "verdicts.csv")

    return opened


def test_verdicts_move_the_chance_of_a_fault_and_no_score(opened):
    audit = opened("Task,Item,Judge,Says faulty,Reply\nt,1,j,no,Fine\nt,2,j,TRUE,Two fit\nt,3,j,,Hm\n")
    assert audit.dataset.verdicts.select("row", "judge", "says_faulty", "reason").rows() == [
        (0, "j", False, "Fine"),
        (1, "j", True, "Two fit"),
    ]
    items = audit.items()
    assert items["suspicion"][0] == items["suspicion"][1] and items["fault_p"][0] < items["fault_p"][1]
    assert audit.dataset.scores.models == ("m0", "m1", "m2")
    assert items["model_mean"].to_list() == [0, 0, 1]


@pytest.mark.parametrize(
    ("table", "judges"),
    [
        ("item,says_faulty\n1,1\n2,0\n", ["verdicts"]),
        ("item,model,says_faulty\n1,a,1\n1,b,0\n2,a,1\n", ["a", "b"]),
        ("item,judge,prompt,says_faulty\n1,a,x,1\n1,a,y,0\n", ["a, x", "a, y"]),
        ("item,judge,prompt,says_faulty\n1,a,Is 1 right?,1\n2,a,Is 2 right?,0\n", ["a"]),
    ],
)
def test_who_the_judge_is(opened, table, judges):
    assert opened(table).dataset.verdicts["judge"].unique().sort().to_list() == judges


@pytest.mark.parametrize(
    ("rows", "message"), [("1,j,0.7\n", "neither true nor false"), ("1,j,1\n1,j,0\n", "says_faulty")]
)
def test_an_unclear_verdict_is_refused(opened, rows, message):
    with pytest.raises(InputError, match=message):
        opened(f"item,judge,says_faulty\n{rows}")


def test_the_recorded_verdicts(shared):
    verdicts = benchtui.load(
        shared / "leaderboards/mmlu-10-models.parquet", shared / "fault-labels/model-verdicts.parquet"
    ).dataset.verdicts
    assert (verdicts["judge"].n_unique(), verdicts.height) == (18, 17_946 - 129)
