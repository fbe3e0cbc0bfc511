"""The state that the panes share, and every way to change it. Call it from the UI thread only."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from rich.style import Style
from rich.text import Text

from benchtui.api import Audit
from benchtui.audit.weights.rules import rule
from benchtui.audit.weights.weights import weights
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.policy.model import Policy
from benchtui.progress import Cancelled
from benchtui.store.store import Store
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.actions import FIRST_PANE, Keymap
from benchtui.ui.shell import chrome
from benchtui.ui.shell.jobs import Jobs
from benchtui.ui.shell.saver import Saver, StoreContents, StoreTask
from benchtui.ui.shell.startup import Workspace
from benchtui.ui.state import Filter, ItemOrder, State, Topic
from benchtui.ui.widgets.dialogs import Dialog

if TYPE_CHECKING:
    from benchtui.audit.items.transcript_search import Matches

Result = TypeVar("Result")
EXPORT_JOBS = "export "  # and the path
ANSWER_JOB = "answer"


class Shell(Protocol):
    """What a session needs of the application around it."""

    jobs: Jobs
    keymap: Keymap

    def call_later(self, callback: Callable[..., Any], *args: Any) -> bool: ...
    def run_soon(self, action_id: str) -> None: ...
    def announce(self, topic: Topic) -> None: ...
    def overlay(self, shown: Text | Dialog) -> None: ...
    def work_changed(self) -> None: ...
    def repaint(self) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...


class Session:
    def __init__(self, opened: Workspace, shell: Shell) -> None:
        self._shell, self.jobs, self.keymap = shell, shell.jobs, shell.keymap
        #: `run` takes any action's id, such as "pane.items", and runs it as if its key were pressed.
        self.run, self.repaint, self.copy = shell.run_soon, shell.repaint, shell.copy_to_clipboard
        #: Gives the key that runs an action, for use in a sentence. Users can remap it.
        self.key = shell.keymap.key
        self.store, self.policy_origin = opened.store, opened.policy_origin
        self._saver = Saver(opened.store, opened.audit.dataset, partial(shell.call_later, self._on_stored))
        self.saved = self._saver.saved
        self.state = State(opened.audit.with_decisions(self.saved.decisions), self.saved.marks)
        #: The rule in use, after any fallback. Empty until that is known.
        self.rule = opened.audit.policy.rule or ""
        #: The list that the selected item was last reached through, for stepping to its neighbours.
        self.listing: ItemOrder | None = None
        #: False while the selected item is merely where a list's cursor happened to start.
        self.row_was_chosen = False
        #: The row that an open-ended queue last showed, and that queue, which gets any decision on it.
        self.offered: tuple[int, str] | None = None
        self.previous_pane = FIRST_PANE
        #: The warnings that the user has read in full, which no longer lead.
        self.read_notices: set[Notice] = set()
        self.save_failed = self.failed_last = False
        #: Errors that are ours and not the user's. Tests insist on none.
        self.faults: list[Exception] = []
        self._requests: list[StoreTask] = []
        self._proposed: Policy | None = None

    def begin(self) -> None:
        self._saver.start()
        self._find_rule()

    def close(self) -> None:
        self._saver.close()

    @property
    def audit(self) -> Audit:
        return self.state.audit

    @property
    def policy(self) -> Policy:
        """The policy to edit. It is ahead of `audit.policy` during a check, so quick edits add up."""
        return self._proposed or self.audit.policy

    @property
    def unsaved(self) -> bool:
        return self._proposed is not None or any(request.edit for request in self._requests)

    @property
    def writing(self) -> bool:
        """Whether quitting now would lose an edit or an export."""
        return self.unsaved or self.jobs.running(EXPORT_JOBS)

    @property
    def busy(self) -> bool:
        """Whether the state is about to change, in answer to a key that was already pressed."""
        return self.unsaved or bool(self._requests) or self.jobs.running("filter")

    @property
    def answering(self) -> bool:
        """Whether a dialog or another pane is on its way, which the next keys are meant for."""
        return self.jobs.running(ANSWER_JOB)

    # Talking to the user

    def notify(self, text: str, style: Style = look.ACCENT) -> None:
        """Show a message above the footer, until the next key."""
        self._shell.overlay(Text().append(one_line(text), style))

    def fail(self, error: Exception) -> None:
        self.failed_last = True
        if isinstance(error, Cancelled):
            self.notify("Cancelled.", look.WARN)
            return
        if not isinstance(error, InputError):
            self.faults.append(error)
        self.notify(f"✗ {chrome.explain(error)}", look.BAD)

    def ask(self, dialog: Dialog) -> None:
        dialog.closed = False
        self._shell.overlay(dialog)

    def prepare(self, work: Callable[[], Result], done: Callable[[Result], None], label: str) -> None:
        """Work out what a key brings up, such as a dialog. Later keys wait until `done` has shown it."""
        self.jobs.start(ANSWER_JOB, work, done, label=label)

    # Selection and filter

    def select(self, row: int, chosen: bool = True) -> None:
        self.row_was_chosen = chosen or (self.row_was_chosen and row == self.state.row)
        if row != self.state.row:
            self._change("row", row=int(row))

    def via(self, rows: ArrayLike) -> str | None:
        """Name the queue that led to a decision on these rows, if one did."""
        return self.offered[1] if self.offered and np.ravel(rows).tolist() == [self.offered[0]] else None

    def set_filter(self, **changes: Any) -> None:
        """Change some of the filter's parts: text, quadrant, or rows and label."""
        self._change("filter", filter=replace(self.state.filter, **changes))

    def show_items(self, rows: ArrayLike, label: str) -> None:
        """Open Items on these rows alone, in this order."""
        chosen = np.asarray(rows, np.intp)
        if len(chosen):
            self.select(chosen[0])
        self._change("filter", filter=Filter(rows=chosen, label=label))
        self.run("pane.items")

    def show_matches(self, matches: "Matches") -> None:
        """Open Triage on the items that a search of the transcripts found."""
        self.select(matches.rows[0])
        self._change("filter", matches=matches, filter=Filter())
        self.run("pane.triage")

    def go_to_item(self, row: int) -> None:
        """Select an item and open Inspect on it."""
        self.select(row)
        self.run("pane.inspect")

    def _change(self, topic: Topic, **parts: Any) -> None:
        self.state = replace(self.state, **parts)
        self._shell.announce(topic)

    # Edits

    def edit_policy(self, policy: Policy, label: str = "", weighs: bool = True) -> None:
        """Check the policy in a worker, then put it in force and save it. `label` is said once it is.

        An edit that cannot change the weights (`weighs` is False) is not refused for their sake.
        """

        def check() -> Audit:
            audit = before.with_policy(policy)
            if weighs:
                weights(audit)
            return audit

        def accept(audit: Audit) -> None:
            self._proposed = None
            self.save(lambda store: store.set_policy(policy, before.policy))
            self._set_audit(audit)
            if label:
                self.notify(label)

        def refuse(error: Exception) -> None:
            self._proposed = None
            self.fail(
                InputError(f"{error} The policy is unchanged.") if isinstance(error, InputError) else error
            )

        before, self._proposed = self.audit, policy
        self.jobs.start("policy", check, accept, refuse, label="Checking the policy")

    def withdraw_edit(self) -> bool:
        """Give up a policy edit that is still being checked."""
        self._proposed = None
        return self.jobs.drop("policy")

    def save(self, work: Callable[[Store], Result], done: Callable[[Result], None] | None = None) -> None:
        """Make an edit on the store's thread. `done` runs once it is on disk and the state has caught up."""
        self._submit(StoreTask(work, done or (lambda _: None)))

    def consult(self, work: Callable[[Store], Result], done: Callable[[Result], None] | None = None) -> None:
        """Use the store as `save` does, for work that the user would not call an edit."""
        self._submit(StoreTask(work, done or (lambda _: None), edit=False))

    def _submit(self, request: StoreTask) -> None:
        self._requests.append(request)
        self._saver.submit(request)
        self._shell.work_changed()

    def _on_stored(self, request: StoreTask | None, outcome: Any, saved: StoreContents) -> None:
        if request:
            self._requests.remove(request)
            if request.edit:
                self.save_failed = isinstance(outcome, Exception)
        self._catch_up(saved)
        if isinstance(outcome, Exception):
            self.fail(outcome)
        elif request:
            request.done(outcome)
        else:
            self.notify(f"From another session, {outcome[-1].author}: {outcome[-1].summary}")
        self._shell.work_changed()

    def _catch_up(self, saved: StoreContents) -> None:
        """Show what the file holds: after an undo, another's edit, or a save that failed."""
        self.saved = saved
        before, now = self.audit.decisions, saved.decisions
        if saved.marks is not self.state.marks:
            self._change("marks", marks=saved.marks, audit=self.audit.with_decisions(now))
        if before.excluded is not now.excluded or before.corrections is not now.corrections:
            self._set_audit(self.audit)
        if self.unsaved:
            return
        if saved.dataset is not self.audit.dataset:
            self._set_audit(Audit(saved.dataset, saved.policy, now))
        elif saved.policy != self.audit.policy:
            self._set_audit(self.audit.with_policy(saved.policy))

    def _set_audit(self, audit: Audit) -> None:
        self._change("audit", audit=audit.with_decisions(self.saved.decisions))
        self._find_rule()

    def _find_rule(self) -> None:
        def found(name: str) -> None:
            self.rule = name

        audit = self.audit
        self.rule = audit.policy.rule or self.rule
        self.jobs.drop("rule")
        if not audit.policy.rule:
            # The pane's own work comes first, and usually finds the rule on its way.
            self.jobs.start("rule", lambda: rule(audit).name, found, lambda _: found(""), last=True)
