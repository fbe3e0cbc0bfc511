"""The Triage pane's behaviour."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from textual.app import ComposeResult

from benchtui.api import Audit
from benchtui.audit.items.dominance import all_dominators
from benchtui.audit.items.item_runs import has_transcripts
from benchtui.audit.items.queues import first_queue
from benchtui.audit.items.reviewed import NOT_LEARNT, SPOT_CHECK
from benchtui.audit.items.verdicts import verdicts
from benchtui.benchmark.dataset import Rows
from benchtui.benchmark.faults import FAULTS
from benchtui.errors import InputError
from benchtui.policy.fields import FIELDS
from benchtui.store.agreement import agreements
from benchtui.store.marks import FLAGGED, KEPT
from benchtui.store.store import Store
from benchtui.ui import look
from benchtui.ui.commands import marks
from benchtui.ui.item import cards, listing
from benchtui.ui.item.mend import Mender
from benchtui.ui.panes.triage import drawing, head, menus, opinions
from benchtui.ui.panes.triage.view import (
    BY_DOMINANCE,
    CONFLICTS,
    DOMINATED,
    OF_MARKS,
    SEARCH,
    SUSPECTS,
    Case,
    TriageView,
    build,
    case,
    cases_ahead,
)
from benchtui.ui.session import Session
from benchtui.ui.shell.startup import LARGE
from benchtui.ui.state import State, Topic
from benchtui.ui.widgets.dialogs import KeyMenu, Option, Prompt, Reader
from benchtui.ui.widgets.panel import TextPanel

LEAST_TABLE = 3  # lines; with fewer, the case takes them too
CASE_LAG = 0.07  # seconds: longer than the gap between repeats of a held key


def _alike(one: Audit | None, other: Audit) -> bool:
    """Whether two audits have the same numbers. A flag alone makes a new audit, and changes none."""
    return (
        one is not None
        and one.dataset is other.dataset
        and one.policy is other.policy
        and one.decisions.excluded is other.decisions.excluded
        and one.decisions.corrections is other.decisions.corrections
    )


class TriagePane(listing.ListPane[TriageView]):
    WORKING = "Building the queue"
    FOOTER = ("app.flag", "app.transcript")
    DEFAULT_CSS = "TriagePane #case { padding: 0 1; }"

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.queue_name: str | None = None  # None until the first view finds one that the data can fill
        self.table.empty = ""
        self._head, self._panel = TextPanel(id="head"), TextPanel(id="case")
        self.case: Case | None = None
        self._shown_key = ""
        self._matches: object = None  # the last search of the transcripts that was shown
        self._follow_selection = True
        #: In an open-ended queue: the rows passed over, and whether the next view moves to its first item.
        self._skipped: set[int] = set()
        self._moving_on = False
        #: There too: by status, the case that would follow a decision, and the one of them now on show.
        self._ahead: dict[str, Case] = {}
        self._coming: int | None = None
        #: The audits for which one verdict, and all of them, have been worked out and so are quick to get.
        self._quick_verdicts_for: Audit | None = None
        self._all_verdicts_for: Audit | None = None

    def compose(self) -> ComposeResult:
        yield from (self._head, self._panel, self.table)

    def activate(self) -> None:
        self._follow_selection = True
        if (matches := self.session.state.matches) is not self._matches:
            self._matches, self.queue_name = matches, SEARCH
            self.reload()
        super().activate()

    def compute(self, state: State) -> TriageView:
        view = build(
            state, self.queue_name or first_queue(state.audit), _alike(self._all_verdicts_for, state.audit)
        )
        if view.name == CONFLICTS:
            pairs = agreements(self.session.store.decisions())
            view = replace(view, agreement=" ".join(pair.sentence() for pair in pairs))
        return view if view.key == self._shown_key else view.resumed(self.session.store.position(view.key))

    def show(self, view: TriageView) -> None:
        session, key = self.session, self.session.key
        cursor = view.listing.position(session.state.row)
        if self._moving_on and view.key == self._shown_key:
            coming = view.listing.position(self._coming)
            coming = coming if coming is not None and coming in view.undecided else None
            places = (coming, view.first_undecided(self._passed_over), cursor)
            cursor = next((place for place in places if place is not None), None)
        self._moving_on, self._coming = False, None
        if view.key != self._shown_key:
            carried = self._follow_selection and session.row_was_chosen and cursor is not None
            cursor = cursor if carried else view.start
            if cursor and (carried or view.bookmarked):
                where = "The selected item is number" if carried else "Resumed at"
                session.notify(f"{where} {cursor + 1:,}. {key('move.first')} goes to the worst.")
        self.queue_name, self._shown_key, self._follow_selection = view.name, view.key, False
        self.table.range_start, self.table.frozen = None, listing.frozen(view.columns)
        self.table.show(view.items, view.columns if len(view.listing.rows) else [], cursor, view.listing.rows)
        self.set_notices(view.notices)
        self._head.show(lambda width, height: head.head(view, session.state.filter, key, width))
        self._arrive()
        if (
            view.name == DOMINATED
            and view.items.height <= LARGE
            and not _alike(self._all_verdicts_for, view.audit)
        ):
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
            self._panel.show(lambda width, height: head.nothing(view, session.key, width))
            self._share_height()

    def on_resize(self) -> None:
        self._share_height()

    def _share_height(self) -> None:
        """Give the case the lines that its question needs, and the queue's table what is left."""
        if not (view := self.view):
            return
        width, height = self.room
        top = 3 if view.name in OF_MARKS else 2
        room = max(height - top, 1)
        wanted = drawing.lines_wanted(view, self.case, width - 2) if self.case else 0
        lines = max(wanted, 14 if room < 30 else 21 if view.axes else 16)
        self.table.display = room - lines >= LEAST_TABLE
        self._head.styles.height, self._panel.styles.height = top, lines if self.table.display else room

    def _select(self, view: TriageView, row: int, chosen: bool = True) -> None:
        self.session.select(row, chosen)
        self.session.offered = (row, view.name) if view.kind.open_ended else None

    def changed(self, topic: Topic) -> None:
        if self._coming is None:
            super().changed(topic)

    def picked(self) -> Rows:
        """A key that tires of waiting must act on the question on show, which can be ahead of the list."""
        return super().picked() if self._coming is None else np.array([self._coming])

    def action_open(self) -> None:
        if self._coming is None:
            super().action_open()
        else:
            self.session.go_to_item(self._coming)

    def _draw(self, view: TriageView, found: Case) -> None:
        self.case = found
        self._share_height()
        self._panel.show(partial(drawing.evidence, view, found))

    @property
    def _passed_over(self) -> frozenset[int]:
        return frozenset(self._skipped if self.queue_name == SUSPECTS else ())

    def _moved(self, position: int, chosen: bool = True) -> None:
        if not (view := self.view):
            return
        row = int(view.listing.rows[position])
        self._coming, self._ahead = None, {}
        self._select(view, row, chosen)
        ahead = self._ahead

        def draw(found: Case) -> None:
            self._draw(view, found)
            if view.kind.open_ended:
                work = partial(cases_ahead, view, row, self._passed_over)
                self.follow("ahead", work, ahead.update, "Looking ahead")
            if found.dominator and found.dominator.verdict:
                self._quick_verdicts_for = view.audit
            elif found.dominator:
                self.follow("case", lambda: case(view, row, True), draw, "Checking the verdict")

        # The first verdict under a policy can take a bootstrap; later ones reuse it.
        at_once = _alike(self._quick_verdicts_for, view.audit)
        self.follow(
            "case", lambda: case(view, row, at_once), draw, "Reading the item", CASE_LAG if chosen else 0
        )

    def idle_actions(self) -> tuple[str, ...]:
        """Dominance is decided on numbers and by family, and the other queues by reading the question."""
        assert self.view
        unread: tuple[str, ...] = () if has_transcripts(self.view.audit) else ("app.transcript",)
        unread += () if "text" in self.view.items else ("triage.edit",)
        if self.view.axes:
            return "triage.fault", "triage.correct", *unread
        return ("triage.family", "triage.reason", *unread) + (
            () if "choices" in self.view.items else ("triage.correct",)
        )

    def _go_on(
        self, edit: Callable[[Store], object] | None, said: str = "", then: Callable[[], None] | None = None
    ) -> None:
        """Make an edit to what is picked, if there is one, and go to the next item once that is saved."""
        view, rows, session = self.view, self.picked(), self.session
        if not view or not len(rows):
            return
        if edit and view.kind.open_ended:
            self._learn(edit, said, then)
            return
        after = view.next_undecided(self.table.span[-1])
        target = (
            None if after is None or (edit and after in self.table.span) else int(view.listing.rows[after])
        )

        def work(store: Store) -> None:
            if edit:
                edit(store)
            store.set_position(view.key, target)

        def done(_: None) -> None:
            self.end_range()
            if target is None:
                session.notify(f"The queue is done. {marks.next_steps(session)}", look.GOOD)
            else:
                session.select(target)
                if said:
                    session.notify(said)
            if then:
                then()

        (session.save if edit else session.consult)(work, done)

    def _learn(self, edit: Callable[[Store], object], said: str, then: Callable[[], None] | None) -> None:
        """Make an edit in a queue whose next item is known only once the edit has been taken in."""
        assert self.view
        session, is_last = self.session, all(at in self.table.span for at in self.view.undecided[:2])

        def done(_: object) -> None:
            self.end_range()
            self._moving_on = True
            if not self.reloading:  # nothing changed
                self.reload()
            over = is_last and self.queue_name != SPOT_CHECK
            session.notify(f"The queue is done. {marks.next_steps(session)}" if over else said)
            if then:
                then()

        session.save(edit, done)

    def _decide(self, status: str, reason: str | None = None, fault: str | None = None) -> None:
        key, rows = self.session.key, self.picked()
        said = f"Kept {marks.named(self.session, rows)}. {key('app.undo')} undoes it." if len(rows) else ""
        if status == FLAGGED and self.view and len(rows):
            fault = fault or self.view.kind.fault or None
            said = f"Flagged {marks.named(self.session, rows)}{f' as {fault}' if fault else ''}. "
            said += f"{key('app.undo')} undoes; {key('app.exclude_flagged')} excludes the flagged."
        via = self.queue_name
        self._go_on(lambda store: store.mark(rows, status, reason or None, fault=fault, via=via), said)
        if len(rows) == 1 and fault not in NOT_LEARNT and status in self._ahead:
            self._show_ahead(self._ahead[status])

    def _show_ahead(self, coming: Case) -> None:
        """Put up the next question while the decision is saved. Keys wait until the queue has caught up."""
        assert self.view
        view = self.view

        def settled(_: None) -> None:
            if self.view is view and not self._moving_on:  # the decision could not be saved
                self._moved(self.table.cursor, chosen=False)

        self.session.jobs.drop(f"{self.id}/+")
        self._coming, self._ahead = coming.record["row"], {}
        self._select(view, coming.record["row"])
        self._draw(view, coming)
        self.session.consult(lambda store: None, settled)

    def _suggested_reason(self) -> str:
        assert self.view
        if self.view.name in OF_MARKS:  # with no new reason, the one that was given before stands
            return ""
        rows = self.picked()
        return self.view.queue.reason(int(rows[0])) if len(rows) == 1 else self.view.shared_reason

    def action_flag(self) -> None:
        if len(self.picked()) > 1:
            self.action_reason()
        else:
            self._decide(FLAGGED, self._suggested_reason())

    def action_reason(self) -> None:
        if len(rows := self.picked()):
            marks.ask_reason(self.session, rows, self._suggested_reason(), partial(self._decide, FLAGGED))

    def action_fault(self) -> None:
        if len(rows := self.picked()):
            options = [Option(fault, fault, key=str(number % 10)) for number, fault in enumerate(FAULTS, 1)]
            flag = partial(self._decide, FLAGGED, self._suggested_reason())
            self.session.ask(KeyMenu(f"Flag {marks.named(self.session, rows)} as", options, flag))

    def _mender(self) -> Mender:
        view, rows = self.view, self.picked()
        if not view or len(rows) != 1:
            raise InputError("Items are corrected one at a time. Drop the range first.")
        record = cards.item_record(view.audit, view.items, row := int(rows[0]))
        votes = self.case.votes if self.case and self.case.record["row"] == row else None
        rival = None if view.rivals is None or view.rivals[row] < 0 else int(view.rivals[row])
        return Mender(self, record, votes, rival, self.queue_name, self._go_on)

    def action_correct(self) -> None:
        self._mender().ask_key()

    def action_edit(self) -> None:
        self._mender().ask_edit()

    def action_keep(self) -> None:
        self._decide(KEPT)

    def action_keep_reason(self) -> None:
        if len(rows := self.picked()):
            label = f"Reason to keep {marks.named(self.session, rows)}"
            self.session.ask(Prompt(label, lambda why: self._decide(KEPT, why or None)))

    def action_skip(self) -> None:
        if self.queue_name == SPOT_CHECK:
            raise InputError("Passing over a random item would bias the estimate. Flag it or keep it.")
        if self.queue_name == SUSPECTS:
            self._skipped.update(self.picked().tolist())
        self._go_on(None)

    def action_flag_all(self) -> None:
        assert self.view
        if self.view.kind.open_ended:
            mark_range = self.session.key("triage.range")
            raise InputError(f"This queue draws on every unread item. {mark_range} starts a range to flag.")
        if not len(self.view.undecided):
            raise InputError("No undecided item is left in this queue.")
        rows, fault = self.view.listing.rows[self.view.undecided], self.view.kind.fault or None
        flag = partial(marks.set_status, self.session, rows, FLAGGED, fault=fault, via=self.queue_name)
        marks.ask_reason(self.session, rows, self.view.shared_reason, flag)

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
        self.queue_name = self.queue_name if self.queue_name in BY_DOMINANCE else DOMINATED
        self.session.edit_policy(self.session.policy.replace(**changes), weighs=False)

    def action_queue(self) -> None:
        def use(name: str) -> None:
            self.queue_name = name
            self.reload()

        menu = partial(menus.queues, self.session, self.session.state, self.queue_name, use)
        self.session.prepare(menu, self.session.ask, "Filling the queues")

    def action_spot_check(self) -> None:
        self.queue_name = SUSPECTS if self.queue_name == SPOT_CHECK else SPOT_CHECK
        self.reload()

    def action_opinions(self) -> None:
        if not (self.case and self.case.opinions):
            raise InputError(
                "No judge has given a verdict on this item. `benchtui judge --ask faults` asks one."
            )
        title = f"Second opinions on {cards.name(self.case.record)}"
        self.session.ask(Reader(title, partial(opinions.in_full, self.case.opinions)))

    def action_family(self) -> None:
        assert self.view
        self.session.prepare(partial(menus.groups, self.session, self.view), self.session.ask, "Counting")

    def action_open_rival(self) -> None:
        other = self.case and (self.case.other["row"] if self.case.other else self.case.twin)
        if not isinstance(other, int):
            raise InputError("No twin or dominating item is on show.")
        self.session.go_to_item(other)

    def action_rivals(self) -> None:
        if not (self.case and self.case.dominator):
            raise InputError("No dominating item is on show.")
        session, audit, row = self.session, self.session.audit, self.case.record["row"]
        label = f"dominate {session.state.name(row)}"
        session.prepare(
            lambda: all_dominators(audit, row), lambda rows: session.show_items(rows, label), "Comparing"
        )
