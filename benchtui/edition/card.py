"""An edition's card: what it is, how to run it, what was removed or changed and why."""

import json
import shlex
from collections.abc import Iterator
from pathlib import PurePath
from statistics import median

import polars as pl
from msgspec.structs import asdict

from benchtui.analysis.spot_check import Remaining
from benchtui.audit.items.remaining import SpotCheck
from benchtui.audit.ranks.advantage import BEST
from benchtui.benchmark.dataset import KEY
from benchtui.benchmark.ungraded import AS_SOURCE
from benchtui.edition.change_words import results_sentence, with_wordings
from benchtui.edition.contents import (
    CORRECTED,
    REMOVED,
    REWORDED,
    STILL_FLAGGED,
    EditionContents,
    SubsetFacts,
)
from benchtui.edition.folder import CHANGES
from benchtui.edition.harness_files import Paths, harness_runs
from benchtui.edition.shipped_tasks import shipped_items
from benchtui.policy.fields import FIELDS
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
from benchtui.present.remaining_faults import spot_check_sentence
from benchtui.text import counted, dollars, listed, percent, score

CARD = "README.md"
MOST_ROWS = 200


def card(edition: EditionContents, paths: Paths) -> Document:
    manifest, subset = edition.manifest, edition.manifest.scoring.subset
    chapters: dict[str, list[Block]] = {
        "Summary": list(_summary(edition)),
        "How close the estimate is": list(accuracy(subset)) if subset else [],
        "What was removed or changed": list(_changes(edition.changes)),
        "Running it": list(_running(edition, paths)),
        "How it is scored": list(_scoring(edition)),
        "Reference models": list(_reference_models(edition)),
        "Credits": [Bullets(manifest.credits)] if manifest.credits else [],
    }
    return Document(
        f"An edition of {manifest.name}",
        f"Fingerprint {manifest.fingerprint}. Frozen by benchtui {manifest.version} from the audit "
        f"{manifest.audit}.",
        manifest.simulated,
        [Chapter("", title, blocks) for title, blocks in chapters.items() if blocks],
    )


def _reference_models(edition: EditionContents) -> Iterator[Block]:
    if records := [asdict(each) for each in edition.manifest.scoring.reference_models]:
        columns = [column("rank", "rank", "d"), column("model", "model"), column("score", "score", score)]
        if any(each["advantage"] for each in records):
            columns.append(
                column("estimated advantage", "advantage", lambda gain: f"{gain:+.2g}" if gain else "")
            )
        if usd := edition.manifest.usd:
            columns.append(column("one pass here", "model", lambda model: dollars(usd.get(model))))
        lead = "Their scores on the items of the full edition that all of them ran."
        yield Table("models", "", columns, records, lead=lead)
    if sentence := advantage_sentence(edition):
        yield Paragraph(sentence)


def advantage_sentence(edition: EditionContents) -> str:
    gains = [each.advantage for each in edition.manifest.scoring.reference_models[:BEST]]
    if not any(gains):
        return ""
    return (
        "The reference models' own results prompted the edits. Against a later model, that moves the scores "
        f"of the best {len(gains)} by an estimated {sum(gains) / len(gains):+.2g} on average. A new model's "
        "place allows for that; its score does not."
    )


def headline(edition: EditionContents) -> str:
    """Say what an edition holds, in a few sentences."""
    scoring, items, changes = edition.manifest.scoring, edition.items, edition.changes
    chosen = f", chosen to estimate the score on all {scoring.subset.of_items:,}" if scoring.subset else ""
    models, ranked = len(scoring.reference_models), items.filter("ranked")
    references = (
        counted(models, "reference model") if models else "no reference model, as none could be ranked"
    )
    if models and ranked.height < (items["unit"] >= 0).sum():
        tasks = ranked["task"].n_unique()
        references += f", ranked on the {ranked.height:,} items that all of them have"
        references += f" ({counted(tasks, 'task')})" if tasks < items["task"].n_unique() else ""
    done = [
        f"removed {counted(changes.filter(change=REMOVED).height, 'item')}",
        f"corrected {counted(changes['new_key'].count(), 'key')}",
        *(
            [f"reworded {counted(count, 'item')}"]
            if (count := changes.filter(change=REWORDED).height)
            else []
        ),
    ]
    size = f"{counted(items.height, 'item')} of {counted(items['task'].n_unique(), 'task')}"
    return f"{size}{chosen}, with {references}. The audit {listed(done)}.{_price(edition)}"


