"""An item's change in words, for the card and for `diff`."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from benchtui.benchmark.answers import option_letter
from benchtui.benchmark.identity import content_of
from benchtui.edition.contents import REGRADE, RERUN, REUSE
from benchtui.edition.keys import CORRECTIONS
from benchtui.text import counted, listed

_LETTERS = {option: option_letter(option) for option in range(100)}
_RESULTS = {
    RERUN: "must be rerun on {}",
    REGRADE: "are regraded on {}",
    REUSE: "can be reused on {} with a cosmetic edit",
}


def key_names(items: pl.DataFrame) -> pl.Series:
    """Give each key in words, as in "B or D", from whichever of the corrections and the content it has."""
    items = items.with_columns(
        pl.lit(None, kind).alias(n) for n, kind in CORRECTIONS.items() if n not in items
    )
    content = content_of(items)
    letters = pl.col("corrected_options").list.eval(pl.element().replace_strict(_LETTERS, default="?"))
    stated = content["answer"].replace_strict(_LETTERS, default=None, return_dtype=pl.String)
    names = pl.coalesce("corrected_answer", letters.list.join(" or "), stated, content["answer_text"])
    return items.select(names).to_series()


def results_sentence(results: pl.Series) -> str:
    counts = dict(results.drop_nulls().value_counts().rows())
    parts = [
        words.format(counted(counts[kind], "item")) for kind, words in _RESULTS.items() if kind in counts
    ]
    return f"Earlier results {listed(parts)}."


def with_wordings(changes: pl.DataFrame) -> pl.DataFrame:
    """Add `was` and `now`: the parts of each item that changed, as far as they are known."""
    records = changes.to_dicts() if "new_key" in changes else []
    sides = {"was": ("old", "new"), "now": ("new", "old")}
    return changes.with_columns(
        pl.Series(name, [_wording(record, *ages) for record in records], pl.String)
        for name, ages in sides.items()
    )


def _wording(change: Mapping[str, Any], age: str, other: str) -> str | None:
    options, others = (change.get(f"{each}_choices") or [] for each in (age, other))
    parts = [
        change.get(f"{age}_text"),
        *(f"{option_letter(at)}: {text}" for at, text in enumerate(options) if text not in others),
        (key := change[f"{age}_key"]) and f"key {key}",
    ]
    return "; ".join(filter(None, parts)) or None
