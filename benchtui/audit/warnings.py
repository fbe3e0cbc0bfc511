"""What a reader must be told about the data and the weights."""

import shlex
from collections.abc import Sequence

import numpy as np
import polars as pl

from benchtui.analysis.activities import ACTIVITY_IDS
from benchtui.analysis.weights import effective_items
from benchtui.audit.arrays import rows_of
from benchtui.audit.derived import AuditContext, derived
from benchtui.audit.groups import has_data
from benchtui.audit.items.dominance import dominance
from benchtui.audit.measures.cost import borrowed_prices, costs, partly_sloped, prices
from benchtui.audit.measures.noise import noise, observed_noise
from benchtui.audit.measures.position import position_notices
from benchtui.audit.measures.slope_tests import slope_notices
from benchtui.audit.measures.stated_welfare import unknown_names
from benchtui.audit.measures.welfare import (
    activity_scores,
    has_own_activity_scores,
    judges_in_use,
    ranking_places,
    unused_judges,
    welfare,
)
from benchtui.audit.revised import correction_notices
from benchtui.audit.weights.imputed import absent, imputation_r2
from benchtui.audit.weights.rules import PLAIN
from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import CHECKPOINT
from benchtui.notice import Notice
from benchtui.text import counted

LOW_MEASURED_SHARE = 0.5
FEW_EFFECTIVE_SHARE = 0.05
SIMULATED = Notice("simulated", "simulated", "The data is simulated: nothing here is a measurement.")


@derived
def data_notices(audit: AuditContext) -> list[Notice]:
    """Lists the warnings about the primitives, which hold under any rule."""
    notices = []
    if audit.dataset.about.simulated:
        notices.append(SIMULATED)
    if borrowed := borrowed_prices(audit):
        listed = ", ".join(f"{axis.upper()} ${prices(audit)[axis]:g}" for axis in borrowed)
        text = (
            f"Costs use the paper's prices ({listed}), which assume effort in billions of tokens (PT), "
            "examples (SFT) and prompts (RL). If your units differ, set your own prices."
        )
        notices.append(Notice("default-prices", "the paper's prices are assumed", text))
    if partial := partly_sloped(audit):
        text = (
            f"Slopes are missing on some axes for {counted(partial, 'item')}. Their cost is that of the "
            "cheapest kind of training that was measured, and another kind may be cheaper."
        )
        notices.append(Notice("partial-axes", "some costs leave out a kind of training", text))
    notices += [
        *correction_notices(audit),
        *slope_notices(audit),
        *_kind_of_noise(audit),
        *_on_probability(audit),
    ]
    if ranking_places(audit) and has_own_activity_scores(audit):
        scored = activity_scores(audit).drop_nulls(["auto", "aug"]).height
        text = (
            "The activity scores are a source's own or those of chosen occupations, so welfare cannot be "
            f"compared with the paper's. They cover {scored} of the {len(ACTIVITY_IDS)} activities; the "
            "others add 0 to an item's score."
        )
        notices.append(Notice("own-activities", "activity scores are not the paper's", text))
    for judge, items in unused_judges(audit).items():
        options = " ".join(f"--judge {shlex.quote(name)}" for name in (*judges_in_use(audit), judge))
        text = (
            f"{judge} ranked {counted(items, 'item')} that no judge in use did. To score their welfare, "
            f"add it to the judges: {options}"
        )
        notices.append(Notice("unused-judge", f"rankings by {judge} are not in use", text))
    return notices + unknown_names(audit) + _stated(audit) + _filtered(audit)


def _stated(audit: AuditContext) -> list[Notice]:
    if not (items := int((welfare(audit).is_stated & has_data(audit)).sum())):
        return []
    text = (
        f"The welfare of {counted(items, 'item')} was stated for a whole task or family, and not judged item "
        "by item. It counts as measured. The column welfare_stated marks them."
    )
    if left := int((np.isnan(welfare(audit).value) & has_data(audit)).sum()):
        otherwise = "counts as 1" if np.isnan(welfare(audit).own).all() else "is imputed"
        text += f" None is stated for {counted(left, 'other item')}, whose welfare {otherwise}."
    return [Notice("stated-welfare", "welfare is stated", text)]


def _kind_of_noise(audit: AuditContext) -> list[Notice]:
    found = noise(audit)
    if found.repeat in ("", "training seed"):
        return []
    text = f"Sigma measures the variation from one {found.repeat} to another, not between training seeds."
    if found.repeat == CHECKPOINT:
        text = (
            "Sigma is checkpoint noise: how far one run's late checkpoints scatter about their trend. "
            "It leaves out what differs from one training run to another."
        )
    return [Notice("repeats", f"sigma is {found.name}", text)]


def _on_probability(audit: AuditContext) -> list[Notice]:
    panel = audit.dataset.seed_panel or audit.dataset.effort_panel
    if not (panel and panel.probability and observed_noise(audit)):
        return []
    text = (
        f"Sigma, z and mean_score are measured on {panel.probability}, the right answer's probability, "
        "and not on the scores of 0 or 1."
    )
    return [Notice("probability-noise", f"sigma is of {panel.probability}", text)]


