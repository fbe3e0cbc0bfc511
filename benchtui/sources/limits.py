"""The largest inputs that are read. Each is far above real use, and is checked before memory is spent."""

from benchtui.errors import InputError

MAX_ITEMS = 20_000_000
MAX_TABLE_ROWS = 1_000_000_000  # of one Parquet table, such as a panel
MAX_SCORE_CELLS = 1_000_000_000  # items times models
MAX_COLUMNS = 20_000
MAX_SHEET_CELLS = 100_000_000
MAX_LINE_BYTES = 64 << 20
MAX_TEXT_BYTES = 16 << 30  # of a text table, after decompression
MAX_DOCUMENT_BYTES = 2 << 30  # of a file that is parsed whole: one JSON document, or a workbook
HELD_UNCHECKED = 128 << 20  # a longer log is measured against the limits first, and then read again
MAX_EXPANSION = 1_000  # bytes out for each byte in, once past EXPANSION_ALLOWANCE
EXPANSION_ALLOWANCE = 64 << 20


def check(path: object, what: str, amount: int, limit: int, remedy: str) -> None:
    if amount > limit:
        raise InputError(f"{path} has more than {limit:,} {what}, which is the limit. {remedy}")


def expansion_limit(packed_bytes: int, most: int = MAX_TEXT_BYTES) -> int:
    """How many bytes a compressed file of this size may unpack to."""
    return min(most, max(EXPANSION_ALLOWANCE, packed_bytes * MAX_EXPANSION))
