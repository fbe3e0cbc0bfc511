"""The columns of the item table, one record each, in the order that they are written."""

from functools import partial

import numpy as np
import polars as pl

from benchtui.analysis.welfare import QUADRANT, quadrant
from benchtui.audit.arrays import labels, names_holding
from benchtui.audit.derived import AuditContext
from benchtui.audit.items.column_record import AXIS, NUMBER, TEXT, ItemColumn, Stage, decimals, numbers
from benchtui.audit.items.dominance import dominance
from benchtui.audit.items.fault_chances import fault_chances
from benchtui.audit.items.screening import SCREENING_COLUMNS
from benchtui.audit.items.suspects import suspect_notices
from benchtui.audit.items.verdicts import shown_dominators, verdict_notices, verdicts
from benchtui.audit.measures.cost import costs, slopes
from benchtui.audit.measures.noise import noise
from benchtui.audit.measures.primitives import primitives
from benchtui.audit.measures.rank_intervals import rank_intervals
from benchtui.audit.measures.slope_tests import cost_p
from benchtui.audit.measures.welfare import welfare
from benchtui.audit.scope import excluded
from benchtui.audit.warnings import warnings
from benchtui.audit.weights.intervals import weight_intervals
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.columns import kept_apart
from benchtui.benchmark.dataset import Dataset, Floats, Mask
from benchtui.text import dollars, p_value

GIVEN, MEASURED, WEIGHED, ON_REQUEST = Stage


def _if_any(values: pl.Series | Mask) -> pl.Series | None:
    """Keeps a column of labels or truths only if it marks some item."""
    series = pl.Series(values)
    return series if (series.any() if series.dtype == pl.Boolean else series.count()) else None


def _quadrant(audit: AuditContext) -> pl.Series:
    auto, aug = (pl.lit(numbers(scores)) for scores in (welfare(audit).auto, welfare(audit).aug))
    return pl.select(quadrant(auto, aug, audit.policy.threshold)).to_series()


def _imputed(audit: AuditContext) -> pl.Series:
    result = weights(audit)
    weighed = ~np.isnan(result.values)
    gaps = {name: weighed & ~result.measured[name] for name in result.uses}
    return names_holding(gaps, ",") if gaps else labels([], np.full(len(weighed), -1))


def _simulated(audit: AuditContext) -> pl.Series | None:
    return pl.repeat(True, audit.dataset.items.height, eager=True) if audit.dataset.about.simulated else None


def _adjusted(primitive: str, audit: AuditContext) -> Floats | None:
    return getattr(primitives(audit), primitive) if primitives(audit).adjusted else None


def _rank(primitive: str, part: str, audit: AuditContext) -> pl.Series | None:
    found = rank_intervals(audit, primitive)
    return numbers(getattr(found, part)) if found else None


def _weight_bound(end: int, audit: AuditContext) -> Floats | None:
    bounds = weight_intervals(audit)
    return bounds[end] if bounds else None


def _dominator(key: str, audit: AuditContext) -> pl.Series:
    rows = pl.Series(shown_dominators(audit))
    return audit.dataset.items[key].gather(rows.set(rows < 0, None))


