"""How an edition records its items' content and keys, without giving away a key that it does not ship."""

import polars as pl

from benchtui.audit import revised
from benchtui.audit.derived import AuditContext
from benchtui.benchmark.answers import Key, options_named
from benchtui.benchmark.decisions import Correction
from benchtui.benchmark.identity import content_hashes, content_of, keys_digest

#: With fewer keys than this in a digest, someone with a strong model could guess their way to all of them.
FEWEST_SEALED = 100
CONTENT = ("question_hash", "choices_hash", "key_hashes")
#: Before a name in CONTENT, it is the hash under the sources' wording, for an item that the audit reworded.
EARLIER = "earlier_"
CORRECTIONS = pl.Schema(
    {
        "corrected_key": pl.Int32(),
        "corrected_options": pl.List(pl.Int32),
        "corrected_answer": pl.String(),
        "cosmetic": pl.Boolean(),
    }
)
IS_REKEYED = pl.any_horizontal(pl.col("corrected_options", "corrected_answer").is_not_null())
IS_REWORDED = pl.col("cosmetic").is_not_null()


def corrections_table(audit: AuditContext) -> pl.DataFrame:
    """Give `row` and CORRECTIONS for each item that differs from the sources, or from what was run.

    A key that the sources have taken over stays a correction, or results under the old one would stand.
    """
    regraded, records = revised.regraded_rows(audit), []
    fixed = dict.fromkeys(sorted(regraded), Correction()) | dict(revised.corrections(audit))
    stated = content_of(audit.dataset.items)[list(fixed)]
    columns = stated.select("answer", "answer_text", pl.col("choices").is_not_null()).iter_rows()
    for (row, correction), (answer, words, has_options) in zip(fixed.items(), columns, strict=True):
        key: Key | None = None if correction.key in (answer, (answer,), words) else correction.key
        if key is None and row in regraded:
            key = words if answer is None else answer
        options = list(options_named(key) if has_options or not isinstance(key, str) else ()) or None
        cosmetic = correction.cosmetic if correction.text or correction.options else None
        if key is not None or cosmetic is not None:
            records.append(
                (row, options and options[0], options, key if isinstance(key, str) else None, cosmetic)
            )
    return pl.DataFrame(records, {"row": pl.Int64(), **CORRECTIONS}, orient="row")


def with_hashes(audit: AuditContext, items: pl.DataFrame) -> pl.DataFrame:
    """Add CONTENT, and its EARLIER form. `items` has `row` and CORRECTIONS."""
    now = _hashes(revised.items(audit), items)
    reworded = items.with_row_index("at").filter(IS_REWORDED)
    earlier = _hashes(audit.dataset.items, reworded).select(pl.all().name.prefix(EARLIER), at=reworded["at"])
    return (
        items.hstack(now).with_row_index("at").join(earlier, "at", "left", maintain_order="left").drop("at")
    )


def _hashes(source: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """An item has a key's hash for each option that is right."""
    content = content_of(source)[items["row"]].with_columns(right=items["corrected_options"])
    each = content.with_row_index("at").explode("right").with_columns(answer=pl.coalesce("right", "answer"))
    hashes = content_hashes(each).group_by(each["at"], maintain_order=True)
    return hashes.agg(pl.col(CONTENT[:2]).first(), key_hashes=pl.col("key_hash").drop_nulls()).drop("at")


def sealed(items: pl.DataFrame) -> tuple[pl.DataFrame, str | None]:
    """Hide the keys that were not corrected, since trying each option would undo their hashes.

    One digest of many keys takes their place, and `sealed` marks its items. It shows whether new results
    were scored under those keys, but not which of them differs.
    """
    has_key = pl.col("choices_hash").is_not_null() & (pl.col("key_hashes").list.len() == 1)
    is_ranked = pl.col("ranked") | ~pl.col("ranked").any()
    items = items.with_columns(sealed=has_key & is_ranked & ~IS_REKEYED & ~IS_REWORDED)
    hashes = items.filter("sealed")["key_hashes"].list.first()
    hidden = pl.col("key_hashes", f"{EARLIER}key_hashes")
    return (
        items.with_columns(pl.when(IS_REKEYED).then(hidden)),
        keys_digest(hashes) if len(hashes) >= FEWEST_SEALED else None,
    )