def _filtered(audit: AuditContext) -> list[Notice]:
    failed = {"noise": noise(audit).failed.count(), "cost": costs(audit).failed.count()}
    if not any(failed.values()):
        return []
    listed = " and ".join(
        f"the {name} of {counted(count, 'item')}" for name, count in failed.items() if count
    )
    weighted = (
        "Weights still use their own estimates"
        if audit.policy.filtered == "own"
        else "Weights treat them as missing"
    )
    text = (
        f"The filters set aside {listed}, whose scores are too high, too low or too steady to compare with "
        f"other items'. {weighted}. The columns sigma_filter and cost_filter give each reason."
    )
    return [Notice("filtered", "some items are too easy, hard or steady to compare", text)]


def lacking_line(audit: AuditContext) -> str:
    """Says in one sentence which primitives the data lacks, and how to get them. It is empty if none."""
    sources = {
        "welfare": "welfare (run benchtui judge)",
        "cost": "cost (add scores along a training run)",
        "sigma": "noise (add scores from several seeds)",
    }
    lacking = [sources[name] for name in absent(audit)]
    return f"Not in this data: {', '.join(lacking)}." if lacking else ""


@derived
def _unmatched_edits(audit: AuditContext) -> list[Notice]:
    notices = []
    for key in ("excluded", "pins", "item_multipliers", "keys"):
        if unknown := int((rows_of(audit.dataset, getattr(audit.policy, key)) < 0).sum()):
            text = f"The policy's {key} names {counted(unknown, 'item')} that the data does not have."
            notices.append(Notice("unknown-items", "the policy names unknown items", text))
    return notices


def _imputed(audit: AuditContext, primitive: str, share: float) -> Notice:
    if primitive == "welfare" and np.isnan(welfare(audit).own).all():
        text = f"Only {share:.1%} of the weight is on items whose welfare was stated. The others count as 1."
        return Notice("imputed-weight", f"{1 - share:.0%} of the weight has no stated welfare", text)
    fits = [f"{r2:.2f} for {name}" for name, r2 in imputation_r2(audit).items() if primitive in name]
    quality = (
        f" Tried on the measured items, such guesses reach an R squared of {', '.join(fits)}." if fits else ""
    )
    word = PLAIN[primitive]
    text = (
        f"Only {share:.1%} of the weight is on items whose {word} was measured. For the rest it is imputed, "
        f"that is, guessed from their task's mean, so these weights say little about {word}.{quality}"
    )
    return Notice("imputed-weight", f"{word} is {1 - share:.0%} imputed (guessed)", text)


@derived
def warnings(audit: AuditContext) -> list[Notice]:
    """Lists everything that bears on the weights."""
    result = weights(audit)
    if not len(result.rows):
        text = "No item has a score, welfare, cost or noise, so none has a weight. Add models' scores."
        return [*data_notices(audit), Notice("nothing-in-scope", "no item has a weight", text)]
    notices = [*data_notices(audit), *result.notices, *_unmatched_edits(audit)]
    shares = result.measured_share()
    notices += [
        _imputed(audit, name, shares[name]) for name in result.uses if shares[name] < LOW_MEASURED_SHARE
    ]
    effective = effective_items(result.values[result.rows])
    if effective < FEW_EFFECTIVE_SHARE * len(result.rows):
        text = (
            f"The weights are so uneven that {len(result.rows):,} items count like {effective:,.1f} equal "
            "ones (the effective items), so a few of them decide the score."
        )
        notices.append(
            Notice("few-effective", f"about {counted(round(effective), 'item')} decide the score", text)
        )
    return notices + position_notices(audit, ("sigma", "log_cost", "weight"))


@derived
def dominance_notices(audit: AuditContext) -> list[Notice]:
    """Lists what bears on `dominated_by`, beside `data_notices`."""
    result = dominance(audit)
    drivers = ("sigma", "log_cost") if "cost" in result.axes else ()
    notices = position_notices(audit, (*drivers, "dominated_by"))
    if result.estimated.any():
        text = "With this many items, how many beat each one is estimated from a sample. A 0 is exact."
        notices.append(Notice("estimated-counts", "counts are estimates", text))
    return notices


def all_warnings(audit: AuditContext) -> list[Notice]:
    """Lists the warnings for output that holds both weights and dominator counts."""
    both = [*warnings(audit), *dominance_notices(audit)]
    return [notice for notice in both if "position" not in notice.code] + position_notices(audit)


def labelled(table: pl.DataFrame, notices: Sequence[Notice]) -> pl.DataFrame:
    """Puts the notices' titles on every row, so that they survive sorting, filtering and pasting."""
    titles = "; ".join(dict.fromkeys(notice.title for notice in notices))
    return table.drop("row", strict=False).with_columns(warnings=pl.lit(titles or None, pl.String))
