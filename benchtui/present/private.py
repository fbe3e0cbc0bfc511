"""Keeping login names and this machine's paths out of what is made to be published."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from benchtui.benchmark.dataset import Dataset
from benchtui.present.document import Table, TableColumn
from benchtui.store.sessions import default_author

Rewrite = Callable[[str], str]


def is_local_path(name: str) -> bool:
    return name.startswith(("/", "~/"))


def _path_ends(paths: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """Give each path's last parts: as few as tell it from the others."""
    waiting, used, ends, parts = set(paths), set(taken), {}, 1
    while waiting:
        tried = {path: "/".join(PurePath(path).parts[1:][-parts:]) for path in waiting}
        counts = Counter(tried.values())
        for path, end in tried.items():
            if (counts[end] == 1 and end not in used) or parts >= len(PurePath(path).parts):
                ends[path] = end
        waiting, parts = waiting - ends.keys(), parts + 1
    return ends


def public_wording(dataset: Dataset, marks: pl.DataFrame | None) -> Rewrite:
    """Give a function that cuts the paths of models and sources to their ends, and numbers the analysts."""
    models = dataset.scores.models if dataset.scores else ()
    names = _path_ends(filter(is_local_path, models), models)
    names |= {
        path: PurePath(path).name for path in dataset.sources if is_local_path(path) and path not in names
    }
    if len(Path.home().parts) > 2:
        names.setdefault(str(Path.home()), "~")
    raters = set() if dataset.rankings is None else set(dataset.rankings["rater"].unique())
    authors = () if marks is None else marks["marked_by"].unique()
    analysts = sorted(raters & {default_author(), *authors})
    names |= {name: f"analyst {number}" for number, name in enumerate(analysts, 1)}
    if not names:
        return str
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w/.-])(?:{longest_first})(?![\w-])")
    return lambda text: pattern.sub(lambda found: names[found[0]], text)


def reworded(value: Any, rewrite: Rewrite) -> Any:
    """Give a document, any part of one, or plain data, with each of its texts rewritten."""
    match value:
        case str():
            return rewrite(value)
        case TableColumn():
            return value._replace(title=rewrite(value.title), show=lambda record: rewrite(value.show(record)))
        case Table():
            parts = ("title", "columns", "note", "lead", "rest_in")
            return replace(value, **{name: reworded(getattr(value, name), rewrite) for name in parts})
        case tuple() if hasattr(value, "_fields"):
            return type(value)(*(reworded(each, rewrite) for each in value))
        case list() | tuple():
            return type(value)(reworded(each, rewrite) for each in value)
        case Mapping():
            return {reworded(key, rewrite): reworded(each, rewrite) for key, each in value.items()}
    return value
