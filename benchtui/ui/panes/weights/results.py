"""What a policy does: computed in a worker, and drawn as sections of text."""

from dataclasses import dataclass
from itertools import chain

from rich.text import Text

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.leaderboard import Leaderboard, leaderboard
from benchtui.audit.warnings import LOW_MEASURED_SHARE
from benchtui.audit.weights.weights import WeightSummary, weight_summary, weights
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.present.ranks.summary import with_core_warnings
from benchtui.text import counted, model_names, score
from benchtui.ui import look
from benchtui.ui.panes.ranks.cells import NO_SCORES, movement
from benchtui.ui.widgets.charts import Axis, Bins, bar, histogram
from benchtui.ui.widgets.layout import beside, clip, fit, hanging, heading, wrap

SIDE_BY_SIDE = 96
MOST_FAMILIES = 40


@dataclass(frozen=True)
class Results:
    rule: str
    uses: tuple[str, ...]
    summary: WeightSummary
    bins: Bins
    families: list[tuple[str, tuple[float, float]]]  # the largest first
    #: Or why there is none.
    board: Leaderboard | str
    notices: list[Notice]


def compute_results(audit: AuditContext) -> Results:
    result, summary = weights(audit), weight_summary(audit)
    if summary is None:
        raise InputError("No item has a primitive or a score, so none has a weight. Add a table of either.")
    board: Leaderboard | str = NO_SCORES
    if audit.dataset.scores:
        try:
            board = leaderboard(audit)
        except InputError as error:
            board = str(error)
    axis = Axis(0, summary.largest * 1.03, "weight (mean 1)")
    return Results(
        result.rule,
        result.uses,
        summary,
        Bins.of(result.values[result.rows], axis),
        sorted(summary.family_shares.items(), key=lambda family: (-max(family[1]), -family[1][1]))[
            :MOST_FAMILIES
        ],
        board,
        with_core_warnings(audit, () if isinstance(board, str) else board.notices),
    )


def _figure(label: str, *parts: str | Text) -> Text:
    return Text.assemble((f"{label:<10}", look.DIM), *parts)


def _floored(share: float) -> str:
    """A share is never rounded up to the half that ends a warning, or to the whole."""
    return f"{share:.1%}" if share < 0.1 else f"{int(share * 100 + 1e-9)}%"


def _headline(results: Results, width: int) -> list[Text]:
    summary = results.summary
    zeros = f", {summary.zero_weights:,} at 0" if summary.zero_weights else ""
    loss = Text("needs all three primitives", look.DIM)
    if summary.loss is not None and summary.uniform_loss is not None:
        loss = Text.assemble(
            (f"{summary.loss:.1%}", look.BOLD), f" of welfare; uniform {summary.uniform_loss:.1%}"
        )
    shares = [
        Text(f"{name} {_floored(share)}")
        if share >= LOW_MEASURED_SHARE or name not in results.uses
        else Text(f"{name} {_floored(share)}!", look.WARN)
        for name, share in summary.measured_share.items()
    ]
    return [
        heading("Weights", width, results.rule),
        _figure(
            "effective",
            Text(f"{summary.effective_items:,.1f}", look.BOLD),
            f" of {counted(summary.items, 'item')}{zeros}",
        ),
        _figure("est. loss", loss),
        _figure("measured", Text(" ").join(shares)),
    ]


