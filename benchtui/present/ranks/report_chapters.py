"""The report's chapters on the leaderboard."""

from collections.abc import Iterator
from dataclasses import replace

from benchtui.audit.derived import AuditContext
from benchtui.audit.measures.welfare import has_own_welfare
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.tables import table
from benchtui.audit.weights.weights import weights
from benchtui.present.document import Block, Chapter, Chart, Heading, Paragraph, Range, Ranges, Slopes, Table
from benchtui.present.ranks.sections import section
from benchtui.text import listed

MOST_ROWS = 600
CHARTED_MODELS = 25
_RULES = {
    "uniform": "every item counts the same",
    "macro": "every task counts the same, however many items it has",
    "optimal-shared": "an item counts more if the investment that best serves welfare improves it, "
    "and if it is not noisy",
}
_PRIMITIVES = {"welfare": "stands for wanted work", "cost": "is cheap to improve on", "sigma": "is not noisy"}


def ranking_chapters(audit: AuditContext) -> list[Chapter]:
    def chapter(anchor: str, title: str, first: str, chart: Chart | None, *rest: str) -> Chapter:
        blocks = list(_section(audit, section(audit, first), chart))
        for name in rest:
            if (part := section(audit, name)).frame.height or name == "capabilities":
                blocks += [Heading(part.title), *_section(audit, part)]
        return Chapter(anchor, title, blocks)

    about_components = ("correlations", "omissions", "capabilities", "pareto")
    return [
        chapter("leaderboard", "Leaderboard", "models", _scores(audit), "frequencies", "tests"),
        chapter("reversals", "Reversals", "reversals", _slopes(audit), "drivers"),
        chapter("gates", "Gates", "gates", None),
        chapter("sensitivity", "Sensitivity", "stability", _ranks_seen(audit), "sweep", "flips"),
        chapter("components", "Components", "components", None, *about_components),
    ]


def _section(audit: AuditContext, part: Table, chart: Chart | None = None) -> Iterator[Block]:
    yield Paragraph(part.lead)
    if part.key == "models":
        yield Paragraph(_rule_in_words(audit), tone="note")
    if chart:
        yield chart
    most = None if part.key in ("models", "gates") else MOST_ROWS
    yield replace(part, title="", lead="", most=most, rest_in=f"benchtui ranks --show {part.key}")


def _rule_in_words(audit: AuditContext) -> str:
    """What the rule rewards, naming only the primitives that shape these weights."""
    result = weights(audit)
    own = {"welfare": "has high welfare in the source's own column"} if has_own_welfare(audit) else {}
    traits = listed([(_PRIMITIVES | own)[name] for name in result.uses])
    meaning = _RULES.get(result.rule, f"an item counts more if it {traits}")
    return f"Under the rule {result.rule}, {meaning}."


def _top(title: str, ranked: int) -> str:
    return f"{title}, for the top {CHARTED_MODELS} of {ranked:,} models" if ranked > CHARTED_MODELS else title


def _scores(audit: AuditContext) -> Chart | None:
    ranked = table(audit, "models").drop_nulls("weighted")
    alike = audit.policy.composite.aggregate != "win-rate"  # a win rate and a mean do not share an axis
    columns = ranked.select("model", "weighted", "weighted_lo", "weighted_hi", "uniform")
    rows = [
        Range(model, score, None if low is None else (low, high), uniform if alike else None)
        for model, score, low, high, uniform in columns.head(CHARTED_MODELS).iter_rows()
    ]
    legend = "● weighted, with its 95% interval" if ranked["weighted_lo"].count() else "● weighted"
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
