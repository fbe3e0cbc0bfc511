"""What the sources say of themselves: a name, credits, caveats and units."""

from collections.abc import Sequence
from pathlib import Path

from benchtui.analysis.activities import CREDIT
from benchtui.benchmark.dataset import About
from benchtui.sources.formats.encoding import STDIN
from benchtui.sources.formats.raw_table import stem_of
from benchtui.sources.tables import release
from benchtui.sources.tables.read import Reading

_UNITS = {"tokens": "tokens", "step": "steps"}  # of a training run's axis


def about(first: Path, readings: Sequence[Reading]) -> About:
    """A manifest overrules the release, and an earlier one a later."""
    read = [reading for reading in readings if not reading.skipped]
    files = {reading.release for reading in read if reading.release}
    base = release.about(files) if files else About(name=_name(first))
    manifests = [reading.manifest for reading in read if reading.manifest]
    credits = [credit for own in manifests for credit in own.credits]
    credits = credits if any("Haupt" in credit for credit in credits) else [*base.credits, *credits]
    if any(reading.is_workbank for reading in read):
        credits.append(CREDIT)
    caveats, prices, units = dict(base.caveats), dict(base.prices), dict(base.effort_units)
    axes = (part.labels["axis"][0] for reading in read for part in reading.parts if part.repeat)
    units |= {axis.lower(): _UNITS.get(axis, axis) for axis in axes}
    for own in reversed(manifests):
        caveats |= own.caveats
        prices |= {axis.lower(): price for axis, price in own.prices.items()}
        units |= {axis.lower(): unit for axis, unit in own.effort_units.items()}
    return About(
        name=next((own.name for own in manifests if own.name), base.name),
        simulated=any(own.simulated for own in manifests),
        credits=tuple(dict.fromkeys(credits)),
        caveats=caveats,
        prices=prices,
        effort_units=units,
        checkpoints=base.checkpoints,
        task_protocols={model: tasks for own in manifests for model, tasks in own.task_protocols.items()},
    )


def _name(source: Path) -> str:
    path = source if source == STDIN else source.resolve()
    return (path.name if path.is_dir() else stem_of(path)) or About.name
