"""The Triage pane's behaviour."""

from functools import partial

from textual.app import ComposeResult

from benchtui.api import Audit
from benchtui.audit.items.dominance import all_dominators
from benchtui.audit.items.queues import QUEUE_KINDS, Queue, queue
from benchtui.audit.items.verdicts import verdicts
from benchtui.errors import InputError
from benchtui.policy.fields import FIELDS
from benchtui.store.marks import FLAGGED, KEPT
from benchtui.store.store import Store
from benchtui.ui import look
from benchtui.ui.commands import filters, marks
from benchtui.ui.item import listing
from benchtui.ui.panes.triage import drawing
from benchtui.ui.panes.triage.view import DOMINATED, Case, TriageView, build, case, family_sizes
from benchtui.ui.session import Session
from benchtui.ui.shell.startup import LARGE
from benchtui.ui.state import State
from benchtui.ui.widgets.dialogs import Choice, Option
from benchtui.ui.widgets.panel import TextPanel

CASE_LAG = 0.07  # seconds: longer than the gap between repeats of a held key


class TriagePane(listing.ListPane[TriageView]):
    WORKING = "Building the queue"
    FOOTER = ("app.flag",)
    DEFAULT_CSS = "TriagePane #case { height: 3fr; min-height: 14; max-height: 23; padding: 0 1; }"

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.queue_name: str | None = None  # None until the first view finds one that the data can fill
        self.table.frozen, self.table.empty = 3, ""
        self._head, self._panel = TextPanel(id="head"), TextPanel(id="case")
        self.case: Case | None = None
        self._shown_key = ""
        self._follow_selection = True
        #: The audits for which one verdict, and all of them, have been worked out and so are quick to get.
        self._quick_verdicts_for: Audit | None = None
        self._all_verdicts_for: Audit | None = None

    def compose(self) -> ComposeResult:
        yield from (self._head, self._panel, self.table)

    def activate(self) -> None:
        self._follow_selection = True
        super().activate()

    def compute(self, state: State) -> TriageView:
        fillable = (name for name in QUEUE_KINDS if queue(state.audit, name).comparable)
        has_primitives = any(queue(state.audit, name).comparable for name in ("noisy", "stuck"))
        name = self.queue_name or (DOMINATED if has_primitives else next(fillable, DOMINATED))
        view = build(state, name, self._all_verdicts_for is state.audit)
        return view if view.key == self._shown_key else view.resumed(self.session.store.position(view.key))

    def show(self, view: TriageView) -> None:
        session, key = self.session, self.session.key
        cursor = view.listing.position(session.state.row)
        if view.key != self._shown_key:
            carried = self._follow_selection and session.row_was_chosen and cursor is not None
            cursor = cursor if carried else view.start
            if cursor and (carried or view.bookmarked):
                where = "The selected item is number" if carried else "Resumed at"
                session.notify(f"{where} {cursor + 1:,}. {key('move.first')} goes to the worst.")
        self.queue_name, self._shown_key, self._follow_selection = view.name, view.key, False
        self.table.range_start = None
        self.table.show(view.items, view.columns if len(view.listing.rows) else [], cursor, view.listing.rows)
        self.set_notices(view.notices)
        self._head.show(lambda width, height: drawing.head(view, session.state.filter, key, width))
        self._arrive()
        if view.name == DOMINATED and view.items.height <= LARGE and self._all_verdicts_for is not view.audit:
            self.follow("verdicts", lambda: verdicts(view.audit), self._judged, "Checking the verdicts")

    def _judged(self, _: object) -> None:
        self._all_verdicts_for = self.session.audit
        self.reload()

    def entered(self) -> None:
        if self.session.row_was_chosen:
            self.changed("row")
        self._follow_selection = False
        self._arrive()

    def _arrive(self) -> None:
        view, session = self.view, self.session
        assert view
        if self.table.count:
            session.listing = view.listing
            self._moved(self.table.cursor, chosen=False)
        else:
            self.case = None
            self._panel.show(
                lambda width, height: drawing.nothing(view, session.state.filter, session.key, width)
            )

    def _moved(self, position: int, chosen: bool = True) -> None:
        if not (view := self.view):
            return
        row = int(view.listing.rows[position])
        self.session.select(row, chosen)

        def draw(found: Case) -> None:
            self.case = found
            self._panel.show(lambda width, height: drawing.evidence(found, view.queue.about, width, height))
            if found.verdict:
                self._quick_verdicts_for = view.audit
            elif found.rival:
                self.follow("case", lambda: case(view, row, True), draw, "Checking the verdict")

        # The first verdict under a policy can take a bootstrap; later ones reuse it.
        at_once = self._quick_verdicts_for is view.audit
        self.follow("case", lambda: case(view, row, at_once), draw, "Comparing", CASE_LAG if chosen else 0)

    def _decide(self, status: str | None, reason: str | None = None) -> None:
        """Mark what is picked, unless `status` is None, and go on once that is saved."""
        view, rows, session = self.view, self.picked(), self.session
        if not view or not len(rows):
            return
        after = view.next_undecided(self.table.span[-1])
        target = (
            None if after is None or (status and after in self.table.span) else int(view.listing.rows[after])
        )
        what, key = marks.named(session, rows), session.key

        def work(store: Store) -> None:
            if status:
                store.mark(rows, status, reason=reason)
            store.set_position(view.key, target)

        def done(_: None) -> None:
            self.end_range()
            exclude, export, undo = map(key, ("app.exclude_flagged", "app.export", "app.undo"))
            if target is None:
                said = f"The queue is done. {exclude} excludes the flagged; {export} exports them."
                session.notify(said, look.GOOD)
                return
            session.select(target)
            if status == FLAGGED:
                session.notify(f"Flagged {what}. {undo} undoes; {exclude} excludes the flagged.")
            elif status:
                session.notify(f"Kept {what}. {undo} undoes it.")

        (session.save if status else session.consult)(work, done)

    def _suggested_reason(self) -> str:
        assert self.view
        rows = self.picked()
        return self.view.queue.reason(int(rows[0])) if len(rows) == 1 else self.view.shared_reason

    def action_flag(self) -> None:
        if len(self.picked()) > 1:
            self.action_reason()
        elif len(self.picked()):
            self._decide(FLAGGED, self._suggested_reason())

    def action_reason(self) -> None:
        if len(rows := self.picked()):
            marks.ask_reason(self.session, rows, self._suggested_reason(), partial(self._decide, FLAGGED))

    def action_keep(self) -> None:
        self._decide(KEPT)

    def action_skip(self) -> None:
        self._decide(None)

    def action_flag_all(self) -> None:
        assert self.view
        if not len(self.view.undecided):
            raise InputError("No undecided item is left in this queue.")
        marks.ask_reason(self.session, self.view.listing.rows[self.view.undecided], self.view.shared_reason)

    def action_axes(self) -> None:
        choices = list(FIELDS["pareto"].choices)
        self._edit(pareto=choices[(choices.index(self.session.policy.pareto) + 1) % len(choices)])

    def action_within(self) -> None:
        self._edit(within_family=not self.session.policy.within_family)

    def action_adjust(self) -> None:
        adjust = not self.session.policy.adjust_position
        said = "Cost and sigma are now adjusted where answer position drives them." if adjust else ""
        self.session.edit_policy(self.session.policy.replace(adjust_position=adjust), said)

    def _edit(self, **changes: object) -> None:
        self.queue_name = DOMINATED
        self.session.edit_policy(self.session.policy.replace(**changes), weighs=False)

    def action_queue(self) -> None:
        def describe(found: Queue) -> str:
            return (
                f"{len(found.rows):,} items ({found.comparable:,} comparable)"
                if found.comparable
                else "needs more data"
            )

        def use(name: str) -> None:
            self.queue_name = name
            self.reload()

        def menu() -> Choice:
            options = [Option(name, k.title, describe(queue(audit, name))) for name, k in QUEUE_KINDS.items()]
            return Choice("Queue", options, use, current=self.queue_name)

        audit = self.session.audit
        self.session.jobs.start("filter", menu, self.session.ask, label="Counting")

    def action_family(self) -> None:
        view, session = self.view, self.session
        assert view

        def menu() -> Choice:
            each = [Option(filters.equals("family", name), name, f"{n:,}") for name, n in family_sizes(view)]
            options = [Option("", "All families", f"{len(view.queue.rows):,}"), *each]
            return Choice("Family", options, lambda text: session.set_filter(text=text), current=current)

        current = session.state.filter.text
        session.jobs.start("filter", menu, session.ask, label="Counting")

    def _pair(self) -> tuple[int, int]:
        """Give the rows of the item on show and of its dominator."""
        if not (self.case and self.case.rival):
            raise InputError("No dominating item is on show.")
        return self.case.record["row"], self.case.rival["row"]

    def action_open_rival(self) -> None:
        self.session.go_to_item(self._pair()[1])

    def action_rivals(self) -> None:
        session, audit, row = self.session, self.session.audit, self._pair()[0]
        label = f"dominate {session.state.name(row)}"
        session.jobs.start(
            "filter", lambda: all_dominators(audit, row), lambda rows: session.show_items(rows, label)
        )
