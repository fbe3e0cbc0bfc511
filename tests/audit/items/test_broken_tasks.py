"""Ungraded runs, prices and leaks, as agent benchmarks have them."""

import numpy as np
import polars as pl
import pytest

import benchtui
from benchtui.audit.items.queues import queue
from benchtui.audit.items.suspects import suspect_notices, suspects_as_read, suspects_without, why_suspect
from scripts.fault_figures import judged

PATCH = """\
--- a/sums.py
+++ b/sums.py
@@ -1,3 +1,4 @@
 def total(values):
-    return max(values)
+    kept = [v for v in values if v]
+    return sum(kept)
+    pass
"""


def runs_of(tmp_path, models="abc"):
    """Nobody solves "hard" or "zbroken", and half of the latter's runs crash. Model c reports no price."""
    rows = [
        (model, item, trial, int(item == "easy"), item != "zbroken" or trial > 2, trial * (model != "c"))
        for model in models
        for item in ("easy", "hard", "zbroken")
        for trial in (1, 2, 3, 4)
    ]
    path = tmp_path / f"{models}.csv"
    pl.DataFrame(rows, ["model", "item", "trial", "score", "graded", "usd"], orient="row").write_csv(path)
    return benchtui.load(path)


def test_a_task_that_goes_ungraded_leads_the_suspects_and_says_so(tmp_path):
    audit = runs_of(tmp_path)
    items = audit.items()
    assert items.select("ungraded", "usd").rows() == [(0, 2.5), (0, 2.5), (0.5, 2.5)]
    assert queue(audit, "suspects").rows.tolist()[:2] == [2, 1]
    odds = (items["suspicion"] / (1 - items["suspicion"])).to_numpy()
    assert odds[2] / odds[1] == pytest.approx(7)  # (6 + 1) / (2 + 1), over (0 + 1) / (2 + 1)
    assert why_suspect(audit, 2).endswith("6 of 12 runs ungraded, where 2 would be usual")


def test_suspicion_without_a_model_is_that_of_the_others(tmp_path):
    values = np.random.default_rng(0).integers(2, size=(40, 5))
    table = pl.DataFrame(values, list("abcde")).with_row_index("item")
    table.write_csv(tmp_path / "all.csv")
    table.drop("b").write_csv(tmp_path / "rest.csv")
    found = suspects_without(benchtui.load(tmp_path / "all.csv"), "b")
    assert found.suspicion == pytest.approx(suspects_as_read(benchtui.load(tmp_path / "rest.csv")).suspicion)


def test_a_leak_is_the_share_of_the_solution_that_the_text_quotes(tmp_path):
    tasks = [
        ("It breaks at `return max(values)`.", PATCH),
        ("Why not:\n\n    return sum( kept )\n    pass", PATCH),
        ("Write x = sorted(names) for me.", "x = sorted(names)"),
        ("No solution is known.", None),
    ]
    path = tmp_path / "tasks.parquet"
    pl.DataFrame(tasks, ["text", "patch"], orient="row").with_row_index("item").write_parquet(path)
    audit = benchtui.load(path)
    assert audit.items()["leak"].to_list() == [0, 0.5, 1, None]
    found = queue(audit, "leaks")
    assert (found.rows.tolist(), found.reason(1)) == (
        [2, 1],
        "its text holds 1 of the solution's 2 new lines",
    )


def test_swe_bench_lite(shared):
    folder = shared / "agents/swe-bench-lite"
    audit = benchtui.load(folder / "runs-10-agents.parquet", folder / "items.parquet")
    items = audit.items().join(pl.read_parquet(folder / "labels.parquet"), on="item", maintain_order="left")
    leaks = items["leaks_patch"].cast(pl.Float64).to_numpy()
    assert judged(items["leak"].to_numpy(), leaks)[0] >= 0.65
    listed = leaks[queue(audit, "leaks").rows]
    assert listed @ (listed.cumsum() / np.arange(1, len(listed) + 1)) / leaks.sum() >= 0.65
    level = next(notice for notice in suspect_notices(audit) if notice.code == "level-suspects")
    assert "rests on the scores of 10 models alone" in level.text
