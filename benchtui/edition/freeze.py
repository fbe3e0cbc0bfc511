"""From an audit to the contents of an edition."""

import json
from hashlib import sha256

import msgspec
import numpy as np
import polars as pl

from benchtui.audit.arrays import rows_of
from benchtui.audit.derived import AuditContext
from benchtui.audit.fingerprint import DIGITS, fingerprint, policy_data
from benchtui.audit.ranks.gates import gate_rows
from benchtui.audit.ranks.leaderboard import Leaderboard, leaderboard
from benchtui.audit.ranks.uncertainty import units_of
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import HARNESS_TASK, KEY, TEXT_COLUMNS, Rows
from benchtui.benchmark.identity import content_hashes
from benchtui.edition.changes import changes_made, mark_notices
from benchtui.edition.contents import (
    EditionContents,
    EditionManifest,
    FrozenComponent,
    FrozenGate,
    ReferenceModel,
    Scoring,
    SubsetFacts,
)
from benchtui.edition.shrink import shrink
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.present.ranks.summary import with_core_warnings
from benchtui.text import encodable
from benchtui.version import __version__


def freeze(
    audit: AuditContext, marks: pl.DataFrame | None = None, size: int | None = None, text: bool = False
) -> EditionContents:
    """Freeze the ranked items, or `size` of them. `marks` are the store's, and explain the changes."""
    board, dataset, composite = _board_to_freeze(audit), audit.dataset, audit.policy.composite
    if text and "text" not in dataset.items:
        raise InputError(
            "The sources have no item text to include. Add a table of items, or leave the text out."
        )
    items = _full_items(audit, board)
    changes = changes_made(audit, items, marks)
    notices = mark_notices(items, changes, marks)
    gates = [
        FrozenGate(name, gate, int(items["gates"].list.contains(name).sum()))
        for name, gate in sorted(composite.gates.items())
    ]
    subset = None
    if size is not None:
        items, subset, said = shrink(audit, items, size)
        notices += said
    source = dataset.items[items["row"]]
    key_in_force = (
        items["corrected_key"].fill_null(source["answer"]) if "answer" in source else items["corrected_key"]
    )
    source = source.with_columns(answer=key_in_force)
    items = items.drop("row").hstack(content_hashes(source))
    if items["question_hash"].has_nulls():
        notices.append(_NO_TEXT)
    scoring = _scoring(audit, board, gates, subset)
    manifest = EditionManifest(
        fingerprint=_fingerprint(scoring, items),
        name=encodable(dataset.about.name),
        version=__version__,
        simulated=dataset.about.simulated,
        audit=fingerprint(audit),
        rule=weights(audit).rule,
        claim=composite.claim,
        not_covered=composite.not_covered,
        protocols=_protocols(board),
        warnings=[*notices, *with_core_warnings(audit, board.notices)],
        credits=list(dataset.about.credits),
        scoring=scoring,
        policy=json.loads(json.dumps(policy_data(audit))),
    )
    if HARNESS_TASK in source and source.schema[HARNESS_TASK] == pl.String:
        items = items.with_columns(source[HARNESS_TASK])
    return EditionContents(manifest, items.hstack(_text(source)) if text else items, changes)


_NO_TEXT = Notice(
    "no-content",
    "items are known by id alone",
    "The audit has no text for some items, so the edition cannot tell if they are later edited or "
    "renumbered. Freeze with the item text open to store its hashes.",
)


def _board_to_freeze(audit: AuditContext) -> Leaderboard:
    """Give the leaderboard that an edition would hold, or say why there can be none."""
    board = leaderboard(audit)
    if not board.pipeline.layout.scores.per_item:
        raise InputError(
            "An edition is made of items, and these scores are one per benchmark. Open per-item scores."
        )
    if not board.rank_weighted.any():
        raise InputError(
            "No model is ranked, so the edition would have no reference models. `benchtui ranks` says why."
        )
    return board


