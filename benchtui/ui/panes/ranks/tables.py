"""The three lists of the Ranks pane, and the account of one reversal."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from rich.text import Text

from benchtui.audit.ranks.gates import Standing
from benchtui.audit.ranks.leaderboard import Leaderboard
from benchtui.audit.ranks.reversal import Explanation
from benchtui.audit.ranks.uncertainty import FIRM, IMPUTED, Uncertainty
from benchtui.text import model_names, score
from benchtui.ui import look
from benchtui.ui.panes.ranks.cells import movement
from benchtui.ui.panes.ranks.slope import Slopes
from benchtui.ui.widgets.layout import clip, heading, wrap
from benchtui.ui.widgets.table import Cell, Column, Record

PENDING = ("…", look.DIM)
VERDICTS = {FIRM: ("● ", look.GOOD), IMPUTED: ("! ", look.WARN)}


def slopes(board: Leaderboard) -> Slopes:
    line = np.argsort(board.order)
    ranked = [model for model in board.order.tolist() if board.rank_uniform[model]]
    ranked.sort(key=lambda model: board.rank_uniform[model])
    return Slopes(
        [board.models[m] for m in ranked], board.rank_uniform[ranked].tolist(), line[ranked].tolist()
    )


def _name_column(name: str, title: str, names: Sequence[str], least: int) -> Column:
    longest = max(map(len, names))
    return Column(name, title, min(least, longest), lambda model: names[model], widest=longest)


def model_columns(
    board: Leaderboard, gates: Standing, spread: Uncertainty | None, width: int
) -> list[Column]:
    """The columns for a frame of `model` indices. `spread` is None until the bootstrap ends."""

    def interval(model: int) -> Cell:
        if spread is None:
            return PENDING
        low, high = spread.weighted[model]
        if math.isnan(low):
            return ""
        ends = (f"{end:.3f}".removeprefix("0") if abs(end) < 10 else score(end) for end in (low, high))
        return "–".join(ends), look.DIM

    def ranks(model: int) -> Cell:
        if spread is None:
            return PENDING
        low, high = spread.rank_weighted[model]
        return "" if not low else str(low) if low == high else f"{low}–{high}", look.DIM

    def place(model: int) -> Cell:
        moved, style = movement(board.rank_uniform[model], board.rank_weighted[model])
        return f"{board.rank_weighted[model] or '–':>{digits}} {moved}", style

    def eligible(model: int) -> Cell:
        return ("✓ pass", look.GOOD) if gates.passes[model] else ("✗ no", look.BAD)

    digits, everywhere = len(str(len(board.models))), board.uniform_all
    names = model_names(board.models, 44 if width >= 130 else 0)
    ends = 9 if np.nanmax(np.abs(board.weighted), initial=0) < 1 and not (board.weighted < 0).any() else 13
    columns = [
        Column("model", "rank", 2 * digits + 2, place),
        _name_column("model", "model", names, 17 if gates.gates else 20),
        Column("model", "uniform", 7, lambda m: score(board.uniform[m]), right=True),
        Column("model", "weighted", 8, lambda m: (score(board.weighted[m]), look.BOLD), right=True),
    ]
    if gates.gates:
        columns.append(Column("model", "gates", 6, eligible))
    if (board.coverage < 1).any():
        columns.append(
            Column("model", "covers", 6, lambda m: f"{math.floor(board.coverage[m] * 1e3) / 10}%", True)
        )
    columns += [
        Column("model", "95% CI", ends, interval, True),
        Column("model", "ranks", 2 * digits + 1, ranks, True),
    ]
    if everywhere is not None:
        columns.append(Column("model", "all items", 9, lambda m: score(everywhere[m]), right=True))
    return columns


def reversal_frame(board: Leaderboard, model: int | None) -> pl.DataFrame:
    frame = pl.DataFrame(board.reversals.reshape(-1, 2), ["was", "now"], orient="row").with_row_index("at")
    return frame if model is None else frame.filter((pl.col("was") == model) | (pl.col("now") == model))


def reversal_columns(board: Leaderboard, spread: Uncertainty | None) -> list[Column]:
    def recurs(at: int) -> Cell:
        if spread is None:
            return PENDING
        return "" if math.isnan(p := spread.probability[at]) else f"{p:.1%}"

    def verdict(at: int) -> Cell:
        if spread is None:
            return PENDING
        symbol, style = VERDICTS.get(spread.verdicts[at], ("○ ", look.DIM))
        return symbol + spread.verdicts[at], style

    names = model_names(board.models, 0)
    return [
        _name_column("now", "now ahead", names, 14),
        _name_column("was", "was ahead", names, 14),
        Column("at", "recurs", 6, recurs, right=True),
        Column("at", "verdict", 25 if spread and IMPUTED in spread.verdicts else 14, verdict),
    ]


def driver_columns() -> list[Column]:
    def scores(record: Record) -> str:
        return " : ".join(
            "–" if record[side] is None else f"{record[side]:.3g}" for side in ("first", "second")
        )

    return [
        Column("task", "task", 14, widest=40),
        Column("item", "item", 5, widest=10),
        Column("weight", "weight", 6, lambda weight: f"{weight:.2f}", right=True),
        Column("first", "was : now", 9, cell=scores, right=True),
        Column("driver", "moves gap", 9, lambda driver: f"{driver:+#.2g}", right=True),
    ]


def account(why: Explanation, holm_p: float | None, width: int) -> list[Text]:
    """What there is to say of one reversal, in five lines at most."""
    first, second = model_names([why.first, why.second], (width - 12) // 2)
    gap = f"Gap {why.gap_uniform:+.3g} uniform, {why.gap_weighted:+.3g} weighted"
    test = "" if holm_p is None or math.isnan(holm_p) else f"; Holm p {holm_p:.2g}"
    lines = [heading(f"{first} − {second}", width), Text(f"{gap}{test}.")]
    if why.undefined:
        return [*lines, *wrap(why.undefined, width, look.WARN, most=3)]
    if why.tipping_point is not None:
        lines.append(
            Text(f"Tipping point: {why.tipping_point:.0%} of the way from uniform to these weights.")
        )
    if why.fragility is not None:
        bound = (
            "any re-weighting"
            if math.isinf(why.fragility)
            else f"re-weighting by less than ×{why.fragility:.4g}"
        )
        lines.append(Text(f"Fragility: the new order survives {bound}."))
    if why.components.height > 1:
        leading = [f"{name} {moved:+.2g}" for name, moved in why.components.head(3).iter_rows()]
        while len(sentence := f"Most moved by {', '.join(leading)}.") > width and len(leading) > 1:
            leading.pop()
        lines.append(Text(sentence))
    return [clip(line, width) for line in lines]
