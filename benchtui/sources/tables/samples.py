"""Several samples of each item: their mean or pass rate is the score, and their spread the noise."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import comb

import polars as pl

from benchtui.benchmark.dataset import KEY, SAMPLE, Panel
from benchtui.benchmark.runs import FIELDS
from benchtui.errors import InputError
from benchtui.sources import columns
from benchtui.sources.formats import cells
from benchtui.sources.formats.raw_table import LINE, RawTable, quoted
from benchtui.sources.read_options import PassRule
from benchtui.sources.tables import duplicates, scores
from benchtui.sources.tables.keyed_table import KeyedTable, Roles, coded, key_hash, label_type

_LOOKED_AT = 200_000  # rows


def key_columns(roles: Roles) -> list[str]:
    return list(dict.fromkeys(roles[role] for role in ("model", *KEY) if role in roles))


def repeats_most_keys(table: RawTable, roles: Roles) -> bool:
    """Whether most of a model's items come more than once, as a slip of copying would not make them."""
    for rows in (2_000, _LOOKED_AT) if table.lazy else (table.height,):
        keys = table.collect(table.frame.head(rows).select(key_hash(key_columns(roles)))).to_series()
        if keys.n_unique() < len(keys):
            counts = keys.unique_counts()
            return 2 * (counts > 1).sum() > max(len(counts), 2)
    return False


def are_unnumbered_samples(table: RawTable, roles: Roles) -> bool:
    """Whether repeated rows differ in their results, and in nothing that names a condition."""
    key = key_columns(roles)
    rows = table.collect(table.frame.head(_LOOKED_AT))
    rows = rows.filter(pl.struct(key).is_duplicated())
    others = [name for name in table.columns if name not in (*key, roles["score"], *table.stored)]
    for name in (name for name in others if not table.schema[name].is_nested()):
        is_question = name == roles.get("text") or columns.squash(name) in columns.QUESTIONS
        if (
            _varies(rows, key, name)
            if is_question
            else duplicates.is_condition(rows, key, name, roles["score"])
        ):
            return False
    if _varies(rows, key, roles["score"]):
        return True
    said = table.with_frame(rows.sort(key).head(200)).restored().frame.collect()
    return "response" in roles and _varies(said, key, roles["response"])


def _varies(rows: pl.DataFrame, key: Sequence[str], column: str) -> bool:
    return bool((rows.group_by(key).agg(__kinds__=pl.col(column).n_unique())["__kinds__"] > 1).any())


def read_samples(table: RawTable, roles: Roles) -> KeyedTable:
    if "seed" in roles:
        number, labels = cells.label(table, roles["seed"]), cells.distinct(table, roles["seed"], "sample")
    else:
        table = table.held()
        counted_off = table.select(pl.int_range(pl.len()).over(key_columns(roles))).to_series()
        number, labels = pl.lit(counted_off), counted_off.unique()
        table.warnings.append(
            "Most items come several times for one model, so the rows were read as samples. "
            "If they are different conditions, add a column that names them, and pick one with --select."
        )
    if columns.squash(roles.get("seed", "")) == "epoch":
        table.warnings.append(
            f"Each epoch was read as a sample. If they are epochs of training, add --map "
            f"effort={roles['seed']}."
        )
    part = scores.read_long(table, roles, seed=number)
    part.kind, part.labels["seed"] = "samples", labels
    part.summary += f", with up to {len(labels):,} samples of each"
    return part


