"""The differences between two saved results, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchtui.export.diff import Change, ModelChange, ResultDiff
from benchtui.present.document import Block, Bullets, Paragraph, Table, column

MOST_LINES = 20  # of each list; JSON holds them all
WIDEST = 200


def result_diff_blocks(found: ResultDiff) -> Iterator[Block]:
    data, policy = [_data_line(each) for each in found.data], [change_line(each) for each in found.policy]
    yield short_list("The data changed:", data) if data else Paragraph("The data is the same.")
    same_policy = Paragraph("The policy and the seed are the same.")
    yield short_list("The policy changed:", policy) if policy else same_policy
    if len(set(found.versions)) > 1:
        yield Paragraph("The version of benchtui changed: {} -> {}.".format(*found.versions))
    if any(found.simulated):
        which = "The old result" if found.simulated[0] else "The new result"
        yield Paragraph(f"{'Both results' if all(found.simulated) else which} came from simulated data.")
    yield Paragraph(f"Fingerprint {' -> '.join(dict.fromkeys(found.fingerprints))}")
    if not (found.models or found.gates or found.reversals or found.warnings or found.values):
        yield Paragraph("The results are the same.")
    elif len(set(found.fingerprints)) == 1 == len(set(found.versions)):
        yield Paragraph("The results differ under one fingerprint: a file was edited, or an option differed.")
    if found.models:
        yield model_table("Weighted scores and ranks that changed:", found.models)
    # Where the leaderboard moved, so did its every interval: listing those would bury the rest.
    covered = ("models[", "reversals[", "gates[") if found.models else ()
    values = [change for change in found.values if not change.key.startswith(covered)]
    lists = {
        "Gates:": [change_line(change) for change in found.gates],
        "Reversals:": [change_line(change) for change in found.reversals],
        "Warnings:": [f"{'new' if change.new else 'gone'}: {change.key}" for change in found.warnings],
        "Other values:" if found.models else "Values:": [change_line(change) for change in values],
    }
    yield from (short_list(title, lines) for title, lines in lists.items() if lines)
    if found.not_compared:
        yield Paragraph(f"Only one file holds, so not compared: {', '.join(found.not_compared)}.")


def short_list(title: str, lines: Sequence[str]) -> Bullets:
    if (rest := len(lines) - MOST_LINES) > 0:
        lines = [*lines[:MOST_LINES], f"and {rest:,} more; --format json gives them all"]
    return Bullets(lines, title)


def model_table(title: str, changes: Sequence[ModelChange]) -> Table:
    columns = [
        column("model", "model"),
        *(column(f"{side} rank", f"{side}_rank", "d") for side in ("old", "new")),
        *(column(f"{side} score", f"{side}_score", ".4f") for side in ("old", "new")),
        column("change", "change", "+.4f"),
    ]
    return Table("models", title, columns, [{**each._asdict(), "change": each.change} for each in changes])


def change_line(change: Change) -> str:
    if isinstance(change.old, list) and isinstance(change.new, list) and len(change.old + change.new) > 5:
        old, new = ({_shown(each) for each in side} for side in (change.old, change.new))
        return f"{change.key}: added {_shown(sorted(new - old))}; removed {_shown(sorted(old - new))}"
    return f"{change.key}: {_shown(change.old)} -> {_shown(change.new)}"


def _data_line(change: Change) -> str:
    if isinstance(change.old, int) or change.key.startswith("--select"):
        return change_line(change)
    verb = "added" if change.old is None else "removed" if change.new is None else "changed"
    return f"{change.key}: {verb}"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        more = f" and {len(value) - 5:,} more" if len(value) > 5 else ""
        return ", ".join(map(_shown, value[:5])) + more or "[]"
    text = "none" if value is None else f"{value:.8g}" if isinstance(value, float) else str(value)
    return text if len(text) <= WIDEST else f"{text[:WIDEST]}..."
