"""An edition's card: what it is, how to run it, what was removed or changed and why."""

import shlex
from collections.abc import Iterator, Sequence

import polars as pl
from msgspec.structs import asdict

from benchtui.benchmark.dataset import KEY
from benchtui.edition.contents import CORRECTED, REMOVED, STILL_FLAGGED, EditionContents, SubsetFacts
from benchtui.edition.folder import CHANGES
from benchtui.edition.harness_files import HarnessRun
from benchtui.policy.rules import RULES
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
from benchtui.sources.kinds.keyed_table import ALL
from benchtui.text import counted, listed, percent, score

CARD = "README.md"
MOST_ROWS = 200


def card(edition: EditionContents, folder: str, runs: Sequence[HarnessRun]) -> Document:
    manifest, subset = edition.manifest, edition.manifest.scoring.subset
    chapters: dict[str, list[Block]] = {
        "Summary": list(_summary(edition)),
        "How close the estimate is": list(accuracy(subset)) if subset else [],
        "What was removed or changed": list(_changes(edition.changes)),
        "Running it": list(_running(edition, folder, runs)),
        "How it is scored": list(_scoring(edition)),
        "Reference models": [_reference_models(edition)],
        "Credits": [Bullets(manifest.credits)] if manifest.credits else [],
    }
    return Document(
        f"An edition of {manifest.name}",
        f"Fingerprint {manifest.fingerprint}. Frozen by benchtui {manifest.version} from the audit "
        f"{manifest.audit}.",
        manifest.simulated,
        [Chapter("", title, blocks) for title, blocks in chapters.items() if blocks],
    )


def _reference_models(edition: EditionContents) -> Table:
    columns = [column("rank", "rank", "d"), column("model", "model"), column("score", "score", score)]
    records = [asdict(each) for each in edition.manifest.scoring.reference_models]
    return Table("models", "", columns, records, lead="Their scores on the full edition.")


def headline(edition: EditionContents) -> str:
    """Say what an edition holds, in a sentence or two."""
    scoring, items, changes = edition.manifest.scoring, edition.items, edition.changes["change"]
    chosen = f", chosen to estimate the score on all {scoring.subset.of_items:,}" if scoring.subset else ""
    return (
        f"{counted(items.height, 'item')} of {counted(items['task'].n_unique(), 'task')}{chosen}, with "
        f"{counted(len(scoring.reference_models), 'reference model')}. The audit removed "
        f"{counted(int((changes == REMOVED).sum()), 'item')} and corrected "
        f"{counted(int((changes == CORRECTED).sum()), 'key')}."
    )


def _summary(edition: EditionContents) -> Iterator[Block]:
    manifest = edition.manifest
    text = "It includes the items' text." if "text" in edition.items else "It holds no item text."
    yield Paragraph(f"{headline(edition)} {text}")
    for label, claim in (("Claim", manifest.claim), ("Not covered", manifest.not_covered)):
        if claim:
            yield Paragraph(claim, label)
    yield from (Paragraph(notice.text, "Warning", "warning") for notice in manifest.warnings)


def _running(edition: EditionContents, folder: str, runs: Sequence[HarnessRun]) -> Iterator[Block]:
    yield Paragraph(
        "Run these from the folder that holds this one, with your model in place of MODEL. Task names and "
        "ids are those of the audited results, so use the harness that gave them."
    )
    if (edition.items["task"] == ALL).all():
        yield Paragraph(
            f'The results named no task. Put its name in place of "{ALL}", also in the lists of ids.'
        )
    for run in runs:
        yield Heading(run.harness)
        if run.commands:
            yield Verbatim("\n".join(run.commands))
        yield from (Paragraph(remark) for remark in run.remarks)
    yield Heading("Scoring")
    yield Verbatim(f"benchtui score {shlex.quote(folder)} logs")
    yield Paragraph(
        "Use this score, and not the harness's own, which knows neither the weights nor the corrected keys. "
        "A table with the columns task, item, model, score and response will do in place of logs."
    )


def accuracy(subset: SubsetFacts) -> Iterator[Block]:
    """State a small edition's error on held-out models, beside that of random items."""
    if not subset.tests:
        yield Paragraph(
            "The error was not measured, since there are too few reference models to hold some out."
        )
        return
    columns = [
        column("held out", "test"),
        column("models", "models", ","),
        column("error", "error", score),
        column("random's error", "random_error", score),
        column("tau", "tau", ".2f"),
        column("random's tau", "random_tau", ".2f"),
        column("covered", "coverage", percent),
    ]
    lead = "Subsets of this size were drawn again without some models, to estimate those models' scores."
    note = (
        "Error is the mean absolute error of the score, and tau is Kendall's rank correlation with the full "
        "order. Random's are those of as many random items. Covered is how often the 95% interval held the "
        "full score."
    )
    records = [asdict(test) for test in subset.tests]
    yield Table("held_out", "", columns, records, note, lead=lead)


def _changes(changes: pl.DataFrame) -> Iterator[Block]:
    if changes.is_empty():
        yield Paragraph("No scored item was removed, and no key was corrected.")
    titles = {"why": "", "fault": "kind of fault", "reason": "reviewer's reason", "marked_by": "reviewer"}
    for kind in (STILL_FLAGGED, CORRECTED, REMOVED):
        if (rows := changes.filter(change=kind)).height:
            columns = [
                column(titles.get(name) or name, name) for name in (*KEY, *titles) if rows[name].count()
            ]
            yield Heading(f"{kind.capitalize()} ({rows.height:,})")
            if rows.height > MOST_ROWS:
                causes = rows.group_by("why", "fault").len().sort("len", "why", "fault", descending=True)
                tally = [column("items", "len", ","), column("why", "why"), column(titles["fault"], "fault")]
                yield Table("causes", "", tally, causes)
            yield Table(kind, "", columns, rows, most=MOST_ROWS, rest_in=CHANGES)


def _scoring(edition: EditionContents) -> Iterator[Block]:
    manifest, scoring = edition.manifest, edition.manifest.scoring
    yield Paragraph(
        f"The weights are fixed. They came from the rule {manifest.rule}: {RULES[manifest.rule].meaning}."
    )
    yield Paragraph(
        "Each component's weighted mean is scaled so that its baseline is 0 and its reference is 1. "
        f'The aggregate is "{scoring.aggregate}", and the clamp is "{scoring.clamp}".'
    )
    anchors = pl.DataFrame(
        [(each.name, each.baseline, each.reference) for each in scoring.components],
        ["component", "baseline", "reference"],
        orient="row",
    )
    share = pl.col("weight").sum() / edition.items["weight"].sum()
    sizes = edition.items.group_by("component", maintain_order=True).agg(items=pl.len(), share=share)
    columns = [
        column("component", "component"),
        column("items", "items", ","),
        column("share of the weight", "share", percent),
        *(column(name, name, ".4g") for name in ("baseline", "reference")),
    ]
    yield Table("components", "", columns, sizes.join(anchors, on="component", maintain_order="left"))
    if scoring.gates:
        yield Bullets(
            [f"{each.name}: {each.gate.rule}" for each in scoring.gates], "Gates, outside the score:"
        )
    if manifest.protocols:
        facts = "; ".join(f"{name} {listed(values)}" for name, values in manifest.protocols.items())
        yield Paragraph(f"The reference models were run with {facts}.")
