"""Correcting an item's key or wording, as Triage and Inspect both do."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import click
from textual.app import App, SuspendNotSupported

from benchtui.audit import revised
from benchtui.audit.items.suspects import Votes
from benchtui.audit.mending import Corrections, Fix, changed_by, for_twins, source_item, source_key
from benchtui.benchmark.answers import key_name, option_letter, options_in
from benchtui.benchmark.decisions import Correction
from benchtui.errors import InputError
from benchtui.fixing import save_corrections
from benchtui.store.store import Store
from benchtui.text import counted, excerpt, listed, one_line
from benchtui.ui.item import cards
from benchtui.ui.item.fix_effect import effect
from benchtui.ui.pane import Pane
from benchtui.ui.widgets.dialogs import Confirm, KeyMenu, Option, Prompt
from benchtui.ui.widgets.table import Record
from benchtui.ui.widgets.text_box import TextBox

#: Makes an edit on the store's thread, says a sentence, and then calls back.
Save = Callable[[Callable[[Store], object], str, Callable[[], None]], None]


class Mender(NamedTuple):
    pane: Pane[Any]
    #: The item as it stands, from `cards.item_record`.
    record: Record
    votes: Votes | None = None
    #: The option that the strong models prefer to the key, if there is one.
    rival: int | None = None
    #: The queue that led to the item.
    via: str | None = None
    #: How a new key is saved, if the pane has more to do then. Triage goes on to the next item.
    save_key: Save | None = None

    def ask_key(self) -> None:
        letters = [vote for vote in self.votes.options if vote.option is not None] if self.votes else []
        count = len(self.record.get("choices") or letters)
        if count < 2:
            self._type_key()
            return
        last = min(count, cards.MOST_CHOICES) - 1
        entries = [Option(partial(self._rekey, at), "", key=option_letter(at)) for at in range(last + 1)]
        entries.append(Option(None, "that option", key=f"A-{option_letter(last)}"))
        if self.rival is not None:
            said = f"{option_letter(self.rival)}, as the strong models say"
            entries.insert(0, Option(partial(self._rekey, self.rival), said, key="Enter"))
        entries.append(Option(self._type_key, "several", key=","))
        if cards.OLD_KEY in self.record:
            entries.append(Option(partial(self._rekey, None), "the old key", key="Del"))
        self._menu(f"The right answer to {cards.name(self.record)} is", entries)

    def _menu(self, label: str, entries: list[Option]) -> None:
        self.pane.session.ask(KeyMenu(label, entries, lambda step: step()))

    def _type_key(self) -> None:
        key = self.record.get(cards.NEW_KEY, source_key(source_item(self.pane.session.audit, self._row)))
        if self.record.get("choices") or options_in(key):
            value = key if isinstance(key, str) else ",".join(map(option_letter, options_in(key)))
            hint = "B,D if either is right; B+D if both must be given."
        else:
            value, hint = key or "", "Write 7 | seven if either is right."
            if rival := next((v for v in self.votes.options if not v.is_key), None) if self.votes else None:
                hint = (
                    f"{counted(rival.count, 'strong model')} said {excerpt(one_line(rival.text), 60)}. {hint}"
                )
        hint += " An empty line restores the old key." if cards.OLD_KEY in self.record else ""
        label = f"Right answer to {cards.name(self.record)}"
        prompt = Prompt(label, lambda text: self._rekey(text or None), value, hint=hint, selected=True)
        self.pane.session.ask(prompt)

    @property
    def _row(self) -> int:
        return int(self.record["row"])

    def _rekey(self, key: int | str | None) -> None:
        fix = Fix(restore=("key",)) if key is None else Fix(key)
        if not (made := changed_by(self.pane.session.audit, {self._row: fix})):
            raise InputError("That is already the key.")
        new = (made[self._row] or Correction()).key
        now = "the source's again" if new is None else f"now {excerpt(key_name(new), 40)}"
        self._offer_twins(fix, made, f"The key of {cards.name(self.record)} is {now}.", self.save_key)

    def ask_edit(self) -> None:
        count = min(len(self.record.get("choices") or ()), cards.MOST_CHOICES)
        is_reworded = cards.OLD_WORDING in self.record
        if not count and not is_reworded:
            self._edit(None)
            return
        entries = [Option(partial(self._edit, None), "the question", key="Enter")]
        entries += [Option(partial(self._edit, at), "", key=option_letter(at)) for at in range(count)]
        if count:
            entries.append(Option(None, "that option", key=f"A-{option_letter(count - 1)}"))
        if is_reworded:
            entries.append(Option(partial(self._ask_if_cosmetic, Fix(), None), "cosmetic or not", key="Tab"))
            entries.append(
                Option(partial(self._reword, Fix(restore=("wording",))), "the old wording", key="Del")
            )
        self._menu(f"In {cards.name(self.record)}, edit", entries)

    def _edit(self, option: int | None) -> None:
        old = (self.record.get("text") if option is None else self.record["choices"][option]) or ""
        part = "The question" if option is None else f"Option {option_letter(option)}"

        def submit(text: str) -> None:
            if text == old:
                self.pane.session.notify("Nothing changed.")
                return
            fix = Fix(text=text) if option is None else Fix(options={option: text})
            changed_by(self.pane.session.audit, {self._row: fix})  # a refusal must leave the box open
            self._ask_if_cosmetic(fix, box)

        box = TextBox(
            f"{part} of {cards.name(self.record)}", old, submit, partial(in_own_editor, self.pane.app)
        )
        self.pane.session.ask(box)

    def _ask_if_cosmetic(self, fix: Fix, box: TextBox | None) -> None:
        audit = self.pane.session.audit
        board = audit.dataset.scores
        has_results = board is not None and board.per_item and revised.place_of(board, self._row) is not None
        if box and (not has_results or self._row in revised.stale(audit)):
            self._reword(fix)
            return
        answers = {True: ("y", "yes, it is cosmetic"), False: ("n", "no: leave them out until a rerun")}
        entries = [
            Option(partial(self._reword, Fix(None, fix.text, fix.options, cosmetic)), label, key=key)
            for cosmetic, (key, label) in answers.items()
        ]
        if box:
            entries.append(Option(partial(self.pane.session.ask, box), "", key="Esc"))
        self._menu("The models answered the old wording. Do their results still count?", entries)

    def _reword(self, fix: Fix) -> None:
        if not (made := changed_by(self.pane.session.audit, {self._row: fix})):
            raise InputError("It is so already.")
        new = made[self._row] or Correction()
        how = "is reworded" if new.text or new.options else "has the source's wording again"
        self._offer_twins(fix, made, f"{cards.name(self.record)} {how}.", None)

    def _offer_twins(self, fix: Fix, made: Corrections, said: str, save: Save | None) -> None:
        session, audit = self.pane.session, self.pane.session.audit

        def offer(twins: Corrections) -> None:
            if not twins:
                self._save(made, said, save)
                return
            who = listed([session.state.name(row) for row in twins])
            question = f"{who} {'asks' if len(twins) == 1 else 'ask'} the same. Make this fix there too?"
            both = partial(
                self._save, made | twins, f"{said[:-1]}, as in {counted(len(twins), 'twin')}.", save
            )
            session.ask(Confirm(question, both, partial(self._save, made, said, save)))

        session.prepare(lambda: for_twins(audit, {self._row: fix}), offer, "Finding twins")

    def _save(self, made: Corrections, said: str, save: Save | None) -> None:
        session, before = self.pane.session, self.pane.session.audit
        steps = f"{session.key('pane.ranks')} shows Ranks; " if before.dataset.scores else ""
        steps += f"{session.key('app.undo')} undoes."

        def measure() -> None:
            session.jobs.start(
                "effect",
                partial(effect, before, session.audit, self._row),
                lambda text: session.notify(f"{said} {text} {steps}"),
                label="Regrading",
            )

        edit = partial(save_corrections, made=made, via={self._row: self.via})
        if save:
            save(edit, said, measure)
        else:
            session.save(edit, lambda _: measure())


def in_own_editor(app: App[Any], text: str) -> str | None:
    """Let the user edit the text in $VISUAL or $EDITOR. None if they saved nothing."""
    try:
        with app.suspend():
            try:
                edited = click.edit(text, extension=".txt")
            except (click.ClickException, UnicodeError) as error:  # the screen must come back first
                edited, problem = None, str(error)
            else:
                problem = ""
    except SuspendNotSupported:
        problem = "This terminal cannot be handed over"
    if problem:
        raise InputError(f"{problem.rstrip('.')}. Set EDITOR to a program that saves UTF-8, or edit it here.")
    # Editors end a file with a line break.
    return edited if edited is None or text.endswith("\n") else edited.removesuffix("\n")