def _price(edition: EditionContents) -> str:
    if not (usd := sorted(edition.manifest.usd.values())):
        return ""
    costs = f" One pass costs {'an estimated ' * edition.manifest.usd_estimated}{dollars(median(usd))}"
    if len(usd) == 1:
        return f"{costs} for the one model with a price."
    return f"{costs} for the median of {len(usd):,} models ({dollars(usd[0])} to {dollars(usd[-1])})."


def _summary(edition: EditionContents) -> Iterator[Block]:
    manifest = edition.manifest
    text = "It holds no item text, and no key but those that were corrected."
    if edition.data:
        text = "The folder data/ holds the corrected items."
    yield Paragraph(f"{headline(edition)} {text} The folder ids/ lists each task's ids.")
    if check := manifest.spot_check:
        said = spot_check_sentence(
            SpotCheck(check.sampled, check.found, check.unread, Remaining(*check.faults))
        )
        whole = " These are of the full edition." if manifest.scoring.subset else ""
        yield Paragraph(said + whole, "Faults that remain")
    for label, claim in (("Claim", manifest.claim), ("Not covered", manifest.not_covered)):
        if claim:
            yield Paragraph(claim, label)
    yield from (Paragraph(notice.text, "Warning", "warning") for notice in manifest.warnings)


def _running(edition: EditionContents, paths: Paths) -> Iterator[Block]:
    runs, shipped = harness_runs(edition, paths), shipped_items(edition).height
    if runs:
        which = (
            "They run the corrected items, under this edition's prompts, which may not be those that "
            "the reference models saw."
            if shipped
            else "They run the original tasks, on this edition's items."
        )
        yield Paragraph(
            f"Run these from the folder above this one, with your model in place of MODEL. {which}"
        )
    else:
        yield Paragraph(
            f"Run the items in ids/ as the audited results were run, and put the results in {paths.logs}. No "
            "command is given, since these ids are not known to be a harness's."
            + ("" if edition.data else " An edition that is frozen with its text has tasks of its own.")
        )
    if shipped and (left_out := edition.items.height - shipped):
        why = "they lack their text or a short key, have images, or need several options at once"
        yield Paragraph(f"The tasks leave out {counted(left_out, 'item')}: {why}.", "Warning", "warning")
    if not shipped and (stale := edition.items.filter(~pl.col("cosmetic")).height):
        text = f"The original tasks have the old wording of {counted(stale, 'item')}, which will not count."
        yield Paragraph(text, "Warning", "warning")
    for run in runs:
        yield Heading(run.harness)
        if run.commands:
            yield Verbatim("\n".join(run.commands))
        yield from (Paragraph(remark) for remark in run.remarks)
    if edition.data:
        yield Heading("Hugging Face datasets")
        yield Verbatim(f'datasets.load_dataset({json.dumps(f"./{PurePath(paths.edition)}")}, split="test")')
    yield Heading("Scoring")
    yield Verbatim(shlex.join(["benchtui", "score", paths.edition, paths.logs]))
    lacks = "does not know the weights" if shipped else "knows neither the weights nor the corrected keys"
    yield Paragraph(
        f"Use this score, and not the harness's own, which {lacks}. A table with the columns task, item, "
        "model, score and response will do in place of logs."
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
        yield Paragraph("No item was removed or changed.")
    elif changes["results"].count():
        yield Paragraph(f"{results_sentence(changes['results'])} Results on all other items can be reused.")
    titles = {"fault": "kind of fault", "reason": "reviewer's reason", "marked_by": "reviewer"}
    titles |= {"results": "earlier results"}
    for kind in (STILL_FLAGGED, REWORDED, CORRECTED, REMOVED):
        if (rows := with_wordings(changes.filter(change=kind))).height:
            names = (*KEY, "why", "was", "now", "results", "fault", "reason", "marked_by", "note")
            columns = [column(titles.get(n, n), n) for n in names if n in rows and rows[n].count()]
            yield Heading(f"{kind.capitalize()} ({rows.height:,})")
            if rows.height > MOST_ROWS and kind == REMOVED:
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
    if scoring.ungraded != AS_SOURCE:
        yield Paragraph(f"{FIELDS['ungraded'].choices[scoring.ungraded].capitalize()}.")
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
