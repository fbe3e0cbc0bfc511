"""Keeps a spreadsheet from running users' text as a formula, in a way that can be undone."""

import polars as pl

# A leading apostrophe makes a spreadsheet show the cell as text. Text that already has apostrophes there
# gains one too, so that taking one off always restores it.
_FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"  # an id such as -1 is harmless


def guarded(text: pl.Expr) -> pl.Expr:
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NUMBER)
    return pl.when(risky).then(text.str.replace("^", "'")).otherwise(text)


def unguarded(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(f"^'{_FORMULA}")).then(text.str.slice(1)).otherwise(text)
