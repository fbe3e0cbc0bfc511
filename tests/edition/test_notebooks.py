import pandas as pd
import polars as pl
import pytest

import benchtui
from benchtui import InputError


def test_frames_in_and_frames_out(reference, items):
    audit = benchtui.load(pd.DataFrame(reference.to_dicts()), items)
    assert (
        audit.scores()
        .sort("model", "task", "item")
        .equals(reference.drop("response").sort("model", "task", "item"))
    )
    assert audit.leaderboard()["model"][0] == "best"
    means = dict(reference.group_by("model").agg(pl.col("score").mean()).rows())
    assert audit.compare("best", "low")["gap"].item() == pytest.approx(means["best"] - means["low"])


def test_flags_are_saved_where_the_commands_find_them(run, files):
    audit = benchtui.load(*files)
    assert audit.flag("task = 'sums' AND item < 2", fault="unclear") == 2
    assert audit.flag([("words", 3)], keep=True, reason="fine") == 1
    assert audit.flag(audit.items("flag = 'flagged'")) == 0
    assert run("items", *files, "--marked", "--columns", "item", "--format", "csv").out.split() == [
        "item",
        "0",
        "1",
        "3",
    ]
    assert audit.freeze(exclude_flagged=True).items().height == 38
    for wrong in ([("sums", 99)], ["sums 1"], "", pl.DataFrame({"id": [1]})):
        with pytest.raises(InputError):
            audit.flag(wrong)


def test_flags_on_frames_need_a_file(reference, tmp_path):
    with pytest.raises(InputError, match="Give db"):
        benchtui.load(reference).flag("true")
    benchtui.load(reference).flag([("sums", "1")], db=tmp_path / "a.db")
    assert benchtui.load(reference, db=tmp_path / "a.db").items()["flag"].count() == 1
