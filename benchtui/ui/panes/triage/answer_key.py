"""Choosing another answer as an item's key, and what that does to the leaderboard."""

from collections.abc import Callable

import numpy as np

from benchtui.api import Audit
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.revised import place_of, scores
from benchtui.benchmark.answers import option_letter
from benchtui.errors import InputError
from benchtui.text import counted
from benchtui.ui.item import cards
from benchtui.ui.widgets.dialogs import KeyMenu, Option
from benchtui.ui.widgets.table import Record


def key_menu(record: Record, options: int, rival: int, chosen: Callable[[int | None], None]) -> KeyMenu:
    """Offer the rival answer (-1 if there is none), then each option. None stands for the source's key."""
    if options < 2:
        raise InputError(
            "This item has no options to choose a key from. Flag it, with the answer as the reason."
        )
    last, stated = min(options, cards.MOST_CHOICES) - 1, record.get(cards.OLD_KEY, record.get("answer"))
    entries = [Option(None if at == stated else at, "", key=option_letter(at)) for at in range(last + 1)]
    entries.append(Option(None, "the option with that letter", key=f"A-{option_letter(last)}"))
    if rival >= 0:
        entries.insert(0, Option(rival, f"{option_letter(rival)}, as the strong models say", key="Enter"))
    if cards.OLD_KEY in record:
        entries.append(Option(None, "the old key", key="Del"))
    return KeyMenu(f"The right answer to {cards.name(record)} is", entries, chosen)


def effect(before: Audit, after: Audit, row: int) -> str:
    """Say how one item's new key changes its scores and the leaderboard. Call it in a worker."""
    old, new = scores(before), scores(after)
    if old is None or new is None or (place := place_of(old, row)) is None:
        return "No model has a score on it."
    was, now = old.values[place], new.values[place]
    gain, lose = int((now > was).sum()), int((now < was).sum())
    said = f"{counted(gain, 'model gains', 'models gain')} it, {counted(lose, 'loses', 'lose')} it"
    if silent := int((np.isnan(now) & ~np.isnan(was)).sum()):
        said += f", {silent:,} with no response {'is' if silent == 1 else 'are'} now missing"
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