def combine_samples(
    index: pl.DataFrame, parts: Sequence[KeyedTable], rule: PassRule | None
) -> tuple[Panel | None, list[KeyedTable]]:
    """The samples as a seed panel whose checkpoints are the models, and as one score to an item."""
    if not parts:
        return None, []
    types = {role: label_type(parts, role) for role in ("model", "seed")}
    frames = [
        part.placed().select(
            "row", LINE, *(coded(part, role, dtype) for role, dtype in types.items()), "score"
        )
        for part in parts
    ]
    frame = duplicates.stacked(frames).drop_nulls("score").collect(engine="streaming").lazy()
    frame = duplicates.settle(frame, ["row", *types], ["score"], parts, index).collect().lazy()
    score = pl.col("score")
    items = (
        frame.group_by("row", "model", maintain_order=True)
        .agg(
            pl.first(LINE, duplicates.PART),
            score.mean(),
            n=pl.len(),
            passes=(score == 1).sum(),
            fails=(score == 0).sum(),
        )
        .collect()
    )
    if rule:
        items = items.with_columns(_pass_rates(items, rule, parts, index))
    scored = []
    for at, part in enumerate(parts):
        own = items.filter(pl.col(duplicates.PART) == at).select(
            "row", LINE, pl.col("model").cast(pl.String), "score"
        )
        part.table.remarks.append(f"an item's score is {rule or 'the mean'} of its samples")
        condition = {**part.condition, "metric": str(rule)} if rule else part.condition
        labels = {"model": cells.as_text(part.labels["model"])}
        trials = _trials(part, types, frame.filter(pl.col(duplicates.PART) == at))
        combined = part.with_placed(own)
        scored.append(replace(combined, kind="scores", labels=labels, condition=condition, trials=trials))
    repeated = frame.select("row", "seed", checkpoint="model", score="score")
    return Panel(repeated, _what_varies(parts[0])) if (items["n"] > 1).any() else None, scored


def _trials(part: KeyedTable, types: Mapping[str, pl.Enum], counted: pl.LazyFrame) -> pl.LazyFrame:
    """The samples that count, with the runs' fields. They are numbered as in the table, or else from 1."""
    numbers = types["seed"].categories.cast(pl.Int32, strict=False)
    trial = pl.col("seed").to_physical().rank("dense").over("row", "model")
    if numbers.n_unique() == numbers.count() == len(numbers):
        trial = pl.col("seed").replace_strict(types["seed"].categories, numbers)
    runs = counted.select("row", LINE, pl.col("model").cast(pl.String), "score", trial=trial.cast(pl.Int32))
    if names := [name for name in FIELDS if name in part.fields]:
        fields = part.placed().select(
            "row", LINE, coded(part, "model", types["model"]).cast(pl.String), *names
        )
        runs = runs.join(fields, on=["row", LINE, "model"], maintain_order="left")
    return runs


def _what_varies(part: KeyedTable) -> str:
    column = part.roles.get("seed")
    return SAMPLE if column is None or columns.find([column], "seed", loosely=True) else column


def _pass_rates(
    items: pl.DataFrame, rule: PassRule, parts: Sequence[KeyedTable], index: pl.DataFrame
) -> pl.Series:
    """The unbiased estimates of Chen et al. (2021) for pass@k, and of Yao et al. (2024) for pass^k."""
    faults = {
        "scores other than 0 and 1. Leave out --samples to use their mean": pl.col("passes") + pl.col("fails")
        < pl.col("n"),
        f"fewer than {rule.k} samples. The most that every item has is {items['n'].min()!s}": pl.col("n")
        < rule.k,
    }
    for fault, holds in faults.items():
        if len(wrong := items.filter(holds)):
            one = wrong.row(0, named=True)
            raise InputError(
                f"--samples {rule}: in {parts[one[duplicates.PART]].table.name}, "
                f"{duplicates.item_name(index, one['row'])}, model {quoted(one['model'])} has {fault}."
            )
    pairs = items.select("n", "passes").unique()
    rates = [
        comb(passes, rule.k) / comb(n, rule.k)
        if rule.needs_all
        else 1 - comb(n - passes, rule.k) / comb(n, rule.k)
        for n, passes in pairs.rows()
    ]
    pairs = pairs.with_columns(score=pl.Series(rates, dtype=pl.Float64))
    return items.select("n", "passes").join(pairs, on=["n", "passes"], maintain_order="left")["score"]
