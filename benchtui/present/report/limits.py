"""The end of the report: its limits, what was imputed, whose data it is, and the policy."""

from collections.abc import Iterator

from benchtui.audit.derived import AuditContext
from benchtui.audit.fingerprint import fingerprint
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.warnings import all_warnings
from benchtui.audit.weights.imputed import absent, imputation_r2
from benchtui.audit.weights.weights import weight_summary, weights
from benchtui.policy.file import to_toml
from benchtui.present.document import (
    Block,
    Bullets,
    Fold,
    Paragraph,
    Table,
    Verbatim,
    column,
)
from benchtui.present.ranks.summary import ranks_warnings
from benchtui.text import counted, listed, percent
from benchtui.version import __version__

MOST_POLICY_LINES = 500
METHOD_CREDIT = (
    "The welfare, improvability and variance method is from Haupt, Hartenstein, Reuel, Kochenderfer and "
    "Koyejo (arXiv 2605.30916). The weights in practice and the analysis of ranks are benchtui's own."
)


def limit_folds(audit: AuditContext) -> list[Block]:
    parts = (
        ("limits", "Limits", _limits, "what these numbers do not show"),
        ("imputed", "What was imputed", _imputed, "values that were guessed, not measured"),
        ("credits", "Data credits", _credits, "whose data and method this is"),
        ("policy", "Policy and fingerprint", _provenance, "how to get the same numbers"),
    )
    folds = (Fold(anchor, title, list(blocks(audit)), gist) for anchor, title, blocks, gist in parts)
    return [fold for fold in folds if fold.blocks]


def _imputed(audit: AuditContext) -> Iterator[Block]:
    result, summary = weights(audit), weight_summary(audit)
    if audit.dataset.scores is not None and audit.policy.composite.missing == "baseline":
        board = leaderboard(audit)
        filled = int((board.items - board.items_scored)[board.rank_weighted > 0].sum())
        yield Paragraph(f"Missing model results that were scored at the baseline: {filled:,}.")
    if summary is None or not result.uses:
        return
    lead = (
        f"The rule {result.rule} weighs {counted(summary.items, 'item')}, as evenly as "
        f"{summary.effective_items:,.1f} equal ones would."
    )
    gaps = {name: int((~result.measured[name][result.rows]).sum()) for name in result.uses}
    if not any(gaps.values()):
        yield Paragraph(f"{lead} Nothing was imputed: every value that it uses was measured.")
    else:
        yield Paragraph(
            f"{lead} Where an item lacks a value that the rule uses, it gets its task's mean, drawn towards "
            "its family's. Such a value is a guess. Leave-one-out R squared says how good: 1 is perfect, and "
            "0 is no better than one mean for all."
        )
        fits = imputation_r2(audit)

        def fit(name: str) -> str:
            return ", ".join(f"{r2:.2f} ({quantity})" for quantity, r2 in fits.items() if name in quantity)

        columns = [
            column("primitive", "name"),
            column("measured", "name", lambda name: f"{summary.items - gaps[name]:,}"),
            column("imputed", "name", lambda name: f"{gaps[name]:,}"),
            column("weight on measured items", "name", lambda name: percent(summary.measured_share[name])),
            column("leave-one-out R squared", "name", fit, words=True),
        ]
        yield Table("imputed", "", columns, [{"name": name} for name in gaps])
    if lacking := absent(audit):
        yield Paragraph(f"No item has a usable value of {listed(lacking)}.")


def _limits(audit: AuditContext) -> Iterator[Block]:
    scored = audit.dataset.scores is not None
    general = [
        notice.text for notice in (ranks_warnings(audit, ["correlations"]) if scored else all_warnings(audit))
    ]
    if scored:
        general.append(
            "Intervals show how much the result depends on the items drawn. They hold the weights fixed, and "
            "say nothing of prompts, contamination, or whether these items measure what is claimed."
        )
    if weights(audit).uses:
        general.append(
            "Weights follow a model of how labs respond to a benchmark. They are not measurements."
        )
    general += audit.dataset.about.caveats.values()
    if audit.policy.composite.not_covered:
        general.append(f"Not covered: {audit.policy.composite.not_covered}")
    if general:
        yield Bullets(list(dict.fromkeys(general)))


def _credits(audit: AuditContext) -> Iterator[Block]:
    from benchtui.analysis.activities import CREDIT

    dataset = audit.dataset
    credits = list(dataset.about.credits)
    if dataset.rankings is not None:
        kinds = {"model": "model-labelled", "human": "labelled by people", None: "of unstated origin"}
        raters = dataset.rankings.select("rater", "labelled_by").unique().sort("labelled_by", "rater")
        for (kind,), group in raters.group_by("labelled_by", maintain_order=True):
            credits.append(f"Activity rankings by {listed(group['rater'].to_list(), 8)} are {kinds[kind]}.")
        if not dataset.activities:
            credits.append(CREDIT)
    yield Bullets(list(dict.fromkeys([*credits, METHOD_CREDIT])))
    yield Paragraph("A source that states no credit of its own is not listed.", tone="note")


def _provenance(audit: AuditContext) -> Iterator[Block]:
    if selected := audit.dataset.selected:
        conditions = ", ".join(f"{column} = {value}" for column, value in selected.items())
        yield Paragraph(f"The sources were narrowed to {conditions}.")
    yield Paragraph(
        f"The fingerprint {fingerprint(audit)} stands for the data's content, the decisions in force "
        f"and the policy below. In benchtui {__version__}, the same fingerprint gives the same numbers. "
        "Flags change only what is said about the review."
    )
    lines = to_toml(audit.policy).splitlines()
    if len(lines) > MOST_POLICY_LINES:
        cut = f"# Cut short: `benchtui audit --format json` holds all {len(lines):,} lines."
        lines = [*lines[:MOST_POLICY_LINES], cut]
    yield Verbatim("\n".join(lines))
