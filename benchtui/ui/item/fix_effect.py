"""What a correction does to an item's scores, and to the leaderboard."""

import numpy as np

from benchtui.api import Audit
from benchtui.audit.mending import effects
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.revised import place_of, scores, stale
from benchtui.errors import InputError
from benchtui.text import counted


def effect(before: Audit, after: Audit, row: int) -> str:
    """Call it in a worker."""
    old, new = scores(before), scores(after)
    if old is None or new is None or not old.per_item or (place := place_of(old, row)) is None:
        return "No model has a score on it."
    gain, lose, left_out = effects(before, after, [row]).select("gain", "lose", "left_out").row(0)
    if row in stale(after):
        said = "Its results are left out until it is run again"
    elif np.isnan(old.values[place]).sum() > np.isnan(new.values[place]).sum():
        said = "Its results count again"
    elif not (gain or lose or left_out):
        return "No score changes."
    else:
        said = f"{counted(gain, 'model gains', 'models gain')} it, {counted(lose, 'loses', 'lose')} it"
        said += f", {left_out:,} cannot be regraded" if left_out else ""
    try:
        return f"{said}. {_movement(before, after)}"
    except InputError as error:
        return f"{said}. There is no leaderboard now: {error}"


def _movement(before: Audit, after: Audit) -> str:
    old, new = leaderboard(before), leaderboard(after)
    if len(moved := [at for at in new.order if old.rank_weighted[at] != new.rank_weighted[at]]):
        was, now = (
            f"#{rank}" if rank else "unranked"
            for rank in (old.rank_weighted[moved[0]], new.rank_weighted[moved[0]])
        )
        changes = counted(len(moved), "model changes", "models change")
        return f"{changes} place: {new.models[moved[0]]} from {was} to {now}."
    shifts = np.nan_to_num(new.weighted - old.weighted)
    most = int(np.abs(shifts).argmax())
    if not shifts[most]:
        return "The leaderboard is unchanged."
    shift = np.format_float_positional(shifts[most], 2, fractional=False, sign=True, trim="-")
    return f"The order holds; {new.models[most]} moves most, by {shift}."