def _shifts(shares: list[tuple[str, tuple[float, float]]], width: int) -> list[Text]:
    """Draws a line for each name: the uniform share, the weighted one, and a bar for the second."""
    names = min(max(len(name) for name, _ in shares), width // 3)
    return [
        Text.assemble(
            fit(name, names),
            (f" {before:6.1%} → ", look.DIM),
            f"{after:6.1%} ",
            bar(abs(after), width - names - 17, look.BAD if after < 0 else look.ACCENT),
        )
        for name, (before, after) in shares
    ]


def _investment(results: Results, width: int, brief: bool) -> list[Text]:
    shares = [(axis.upper(), pair) for axis, pair in results.summary.investment.items()]
    if not shares:
        return [_figure("invests", Text("needs slopes by axis", look.DIM))]
    if brief:
        parts = (f"{axis} {before * 100:.0f}→{after:.0%}" for axis, (before, after) in shares)
        return [_figure("invests", " ".join(parts))]
    return [Text(), heading("Predicted investment", width, "uniform → weighted"), *_shifts(shares, width)]


def _families(results: Results, width: int, most: int) -> list[Text]:
    shown, count = results.families[:most], len(results.summary.family_shares)
    aside = "uniform → weighted" + (f", {len(shown)} of {count:,}" if len(shown) < count else "")
    return [heading("Families", width, aside), *_shifts(shown, width)]


def _distribution(results: Results, width: int, height: int) -> list[Text]:
    chart = histogram(results.bins, width, height - 1, markers=[(1.0, "▲", look.WARN)])
    return [heading("Items by weight", width, f"▲ uniform; largest {results.summary.largest:.2f}"), *chart]


def _leaderboard(board: Leaderboard | str, width: int, most: int) -> list[Text]:
    if isinstance(board, str):
        return [heading("Leaderboard", width), *wrap(board, width, look.DIM)]
    shown = board.order[:most]
    aside = counted(len(board.reversals), "reversal")
    aside += f", top {len(shown)} of {len(board.models)}" if len(shown) < len(board.models) else ""
    lines, digits = [heading("Leaderboard", width, aside)], len(str(len(shown)))
    both = width >= 56
    room = width - digits - (22 if both else 13)
    names = model_names(board.models, room)
    for model in shown:
        moved, style = movement(board.rank_uniform[model], board.rank_weighted[model])
        uniform = f"{score(board.uniform[model]):>6} → " if both else ""
        rank = f"{board.rank_weighted[model] or '':>{digits}} "
        weighted = f"{score(board.weighted[model]):>6}"
        lines.append(
            Text.assemble(
                rank, (f"{moved:<4} ", style), fit(names[model], room), " ", (uniform, look.DIM), weighted
            )
        )
    return lines


def draw_results(results: Results, width: int, height: int, scrolling: bool) -> list[Text]:
    """Draws what fits, the most telling first, or everything while `scrolling`."""
    if width >= SIDE_BY_SIDE:
        left = (width - 3) // 2
        right = width - 3 - left
        top = [*_headline(results, left), *_investment(results, left, brief=False), Text()]
        chart = [Text(), *_distribution(results, left, max(7, min(24, height // 2)))]
        room = MOST_FAMILIES if scrolling else max(height - len(top) - len(chart) - 1, 3)
        board = _leaderboard(results.board, right, 1000 if scrolling else height - 1)
        cautions = [
            line for notice in results.notices for line in hanging(Text("⚠ ", look.WARN), notice.text, right)
        ]
        if cautions and len(board) + len(cautions) + 2 <= height:
            board += [Text(), heading("Warnings", right), *cautions]
        return beside([[*top, *_families(results, left, room), *chart], board], [left, right])
    top = [*_headline(results, width), *_investment(results, width, brief=not scrolling)]
    if scrolling:
        sections = [top, _families(results, width, MOST_FAMILIES), _distribution(results, width, 9)]
        sections.append(_leaderboard(results.board, width, 1000))
        return [clip(line, width) for line in chain.from_iterable([*part, Text()] for part in sections)]
    families = _families(results, width, max(3, (height - 14) // 3))
    board = _leaderboard(results.board, width, max(height - len(top) - len(families) - 1, 3))
    spare = height - len(top) - len(families) - len(board)
    chart = _distribution(results, width, min(spare, 10)) if spare >= 6 else []
    return [clip(line, width) for line in (*top, *families, *chart, *board)]
