"""Tables of agents' runs: counts of successes and trials, and other names for what was measured."""

from collections.abc import Iterable

from benchtui.sources import columns
from benchtui.sources.layouts import json_paths, places
from benchtui.sources.layouts.places import CELL, COLUMN
from benchtui.sources.layouts.reader import Reading
from benchtui.sources.layouts.spare import spare

_COUNTS = {
    "score": ("successes", "passes", "success", "passed", "correct", "resolved", "solved"),
    "trials": ("trials", "attempts", "runs", "samples", "rollouts"),
}
_MEASUREMENTS = {
    "usd": ("cost_usd", "total_cost_usd", "instance_cost", "agent_cost"),
    "seconds": ("agent_seconds", "duration_seconds", "elapsed_seconds"),
    "input_tokens": ("n_input_tokens", "total_input_tokens"),
    "output_tokens": ("n_output_tokens", "total_output_tokens"),
    "steps": ("api_calls", "n_episodes"),
    "exception": ("exception_type",),
    "outcome": ("exit_status",),
}


def _count_names(names: Iterable[str]) -> dict[str, str] | None:
    """The two counts among these names. A bare `passed` or `correct` is a verdict, and no count."""
    spelt, found = {columns.squash(name): name for name in names}, {}
    for role, words in _COUNTS.items():
        plurals = [word for word in words if word.endswith("s") and word != "success"]
        counted = [form for word in words for form in (f"n{word}", f"num{word}", f"{word}count")]
        if name := next((name for name in (*plurals, *counted) if name in spelt), None):
            found[role] = spelt[name]
    return found if len(found) == 2 else None


def counts(reading: Reading) -> Reading:
    """Successes and trials, in two columns or in an object for each item."""
    if reading.has_any("score", "trials", "seed") or reading.layout.stack is not None:
        return reading
    table = reading.table
    model = reading.roles.get("model") or columns.find(table.columns, "model", loosely=True)
    if found := _count_names(spare(table, reading.roles)):
        if not model:  # beside the questions, such counts describe them
            return reading.with_roles(**found) if reading.has("item", without=["text"]) else reading
        found["model"] = reading.layout.roles.get("model", model)
        return reading.with_roles(**found) if reading.has("item") else _task_as_item(reading, found)
    if not model or reading.has("item"):
        return reading
    unused = [name for name in table.columns if name != model and name not in table.stored]
    first = {name: cells[0] for name in unused[:300] if (cells := places.first_values(table, name, 1))}
    for name, cell in first.items():
        entries = list(cell.values()) if isinstance(cell, dict) else cell if isinstance(cell, list) else []
        entry = next((each for each in entries if isinstance(each, dict)), {})
        if isinstance(cell, dict) and (found := _count_names(cell)):
            stack = tuple(json_paths.quoted(each) for each in unused if isinstance(first.get(each, {}), dict))
            item = COLUMN
        elif (found := _count_names(entry)) and isinstance(cell, dict):
            stack, item = (f"{json_paths.quoted(name)}.*",), COLUMN
        elif found and (label := columns.find(entry, "item") or columns.find(entry, "task")):
            stack, item = (f"{json_paths.quoted(name)}[]",), f"{CELL}.{json_paths.quoted(label)}"
        else:
            continue
        inside = {role: f"{CELL}.{json_paths.quoted(key)}" for role, key in found.items()}
        return reading.guessing(stack=stack, roles={"model": model, "item": item, **inside})
    return reading


def _task_as_item(reading: Reading, found: dict[str, str]) -> Reading:
    """Agents' benchmarks call an item a task. A row for a whole `benchmark` or `dataset` is no item."""
    task = reading.roles.get("task", "")
    if columns.squash(task) not in ("task", "taskname") or "task" in reading.stated.roles:
        return reading
    return reading.without_roles("task").with_roles(item=task, **found)


def measurements(reading: Reading) -> Reading:
    if not reading.has("item", "score") or reading.is_fixed:
        return reading
    table, taken = reading.table, set(reading.roles.values())
    for role, others in _MEASUREMENTS.items():
        named = (columns.named(table.columns, name) for name in (role, *others))
        column = next((name for name in named if name and name not in taken), None)
        if column and column != role and role not in reading.layout.roles:
            reading = reading.with_roles(**{role: column})
    return reading
