"""What the report says, chapter by chapter, apart from the leaderboard."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.fingerprint import fingerprint
from benchtui.audit.groups import has_data
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.sweep import also_excluding
from benchtui.audit.revised import corrections
from benchtui.audit.scope import excluded
from benchtui.audit.warnings import all_warnings
from benchtui.audit.weights.imputed import absent, imputation_r2
from benchtui.audit.weights.weights import weight_summary, weights
from benchtui.policy.file import to_toml
from benchtui.present.document import (
    Block,
    Bullets,
    Chapter,
    Document,
    Heading,
    Paragraph,
    Table,
    Verbatim,
    column,
)
from benchtui.present.findings.finding import Finding
from benchtui.present.findings.summary import finding_blocks, findings, glance_blocks
from benchtui.present.ranks.report_chapters import MOST_ROWS, ranking_chapters
from benchtui.present.ranks.run_sections import ungraded_sentence
from benchtui.present.ranks.sections import section, supported
from benchtui.present.ranks.sentences import exclusion_sentence, key_sentence, unranked_clause, verdict
from benchtui.present.ranks.summary import ranks_warnings
from benchtui.store.marks import FLAGGED
from benchtui.text import counted, excerpt, listed, percent
from benchtui.version import __version__

MOST_FLAGGED = 2_000
MOST_POLICY_LINES = 500
EXCERPT = 200
METHOD_CREDIT = (
    "The welfare, improvability and variance method is from Haupt, Hartenstein, Reuel, Kochenderfer and "
    "Koyejo (arXiv 2605.30916). The weights in practice and the analysis of ranks are benchtui's own."
)


def build_report(audit: AuditContext, marks: pl.DataFrame | None = None) -> Document:
    about, scored = audit.dataset.about, audit.dataset.scores is not None
    flagged = pl.DataFrame() if marks is None else marks.drop_nulls("row").filter(flag=FLAGGED).sort("row")
    found = findings(audit)
    chapters = [
        Chapter("summary", "Summary", list(_summary(audit, found, flagged.height))),
        Chapter("findings", "Findings", _in_full(found, warnings=False)),
        *(ranking_chapters(audit) if scored else []),
        Chapter("flagged", "Flagged items", [*_flagged(audit, flagged), *_in_review(marks)]),
        Chapter("imputed", "What was imputed", list(_imputed(audit))),
        Chapter("limits", "Limits", list(_limits(audit, found))),
        Chapter("credits", "Data credits", list(_credits(audit))),
        Chapter("policy", "Policy and fingerprint", list(_provenance(audit))),
    ]
    audited = int(has_data(audit).sum()) or audit.dataset.items.height
    subtitle = f"{counted(audited, 'item')} · fingerprint {fingerprint(audit)}"
    return Document(
        f"Audit of {about.name}", subtitle, about.simulated, [each for each in chapters if each.blocks]
    )


def _summary(audit: AuditContext, found: Sequence[Finding], flagged: int) -> Iterator[Block]:
    composite, scored = audit.policy.composite, audit.dataset.scores is not None
    for label, text in (("Claim", composite.claim), ("Not covered", composite.not_covered)):
        if text:
            yield Paragraph(text, label)
    yield from glance_blocks(found)
    if any(finding.glance.pane for finding in found):
        yield Paragraph("The next steps name panes of the benchtui workbench.", tone="note")
    points = ["The sources hold no model scores, so there is no leaderboard."]
    if scored:
        points = [verdict(audit), exclusion_sentence(audit), key_sentence(audit), ungraded_sentence(audit)]
        points += [
            section(audit, name, 1).lead for name in ("reversals", "stability") if name in supported(audit)
        ]
    left_out = int(excluded(audit).sum())
    yield Bullets(
        [
            *filter(None, points),
            f"Items flagged: {flagged:,}. Corrected: {len(corrections(audit)):,}. Excluded: {left_out:,}.",
        ]
    )
    notices = ranks_warnings(audit) if scored else all_warnings(audit)
    if titles := dict.fromkeys(notice.title for notice in notices):
        yield Paragraph(f"Read these under Limits: {'; '.join(titles)}.", "Warnings", "warning")


def _in_full(found: Sequence[Finding], warnings: bool) -> list[Block]:
    shown = (finding for finding in found if not finding.missing and finding.warning == warnings)
    return [block for finding in shown for block in finding_blocks(finding, MOST_ROWS)]


def _flagged(audit: AuditContext, flagged: pl.DataFrame) -> Iterator[Block]:
    if flagged.is_empty():
        yield Paragraph("No item is flagged.")
        return
    left_out = excluded(audit)[flagged["row"].to_numpy()]
    lead = f"{counted(flagged.height, 'flagged item')}, {left_out.sum():,} of them excluded."
    if audit.dataset.scores is not None and not left_out.all():
        other = also_excluding(audit, flagged.select("task", "item").iter_rows())
        if other.skipped:
            lead += f" Excluding them all gives no other leaderboard: {other.skipped}."
        else:
            flips = counted(len(other.flips), "pair")
            lead += f" Excluding them all would flip {flips}, and the top would be {listed(other.winners)}."
            lead = f"{lead} {unranked_clause(other.unranked)}".strip()
    yield Paragraph(lead)
    shown = flagged.with_columns(excluded=pl.Series(np.where(left_out, "yes", "no").tolist()))
    names = [name for name in ("task", "item", "fault", "reason", "note", "excluded") if shown[name].count()]
    columns = [column(name, name) for name in names]
    if "text" in audit.dataset.items:
        shown = shown.with_columns(audit.dataset.items["text"].gather(shown["row"]))
        columns.append(column("text", "text", lambda text: excerpt(text, EXCERPT), words=True))
    yield Table("flagged", "", columns, shown, most=MOST_FLAGGED, rest_in="benchtui items --flagged")


def _in_review(marks: pl.DataFrame | None) -> Iterator[Block]:
    if marks is not None and (doubtful := marks["review"].count()):
        text = f"Left out until they are reviewed, as their items have changed: {counted(doubtful, 'mark')}."
        yield Paragraph(text, "Warning", "warning")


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


def _limits(audit: AuditContext, found: Sequence[Finding]) -> Iterator[Block]:
    scored, general = audit.dataset.scores is not None, []
    yield from _in_full(found, warnings=True)
    if scored:
        said = {notice.code for notice in all_warnings(audit)}
        general = [
            notice.text for notice in ranks_warnings(audit, ["correlations"]) if notice.code not in said
        ]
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
        yield Heading("What else to bear in mind")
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
        f"The fingerprint {fingerprint(audit)} stands for the data's content, the policy below and its seed. "
        f"In benchtui {__version__}, the same fingerprint gives the same numbers. Flags are saved apart, and "
        "change only what is said about flagged items."
    )
    lines = to_toml(audit.policy).splitlines()
    if len(lines) > MOST_POLICY_LINES:
        cut = f"# Cut short: `benchtui audit --format json` holds all {len(lines):,} lines."
        lines = [*lines[:MOST_POLICY_LINES], cut]
    yield Verbatim("\n".join(lines), "The policy, as TOML")
