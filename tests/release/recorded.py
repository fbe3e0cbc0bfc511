"""Reading what a release recorded, from inside its folder."""

import io
import json
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from tests.release.surface import json_keys

#: Intervals and verdicts may be corrected, and warnings reworded.
CORRECTABLE = "^(.*_(lo|hi)|verdict|dominator_.*|warnings)$"
#: The manual has these keys' words, but never showed the keys. The changelog says why each went.
WITHDRAWN_KEYS = {".findings.reliability.figures.target"}


def recorded(name):
    return json.loads(Path(name).read_text("utf-8"))


def promised():
    return set(Path("documented.txt").read_text().split())


def lost_keys(name, now):
    """The keys of a recorded result that its manual showed, and that a new result lacks."""
    shown = promised()
    lost = set(json_keys(recorded(name))) - set(json_keys(json.loads(now))) - WITHDRAWN_KEYS
    return sorted(path for path in lost if shown >= set(path.replace("[]", "").split(".")[1:]))


def assert_same_table(name, now, columns=None):
    then, now = pl.read_csv(name), pl.read_csv(io.StringIO(now))
    assert (set(then.columns) & promised()) - {"warnings"} <= set(now.columns)
    columns = columns or [column for column in then.drop(CORRECTABLE).columns if column in now]
    assert_frame_equal(now.select(columns), then.select(columns), rel_tol=1e-9)