def _full_items(audit: AuditContext, board: Leaderboard) -> pl.DataFrame:
    """List the ranked items and those that a gate uses, with each one's `row` in the dataset."""
    pipeline, layout, dataset = board.pipeline, board.pipeline.layout, audit.dataset
    units = np.full(len(layout.rows), -1, np.int64)
    units[pipeline.used] = units_of(audit, layout.rows[pipeline.used])
    slices = [
        pl.when(pl.Series(gate_rows(audit, name)[layout.rows])).then(pl.lit(name))
        for name in sorted(audit.policy.composite.gates)
    ]
    items = dataset.items.select(KEY)[layout.rows].with_columns(
        row=layout.rows,
        component=pl.Series(layout.components)[layout.component_of],
        weight=pipeline.weights * board.items,
        unit=units,
        gates=pl.concat_list(slices).list.drop_nulls() if slices else pl.lit([], pl.List(pl.String)),
        corrected_key=_corrected_keys(audit, layout.rows),
    )
    return items.filter((pl.col("unit") >= 0) | (pl.col("gates").list.len() > 0))


def _corrected_keys(audit: AuditContext, rows: Rows) -> pl.Series:
    """Give each row's key in the policy, if the item has that option and the sources have another key."""
    items, keys = audit.dataset.items, audit.policy.keys
    corrected = np.full(items.height + 1, np.nan)  # the last takes the ids that the data lacks
    corrected[rows_of(audit.dataset, keys)] = [key for in_task in keys.values() for key in in_task.values()]
    key = pl.lit(pl.Series(corrected[:-1], nan_to_null=True).cast(pl.Int32))
    idle = [
        *([key == pl.col("answer")] if "answer" in items else []),
        *([key >= pl.col("choices").list.len()] if "choices" in items else []),
    ]
    return items.select(pl.when(pl.any_horizontal(False, *idle)).then(None).otherwise(key)).to_series()[rows]


def _text(source: pl.DataFrame) -> pl.DataFrame:
    text = source.select(name for name in TEXT_COLUMNS if name in source)
    if "choices" in text and "answer_text" in text:  # which must follow a corrected key
        chosen = pl.col("choices").list.get("answer", null_on_oob=True)
        return text.with_columns(answer_text=pl.coalesce(chosen, "answer_text"))
    return text


def _scoring(
    audit: AuditContext, board: Leaderboard, gates: list[FrozenGate], subset: SubsetFacts | None
) -> Scoring:
    policy, pipeline, recipe = audit.policy, board.pipeline, board.pipeline.recipe
    ranked = [model for model in board.order.tolist() if board.rank_weighted[model]]
    values = recipe.normalised(recipe.observed(pipeline.weighted))[:, ranked]
    components = [
        FrozenComponent(
            name,
            float(recipe.baseline[at]),
            float(recipe.reference[at]),
            None if recipe.stated is None else float(recipe.stated[at]),
            pl.Series(values[at], nan_to_null=True).to_list() if recipe.aggregate == "win-rate" else [],
        )
        for at, name in enumerate(pipeline.layout.components)
    ]
    scores = pipeline.layout.scores.values
    return Scoring(
        aggregate=recipe.aggregate,
        clamp=recipe.clamp,
        missing=policy.composite.missing,
        components=components,
        gates=gates,
        reference_models=[
            ReferenceModel(board.models[at], float(board.weighted[at]), int(board.rank_weighted[at]))
            for at in ranked
        ],
        score_range=(float(np.nanmin(scores)), float(np.nanmax(scores))),
        resample=policy.resample,
        replicates=policy.replicates,
        seed=policy.seed,
        subset=subset,
    )


def _protocols(board: Leaderboard) -> dict[str, list[str]]:
    """Gather what is known of how the models were scored. A source is often just a file's name."""
    facts = [fact for own in board.pipeline.layout.scores.protocols.values() for fact in own.items()]
    names = sorted({name for name, _ in facts} - {"source"})
    return {name: sorted({value for other, value in facts if other == name}) for name in names}


def _fingerprint(scoring: Scoring, items: pl.DataFrame) -> str:
    return sha256(msgspec.json.encode([scoring, items.to_dict(as_series=False)])).hexdigest()[:DIGITS]
