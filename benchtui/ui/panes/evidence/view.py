"""What one page of the Evidence pane shows. Computed in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from rich.cells import cell_len

from benchtui.api import Audit
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.score_matrix import layout, named_rows
from benchtui.audit.ranks.uncertainty import check_units
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.present.document import Column as Format
from benchtui.present.document import Record, column
from benchtui.present.ranks.sections import section, standings
from benchtui.present.ranks.sentences import Section, verdict
from benchtui.present.ranks.summary import ranks_warnings, with_core_warnings
from benchtui.ui import look
from benchtui.ui.panes.evidence.settings import settings_frame
from benchtui.ui.panes.ranks.cells import model_names
from benchtui.ui.widgets.layout import abridged
from benchtui.ui.widgets.table import Cell, Column

POLICY_PAGE = "policy"
PAGES = {
    POLICY_PAGE: "Policy",
    "models": "Scores",
    "gates": "Gates",
    "components": "Components",
    "frequencies": "Frequencies",
    "tests": "Tests",
    "stability": "Sensitivity",
    "sweep": "Sweep",
    "flips": "Flips",
    "correlations": "Redundancy",
    "omissions": "Leave one out",
    "capabilities": "Coverage",
    "pareto": "Pareto",
}
_RESAMPLED = ("models", "frequencies", "tests")
_SAMPLE = 400  # rows that are measured for the columns' widths
_NARROWEST = 20  # a column of text gives way down to this
_WIDE = 130  # from this width, models keep their publisher's name
_STYLES = {"pass": look.GOOD, "fail": look.BAD} | dict.fromkeys(
    ("inconclusive", "gap", "unranked"), look.WARN
)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A section, and the widths of its columns with models' names in full and in short."""

    section: Section
    widths: Sequence[tuple[int, int]]
    short: Mapping[str, str]

    def columns(self, width: int) -> list[Column]:
        narrow = width < _WIDE
        return [
            self._column(each, widths[narrow], self.short if narrow else {}, width)
            for each, widths in zip(self.section.columns, self.widths, strict=True)
        ]

    @staticmethod
    def _column(each: Format, natural: int, names: Mapping[str, str], width: int) -> Column:
        def cell(record: Record) -> Cell:
            text = each.show(record)
            return (text, _STYLES[text]) if text in _STYLES else names.get(text, text)

        least = natural if each.numeric else min(natural, max(_NARROWEST, width // 5))
        return Column(each.title, each.title, least, right=each.numeric, widest=natural, cell=cell)


@dataclass(frozen=True, eq=False)
class View:
    audit: Audit
    page: str
    sheet: Sheet
    #: Each scored task and family, and which of the two it is.
    names: Mapping[str, str]
    verdict: str = ""
    #: Why the policy gives no leaderboard. The policy's page still shows, so that it can be put right.
    error: str = ""
    #: The ranking, beside the policy's settings.
    ranking: Sheet | None = None
    notices: Sequence[Notice] = field(default_factory=tuple)


def build(audit: Audit, page: str) -> View:
    names = {name: by for by in ("family", "task") for name in named_rows(audit)[by]}
    try:
        standing(audit)
        check_units(audit)
    except InputError as error:
        return View(audit, POLICY_PAGE, _settings(audit), names, error=str(error))
    board = leaderboard(audit)
    short = dict(zip(board.models, model_names(board.models, _NARROWEST), strict=True))
    notices = ranks_warnings(audit) if page in _RESAMPLED else with_core_warnings(audit, board.notices)
    sheet = _settings(audit) if page == POLICY_PAGE else _measured(section(audit, page), short)
    ranking = _measured(standings(audit), short) if page == POLICY_PAGE else None
    return View(audit, page, sheet, names, verdict(audit, short), ranking=ranking, notices=notices)


def _settings(audit: Audit) -> Sheet:
    frame = settings_frame(audit.policy, layout(audit).components)
    columns = (
        Format("setting", lambda record: abridged(record["setting"], 30), numeric=False),
        column("value", "value"),
    )
    return Sheet(Section(POLICY_PAGE, "Policy", "", frame, columns), [(30, 30), (200, 200)], {})


def _measured(part: Section, short: Mapping[str, str]) -> Sheet:
    rows = np.unique(np.linspace(0, part.frame.height - 1, min(part.frame.height, _SAMPLE)).astype(int))
    records = part.frame.select(pl.all().gather(rows)).to_dicts()
    widths = []
    for each in part.columns:
        texts = {each.show(record) for record in records} or {""}
        widths.append((max(map(cell_len, texts)), max(cell_len(short.get(text, text)) for text in texts)))
    return Sheet(part, widths, short)