# fmt: off
_RECORDS = (
    ItemColumn("task", None, GIVEN, None, "The item's task.", dtype=TEXT),
    ItemColumn("item", None, GIVEN, None, "Its id, as text.", dtype=TEXT),
    ItemColumn("family", None, GIVEN, None, "Its group of tasks.", dtype=TEXT),
    ItemColumn("welfare_auto", lambda audit: welfare(audit).auto, MEASURED, decimals(2),
               "How much workers want it automated, from 1 to 5.", "auto", NUMBER),
    ItemColumn("welfare_aug", lambda audit: welfare(audit).aug, MEASURED, decimals(2),
               "How much they want an AI's help, from 1 to 5.", "aug", NUMBER),
    ItemColumn("welfare", lambda audit: welfare(audit).value, MEASURED, decimals(2),
               "The mix of the two less the floor, or else the value that you gave.", dtype=NUMBER),
    ItemColumn("quadrant", _quadrant, MEASURED, None,
               "Which of the two reach the threshold.", "quad", QUADRANT),
    ItemColumn("cost", lambda audit: costs(audit).cost, MEASURED, dollars,
               "The price of +0.10 of score; infinite if nothing raises it.", "cost/+0.1", NUMBER),
    ItemColumn("cheapest_axis", lambda audit: costs(audit).cheapest, MEASURED, None,
               "The axis of effort with that cost.", "axis", TEXT),
    ItemColumn("sigma", lambda audit: noise(audit).sigma, MEASURED, decimals(3),
               "How far the score moves between repeats.", dtype=NUMBER),
    ItemColumn("z", lambda audit: noise(audit).z, MEASURED, decimals(3),
               "Sigma against a coin with the same mean score.", dtype=NUMBER),
    ItemColumn("dominated_by", lambda audit: numbers(dominance(audit).counts).cast(pl.Int64), WEIGHED, None,
               "How many items dominate it.", "beaten by", pl.Int64()),
    ItemColumn("weight", lambda audit: weights(audit).values, WEIGHED, decimals(2),
               "Its weight, with mean 1; empty out of scope.", dtype=NUMBER),
    ItemColumn("imputed", _imputed, WEIGHED, None, "What was filled in for that weight.", dtype=TEXT),
    ItemColumn("flag", None, GIVEN, None, "Flagged, kept or empty.", dtype=TEXT),
    ItemColumn("note", None, GIVEN, None, "Your note.", dtype=TEXT),
    ItemColumn("welfare_stated", lambda audit: _if_any(names_holding(welfare(audit).stated, ",")), MEASURED,
               None, "Its welfare was stated for its task, or for its family.", "stated for"),
    ItemColumn("anchor_score", lambda audit: slopes(audit).anchor, MEASURED, None,
               "The score that effort starts from."),
    ItemColumn("cost_filter", lambda audit: _if_any(costs(audit).failed), MEASURED, None,
               "The filter that sets its cost aside."),
    ItemColumn(f"beta_{AXIS}", lambda audit: slopes(audit).beta, MEASURED, None,
               "The score's slope on effort."),
    ItemColumn(f"se_{AXIS}", lambda audit: slopes(audit).se, MEASURED, None, "That slope's standard error."),
    ItemColumn(f"cost_{AXIS}", lambda audit: costs(audit).by_axis, MEASURED, dollars,
               "The cost on one axis."),
    ItemColumn("mean_score", lambda audit: noise(audit).mean, MEASURED, decimals(3),
               "Its mean score over repeats.", "mean"),
    ItemColumn("sigma_filter", lambda audit: _if_any(noise(audit).failed), MEASURED, None,
               "The filter that sets its sigma aside."),
    *SCREENING_COLUMNS.values(),
    ItemColumn("simulated", _simulated, MEASURED, None, "The data is simulated."),
    ItemColumn("dominated_by_estimated", lambda audit: _if_any(dominance(audit).estimated), WEIGHED, None,
               "The count is from a sample."),
    ItemColumn("excluded", lambda audit: _if_any(excluded(audit)), WEIGHED, None, "It counts in no score."),
    ItemColumn("cost_adjusted", partial(_adjusted, "cost"), WEIGHED, dollars,
               "Cost, adjusted for answer position.", "adj cost"),
    ItemColumn("sigma_adjusted", partial(_adjusted, "sigma"), WEIGHED, decimals(3),
               "Sigma, adjusted for answer position.", "adj sigma"),
    *(
        ItemColumn(f"{primitive}_rank{end}", partial(_rank, primitive, part), ON_REQUEST, None,
                   f"Its rank by {primitive}, ascending, with a 95% interval.")
        for primitive in ("cost", "sigma")
        for end, part in (("", "rank"), ("_lo", "low"), ("_hi", "high"))
    ),
    ItemColumn("verdict", verdicts, ON_REQUEST, None, "Whether its being dominated is robust or fragile.",
               notices=verdict_notices),
    *(
        ItemColumn(f"dominator_{key}", partial(_dominator, key), ON_REQUEST, None,
                   "An item that dominates it: robustly, and from its own task, if one does.")
        for key in ("task", "item")
    ),
    ItemColumn("fault_p", fault_chances, ON_REQUEST, decimals(2),
               "Its estimated chance of being faulty, after the saved decisions.", dtype=NUMBER,
               notices=suspect_notices),
    ItemColumn("cost_p", cost_p, ON_REQUEST, p_value,
               "The chance of so clear a slope if effort did nothing; above 0.05, the cost may be noise.",
               dtype=NUMBER),
    *(
        ItemColumn(f"weight_{name}", partial(_weight_bound, end), ON_REQUEST, decimals(2),
                   "The weight's 95% interval, from the error in its cost and sigma.", notices=warnings)
        for end, name in enumerate(("lo", "hi"))
    ),
)
# fmt: on

ITEM_COLUMNS = {column.name: column for column in _RECORDS}
#: Every table starts with these.
MAIN_COLUMNS = {
    column.name: column.dtype for column in _RECORDS if column.dtype and column.stage != ON_REQUEST
}
#: These explain a flag. Exports have them, and `full_table` does not.
EVIDENCE = ("verdict", "dominator_task", "dominator_item")


def with_names_reserved(dataset: Dataset) -> Dataset:
    """Renames any of the user's columns that has the name of a record here. Opening an audit calls it."""
    return kept_apart(dataset, ITEM_COLUMNS)


def item_column(name: str) -> ItemColumn | None:
    """Finds the record of a column, such as "weight" or "cost_sft". A user's own column has none."""
    return ITEM_COLUMNS.get(name) or ITEM_COLUMNS.get(f"{name.partition('_')[0]}_{AXIS}")


def formatted(name: str, value: float | None) -> str:
    """Writes a column's number at the precision that it has on every screen."""
    if value is None or np.isnan(value):
        return ""
    column = item_column(name)
    return (column.format if column and column.format else decimals(3))(value)
