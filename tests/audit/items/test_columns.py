import io
from pathlib import Path

import polars as pl
import pytest

from benchtui import InputError
from benchtui.audit.items import text_faults
from benchtui.audit.items.column_record import AXIS
from benchtui.audit.items.columns import ITEM_COLUMNS
from benchtui.audit.items.table import ON_REQUEST, item_table, table_with
from benchtui.benchmark.columns import REVIEW_COLUMNS
from benchtui.sources.columns import is_known
from tests.audit.items.leaderboards import answered

ANSWERS = ["CCCCC", "ABAAA", "AAAAA"]


def exported(run, folder, *args):
    outcome = run("items", *sorted(folder.glob("*.parquet")), "--format", "csv", *args)
    assert outcome.status == 0, outcome.err
    return pl.read_csv(io.StringIO(outcome.out))


def test_the_manual_has_every_column():
    page = (Path(__file__).parents[3] / "docs/reference/item-columns.md").read_text("utf-8")
    assert [name for name in ITEM_COLUMNS if f"`{name}`" not in page] == []


def test_a_users_column_gives_way_to_any_of_ours_and_keeps_its_values(run, tmp_path):
    ours = {name for name in (*ITEM_COLUMNS, *REVIEW_COLUMNS) if AXIS not in name and not is_known(name)}
    audit = answered(tmp_path, ANSWERS, **dict.fromkeys(ours, "mine"))
    for table in (audit.items(), exported(run, tmp_path)):
        assert [name for name in ours if table[f"source_{name}"].to_list() != ["mine"] * 3] == []
        assert table["suspicion"].arg_max() == 0


def test_a_column_that_gives_way_replaces_no_other(tmp_path):
    items = answered(tmp_path, ANSWERS, Suspicion=1, source_Suspicion=2).items()
    assert items.select("source_source_Suspicion", "source_Suspicion").row(0) == (1, 2)


def test_a_filter_can_name_one_models_score(run, tmp_path):
    audit = answered(tmp_path, ANSWERS)
    assert exported(run, tmp_path, "--where", '"score:m0" > "score:m1"')["item"].to_list() == [1]
    with pytest.raises(InputError, match="Did you mean 'score:m"):
        table_with(audit, ["score:m11"])


def test_text_is_checked_only_on_request(run, tmp_path, monkeypatch):
    monkeypatch.setattr(text_faults, "find_copies", None)
    monkeypatch.setattr(text_faults, "find_defects", None)
    assert not set(ON_REQUEST) & set(item_table(answered(tmp_path, ANSWERS)).columns)
    assert exported(run, tmp_path, "--columns", "item", "--sort", "-suspicion")["item"].to_list() == [0, 1, 2]


def test_a_policy_can_exclude_by_what_the_models_answered(tmp_path):
    audit = answered(tmp_path, ANSWERS).with_policy(exclude_where="rival_answer = 'C' OR model_mean = 1")
    assert audit.items()["excluded"].to_list() == [True, False, True]
