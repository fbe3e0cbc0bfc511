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
from benchtui.present.ranks.sections import section, standings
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


def build(audit: Audit, page: str) -> View:
    names = {name: by for by in ("family", "task") for name in named_rows(audit)[by]}
    try:
        standing(audit)
        check_units(audit)
    except InputError as error:
        return View(audit, POLICY_PAGE, _settings(audit), names, error=str(error))
    board = leaderboard(audit)
    short = dict(zip(board.models, model_names(board.models, NARROWEST_SCROLLED), strict=True))
    notices = ranks_warnings(audit) if page in _RESAMPLED else with_core_warnings(audit, board.notices)
    table = _settings(audit) if page == POLICY_PAGE else section(audit, page)
    ranking = standings(audit) if page == POLICY_PAGE else None
    return View(audit, page, table, names, verdict(audit, short), "", ranking, short, notices)


def _settings(audit: Audit) -> Table:
    setting = column("setting", "setting", lambda name: abridged(name, 30).ljust(30), words=True)
    frame = settings_frame(audit.policy, layout(audit).components)
    return Table(POLICY_PAGE, "Policy", (setting, column("value", "value")), frame)
