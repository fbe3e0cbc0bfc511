"""Finding faulty items: the item response fit beside mirt, and the checks beside opening the data."""

from functools import partial

import numpy as np

import benchtui
from benchtui.analysis.item_response import fit
from benchtui.audit.items.suspects import suspects
from benchtui.audit.items.text_faults import duplicates
from tests.analysis.item_responses import log_likelihood, mirt_curves, simulated_scores
from tests.benchmarks.inputs import REAL, real_sources, simulated
from tests.benchmarks.measure import Result, faster, median_times, medians, timed, within


def item_response_fit():
    real_sources()
    arc = benchtui.load(REAL / "leaderboards/arc-212-models.parquet").dataset.scores.values
    for name, scores in (("83 by 1,000", simulated_scores(1000, 83)[0]), ("212 by 1,172", arc)):
        work = f"Item response fit, {name}"
        ours, theirs = median_times(partial(fit, scores), partial(mirt_curves, scores), repeats=3)
        yield faster(work, ours, "mirt", theirs, 10)
        found = fit(scores)
        fitted = ~np.isnan(found.slope)
        ours, theirs = (
            log_likelihood(scores[fitted], slope[fitted], intercept[fitted])
            for slope, intercept in (found[:2], mirt_curves(scores))
        )
        gain = f"{ours - theirs:+,.0f}"
        yield Result(
            f"{work}: log likelihood",
            f"{ours:,.0f}",
            f"mirt {theirs:,.0f}",
            "no lower",
            gain,
            bool(ours >= theirs),
        )


def suspects_and_duplicates():
    def checks(folder):
        audit = benchtui.load(folder)
        return timed(lambda: (suspects(audit), duplicates(audit)))

    times = {}
    for items in (20_000, 200_000):
        folder = simulated(items)
        opening = partial(timed, partial(benchtui.load, folder))
        times[items], opened = medians(partial(checks, folder), opening, repeats=3)
        yield within(f"Suspects and duplicates, {items:,} items", times[items], "opening", opened, 2)
    yield within("The same, at 10x the items", times[200_000], "20,000 items", times[20_000], 13)


ROWS = [item_response_fit, suspects_and_duplicates]
