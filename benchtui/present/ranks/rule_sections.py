"""What the other weight rules would change. See sections.py."""

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.board import Leaderboard
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.weights.weights import weights
from benchtui.present.document import Record, Table, column
from benchtui.present.ranks.difference import gap_format
from benchtui.text import counted, listed, model_names, score


def rule_effect(board: Leaderboard, record: Record) -> str:
    """Says in a few words what one row of `other_rules` would change, the most telling first."""
    if not board.pairs:
        return f"score {score(record['best_score'])}"
    short = dict(zip(board.models, model_names(board.models, 0), strict=True))
    best = f"best score {score(record['best_score'])}"
    if record["best"] != board.names(board.rank_weighted == 1):
        best = f"new best {listed([short[name] for name in record['best']], 2)} {score(record['best_score'])}"
    return f"{counted(record['swaps'], 'swap') if record['swaps'] else 'no swaps'}, {best}"


def rules(audit: AuditContext, frame: pl.DataFrame) -> Table:
    board = leaderboard(audit)
    if frame.is_empty():
        return Table("rules", "Other rules", (), frame, lead="This data allows no rule with other weights.")
    columns = [column("rule", "rule"), column("its score", "best_score", score)]
    if board.pairs:
        signed = gap_format(frame["best_score"].abs().to_numpy().max())
        columns.insert(1, column("best", "best", listed, words=True))
        columns += [column("swaps", "swaps", ","), column("largest change", "largest_change", signed)]
    columns.append(column("counts like", "effective_items", "{:,.0f} items".format))
    lead = f"What each rule that the data allows would give, in place of {weights(audit).rule}."
    return Table(
        "rules", "Other rules", columns, frame, "Choose one with --rule, or in the policy.", lead=lead
    )
