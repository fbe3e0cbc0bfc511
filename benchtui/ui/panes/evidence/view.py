"""What one page of the Evidence pane shows. Computed in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from benchtui.api import Audit
from benchtui.audit.ranks.gates import standing
from benchtui.audit.ranks.leaderboard import leaderboard
from benchtui.audit.ranks.score_matrix import layout, named_rows
from benchtui.audit.ranks.uncertainty import check_units
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.present.document import Table, column
from benchtui.present.ranks.sections import section, standings, supported
from benchtui.present.ranks.sentences import verdict
from benchtui.present.ranks.summary import ranks_warnings, with_core_warnings
from benchtui.text import model_names
from benchtui.ui.panes.evidence.settings import settings_frame
from benchtui.ui.render import NARROWEST_SCROLLED
from benchtui.ui.widgets.layout import abridged

POLICY_PAGE = "policy"
PAGES = {
    POLICY_PAGE: "Policy",
    "models": "Scores",
    "gates": "Gates",
    "rules": "Other rules",
    "ungraded": "Ungraded runs",
    "dollars": "Dollars",
    "progress": "Progress",
    "components": "Components",
    "frequencies": "Rank frequencies",
    "tests": "Tests",
    "stability": "Sensitivity",
    "sweep": "Settings tried",
    "flips": "Swaps",
    "correlations": "Redundancy",
    "omissions": "Leave one out",
    "capabilities": "Coverage",
    "pareto": "Pareto",
}
MOST_ROWS = 50_000  # of a table that can be very long; its export is whole
EDITED_HERE = ("gates", "capabilities")  # pages that are empty until the policy has an entry
_RESAMPLED = ("models", "frequencies", "tests")


@dataclass(frozen=True, eq=False)
class View:
    audit: Audit
    page: str
    table: Table
    #: Each scored task and family, and which of the two it is.
    names: Mapping[str, str]
    verdict: str = ""
    #: Why the policy gives no leaderboard. The policy's page still shows, so that it can be put right.
    error: str = ""
    #: The ranking, beside the policy's settings.
    ranking: Table | None = None
    #: The models' names for a narrow screen.
    short: Mapping[str, str] = field(default_factory=dict)
    notices: Sequence[Notice] = ()
    #: The pages that this data can fill.
    pages: Sequence[str] = (POLICY_PAGE,)


def build(audit: Audit, page: str) -> View:
    names = {name: by for by in ("family", "task") for name in named_rows(audit)[by]}
    try:
        standing(audit)
        check_units(audit)
    except InputError as error:
        return View(audit, POLICY_PAGE, _settings(audit), names, error=str(error))
    board, offered = leaderboard(audit), {POLICY_PAGE, *EDITED_HERE, *supported(audit)}
    page = page if page in offered else POLICY_PAGE
    short = dict(zip(board.models, model_names(board.models, NARROWEST_SCROLLED), strict=True))
    notices = ranks_warnings(audit) if page in _RESAMPLED else with_core_warnings(audit, board.notices)
    table = _settings(audit) if page == POLICY_PAGE else section(audit, page, MOST_ROWS)
    ranking = standings(audit) if page == POLICY_PAGE else None
    pages = [name for name in PAGES if name in offered]
    return View(audit, page, table, names, verdict(audit, short), "", ranking, short, notices, pages)


def _settings(audit: Audit) -> Table:
    setting = column("setting", "setting", lambda name: abridged(name, 30).ljust(30), words=True)
    frame = settings_frame(audit.policy, layout(audit).components)
    return Table(POLICY_PAGE, "Policy", (setting, column("value", "value")), frame)
