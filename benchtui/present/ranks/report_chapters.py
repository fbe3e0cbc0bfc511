"""The report's chapters on the leaderboard."""

from dataclasses import replace

from benchtui.audit.derived import AuditContext
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.tables import table
from benchtui.present.document import Block, Chapter, Chart, Heading, Paragraph, Range, Ranges, Slopes
from benchtui.present.ranks.sections import section, supported
from benchtui.present.ranks.sentences import score_title

MOST_ROWS = 600
CHARTED_MODELS = 25
#: Each chapter's anchor, title and tables.
_CHAPTERS = (
    ("leaderboard", "Leaderboard", ("models", "rules", "frequencies", "tests")),
    ("reversals", "Reversals", ("reversals", "drivers", "exclusion_reversals", "key_reversals")),
    ("gates", "Gates", ("gates",)),
    ("sensitivity", "Sensitivity", ("stability", "sweep", "flips")),
    ("components", "Components", ("components", "correlations", "omissions", "capabilities", "pareto")),
)
_SAID_WHEN_EMPTY = ("exclusion_reversals", "key_reversals")


def ranking_chapters(audit: AuditContext) -> list[Chapter]:
    """Gives a chapter for each kind of evidence that the data supports."""
    filled, chapters = {*supported(audit), "gates"}, []
    for anchor, title, names in _CHAPTERS:
        blocks: list[Block] = []
        for name in (name for name in names if name in filled):
            part = section(audit, name, MOST_ROWS)
            if name != names[0] and not part.frame.height and name not in _SAID_WHEN_EMPTY:
                continue
            chart = _CHARTS[name](audit) if name in _CHARTS else None
            blocks += [] if name == names[0] else [Heading(part.title)]
            blocks += [Paragraph(part.lead), chart] if chart else [Paragraph(part.lead)]
            most = None if name in ("models", "gates") else MOST_ROWS
            blocks.append(
                replace(part, title="", lead="", most=most, rest_in=f"benchtui ranks --show {name}")
            )
        if blocks:
            chapters.append(Chapter(anchor, title, blocks))
    return chapters


def _top(title: str, ranked: int) -> str:
    return f"{title}, for the top {CHARTED_MODELS} of {ranked:,} models" if ranked > CHARTED_MODELS else title


def _scores(audit: AuditContext) -> Chart | None:
    ranked = table(audit, "models").drop_nulls("weighted")
    board = leaderboard(audit)
    # A win rate and a mean do not share an axis.
    alike = audit.policy.composite.aggregate != "win-rate" and not board.is_plain_mean
    columns = ranked.select("model", "weighted", "weighted_lo", "weighted_hi", "uniform")
    rows = [
        Range(model, score, None if low is None else (low, high), uniform if alike else None)
        for model, score, low, high, uniform in columns.head(CHARTED_MODELS).iter_rows()
    ]
    legend = f"● {score_title(board)}"
    if ranked["weighted_lo"].count():
        legend += ", with its 95% interval"
    if alike:
        legend += "   ○ uniform"
    return Ranges(_top("Score", ranked.height), rows, legend) if rows else None


def _slopes(audit: AuditContext) -> Chart | None:
    ranked = table(audit, "models").drop_nulls("weighted")
    rows = ranked.select("model", "rank_uniform", "rank_weighted").head(CHARTED_MODELS).rows()
    return (
        Slopes(_top("Rank, from uniform to weighted", ranked.height), rows)
        if len(leaderboard(audit).reversals)
        else None
    )


def _ranks_seen(audit: AuditContext) -> Chart | None:
    ranked = section(audit, "stability").frame.drop_nulls("rank")
    columns = ranked.select("model", "rank", "best", "worst").head(CHARTED_MODELS)
    rows = [Range(model, rank, (best, worst)) for model, rank, best, worst in columns.iter_rows()]
    legend = "● as stated, with the best and worst rank under any setting tried"
    return Ranges(_top("Rank", ranked.height), rows, legend, whole=True) if rows else None


_CHARTS = {"models": _scores, "reversals": _slopes, "stability": _ranks_seen}
