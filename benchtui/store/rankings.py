"""Analysts' own rankings of an item's work activities."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec
import polars as pl

from benchtui.analysis.activities import ACTIVITY_IDS
from benchtui.analysis.welfare import FRAMINGS
from benchtui.benchmark.dataset import KEY, Dataset
from benchtui.benchmark.identity import with_rows
from benchtui.errors import InputError, suggest

MOST_RANKED = 5
_IDENTITY = [*KEY, "perspective", "rater"]


class Ranking(msgspec.Struct, frozen=True):
    task: str
    item: str
    perspective: str
    rater: str
    ranked_gwa_ids: list[str]  # empty withdraws the ranking
    rationale: str | None = None


def check_ranking(ranking: Ranking, dataset: Dataset) -> None:
    if (perspective := ranking.perspective) not in FRAMINGS:
        raise InputError(f"There is no perspective {perspective!r}. {suggest(perspective, FRAMINGS)}")
    ids = ranking.ranked_gwa_ids
    if len(ids) > MOST_RANKED or len(set(ids)) < len(ids):
        raise InputError(f"Rank up to {MOST_RANKED} activities, each once.")
    known = {*ACTIVITY_IDS, *(name for table in dataset.activities.values() for name in table["id"])}
    for name in ids:
        if name not in known:
            raise InputError(f"There is no activity {name!r}. {suggest(name, sorted(known))}")


def rankings_frame(rankings: Iterable[Ranking], items: pl.DataFrame) -> pl.DataFrame:
    """Give the latest of each ranking, in the schema of `Dataset.rankings`."""
    schema = dict.fromkeys(Ranking.__struct_fields__, pl.String()) | {"ranked_gwa_ids": pl.List(pl.String)}
    frame = pl.DataFrame([msgspec.structs.astuple(each) for each in rankings], schema=schema, orient="row")
    frame = frame.unique(_IDENTITY, keep="last").filter(pl.col("ranked_gwa_ids").list.len() > 0)
    frame = with_rows(frame, items).select("row", *schema, labelled_by=pl.lit("human"))
    return frame.sort("rater", "row", *KEY, "perspective")


def with_rankings(dataset: Dataset, rankings: pl.DataFrame) -> Dataset:
    """The dataset with these as further raters. The headline judge stays first."""
    rankings = rankings.drop_nulls("row")
    if rankings.is_empty():
        return dataset
    judges = tuple(dict.fromkeys([*dataset.judges, *rankings["rater"]]))
    if dataset.rankings is not None:
        rankings = rankings.cast({name: dataset.rankings.schema[name] for name in ("perspective", "rater")})
        others = dataset.rankings.join(rankings, on=_IDENTITY, how="anti", maintain_order="left")
        rankings = pl.concat([others, rankings], how="diagonal_relaxed")
    return replace(dataset, rankings=rankings, judges=judges)
