"""The layouts of known tools and benchmarks. To add one, add its record to a module here."""

from collections.abc import Mapping
from typing import Any

from benchtui.sources import columns
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.layouts import places
from benchtui.sources.layouts.known import benchmarks, release, tools
from benchtui.sources.layouts.known.record import Known

#: A table has the first of these whose marks it bears.
KNOWN = (*release.RECORDS, *tools.RECORDS, *benchmarks.RECORDS)


def recognise(table: RawTable, outer: Mapping[str, Any]) -> Known | None:
    present = set(map(columns.squash, table.columns))

    def bears(mark: str) -> bool:
        return columns.squash(mark) in present if mark.isidentifier() else places.holds(mark, table, outer)

    return next((record for record in KNOWN if all(map(bears, record.marks))), None)
