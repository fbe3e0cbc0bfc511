"""Flags, notes, exclusion, undo and redo."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchtui.audit.weights.weights import weights
from benchtui.benchmark.dataset import Rows
from benchtui.errors import InputError
from benchtui.store.database import Edit
from benchtui.store.locate import Offer
from benchtui.store.marks import FLAGGED
from benchtui.store.store import Store
from benchtui.text import counted
from benchtui.ui.pane import Pane
from benchtui.ui.session import Session
from benchtui.ui.widgets.dialogs import Choice, Option, Prompt


def _picked(pane: Pane[Any]) -> Rows:
    if not len(rows := pane.picked()):
        raise InputError(f"No item is selected. Select one in Items ({pane.session.key('pane.items')}).")
    return rows


def named(session: Session, rows: Rows) -> str:
    return session.state.name(int(rows[0])) if len(rows) == 1 else counted(len(rows), "item")


def confirming(session: Session, what: str) -> Callable[[Edit | None], None]:
    """Make the callback that confirms an edit once it is saved."""
    undo = session.key("app.undo")
    return lambda edit: session.notify(f"{what}. {undo} undoes it." if edit else "Nothing changed.")


def next_steps(session: Session) -> str:
    exclude, export, freeze = map(session.key, ("app.exclude_flagged", "app.export", "app.freeze"))
    return f"{exclude} excludes the flagged, {export} exports them, and {freeze} freezes an edition."


def set_status(
    session: Session,
    rows: Rows,
    status: str,
    reason: str | None = None,
    fault: str | None = None,
    via: str | None = None,
) -> None:
    via = via or session.via(rows)
    verb = {FLAGGED: "Flagged", "kept": "Kept", "": "Unmarked"}[status]
    said = confirming(session, f"{verb} {named(session, rows)}")
    session.save(lambda store: store.mark(rows, status, reason, fault=fault, via=via), said)


def ask_reason(
    session: Session, rows: Rows, suggested: str = "", then: Callable[[str], None] | None = None
) -> None:
    """Ask why the items are flagged, and flag them unless `then` takes the answer."""
    then = then or (lambda why: set_status(session, rows, FLAGGED, why or None))
    hint = "Type a reason, or → to add to this one. Enter flags; Esc cancels."
    session.ask(
        Prompt(f"Reason to flag {counted(len(rows), 'item')}", then, suggested, hint=hint, selected=True)
    )


def flag(pane: Pane[Any]) -> None:
    session, rows = pane.session, _picked(pane)
    if session.state.marks.get(int(rows[0])).get("flag") == FLAGGED and len(rows) == 1:
        set_status(session, rows, "")
    elif len(rows) == 1:
        set_status(session, rows, FLAGGED)
    else:
        ask_reason(session, rows)


def note(pane: Pane[Any]) -> None:
    session, rows = pane.session, _picked(pane)
    before = session.state.marks.get(int(rows[0])).get("note") if len(rows) == 1 else ""

    def write(text: str) -> None:
        what = f"{'Saved the note on' if text else 'Removed the note from'} {named(session, rows)}"
        session.save(lambda store: store.set_note(rows, text), confirming(session, what))

    hint = "Enter saves it; an empty note removes it. Esc cancels."
    session.ask(Prompt(f"Note on {named(session, rows)}", write, before or "", hint=hint))


def undo(pane: Pane[Any]) -> None:
    if pane.session.withdraw_edit():
        pane.session.notify("Withdrew the policy edit that was being checked.")
    else:
        _switch(pane.session, Store.undo, f"Undid: {{}}. {pane.session.key('app.redo')} redoes it.", "undo")


def redo(pane: Pane[Any]) -> None:
    _switch(pane.session, Store.redo, "Redid: {}.", "redo")


def _switch(session: Session, step: Callable[[Store], Edit | None], message: str, verb: str) -> None:
    def work(store: Store) -> tuple[Edit | None, list[int]]:
        edit = step(store)
        return edit, store.rows_of(edit) if edit and edit.count == 1 else []

    def done(outcome: tuple[Edit | None, list[int]]) -> None:
        edit, rows = outcome
        if rows:
            session.select(rows[0])
        session.notify(message.replace("{}", edit.summary, 1) if edit else f"There is nothing to {verb}.")

    session.save(work, done)


def exclude_flagged(pane: Pane[Any]) -> None:
    from benchtui.audit.ranks.removal import Removal, removal
    from benchtui.present.ranks.sentences import gainers_without
    from benchtui.ui.commands.removal_dialog import RemovalDialog

    session = pane.session
    if not session.state.marks.flagged:
        raise InputError(f"No item is flagged yet. Triage ({session.key('pane.triage')}) lists candidates.")
    ranks, freeze, back = map(session.key, ("pane.ranks", "app.freeze", "app.undo"))

    def apply(flagged: list[int]) -> None:
        what = counted(len(flagged), "flagged item")
        if session.audit.decisions.excluded.issuperset(flagged):
            session.notify("Each flagged item is already excluded, or is corrected.")
            return
        if mended := session.state.marks.flagged - len(flagged):
            what += f", and not the {mended:,} corrected"
        audit = session.audit
        said = f"Excluded {what}. {ranks} shows the leaderboard; {freeze} freezes it; {back} undoes."
        go_ahead = partial(exclude, session, flagged, said)

        def show(found: tuple[Removal, str]) -> None:
            if found[0].steps:
                session.ask(RemovalDialog(what, *found, session.key("app.exclude_flagged"), go_ahead))
            else:  # None of them has a weight, so there is nothing to lose.
                go_ahead()

        session.prepare(
            lambda: (removal(audit, flagged), gainers_without(audit, flagged)),
            show,
            "Weighing the flagged items",
        )

    session.consult(Store.flagged_rows, apply)


def exclude(session: Session, rows: list[int], said: str) -> None:
    """Leave items out, unless the rest could not then be weighed."""
    audit = session.audit

    def work(store: Store) -> None:
        weights(audit.with_decisions(audit.decisions.excluding(rows)))
        store.exclude(rows)

    session.save(work, lambda _: session.notify(said))


def offer_earlier_audit(session: Session) -> None:
    """Offer another file's work on the same items if this file is new, as after the sources moved."""

    def adopt(offer: Offer | None) -> None:
        if offer:
            said = "Carrying on with the earlier audit."
            session.save(lambda store: store.adopt(offer), lambda _: session.notify(said))

    def option(offer: Offer) -> Option:
        when = f"{counted(offer.edits, 'edit')}, the last on {offer.last_edit[:10]}"
        return Option(offer, f"Carry on: {when}", f"from {offer.sources[0]}" if offer.sources else "")

    def ask(offers: list[Offer]) -> None:
        if offers:
            text = "Nothing is saved for these sources yet, but the same items were audited before."
            options = [*map(option, offers[:8]), Option(None, "Start afresh")]
            session.ask(Choice("An earlier audit", options, adopt, current=offers[0], text=text))

    session.consult(lambda store: store.offers(), ask)
