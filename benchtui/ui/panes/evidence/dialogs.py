"""The dialogs that edit the composite policy."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct, structs

from benchtui.analysis.filters import columns_used
from benchtui.errors import InputError
from benchtui.policy.composite import Component, Composite, Gate
from benchtui.policy.model import Policy
from benchtui.policy.record import records
from benchtui.text import counted, typed
from benchtui.ui.commands.filters import SqlCompleter
from benchtui.ui.panes.evidence.settings import CAPABILITIES, COMPONENTS, GATES, LISTED, POLICY, value_of
from benchtui.ui.session import Session
from benchtui.ui.widgets.dialogs import Checklist, Choice, Confirm, Option, Prompt

_GATE = records(Gate)
_TEXT = {"claim", "not_covered", "resample", "component", "where"}
_BOUND = re.compile(r"(>=|<=|at least|at most)?\s*(\S+)", re.IGNORECASE)


def _parsed(name: str, text: str) -> float | str:
    """What is no number stays text, for the policy to refuse in its own words."""
    if name == "where":
        columns_used(text)  # refuses bad SQL while it can be retyped
    if name in _TEXT:
        return text
    with suppress(ValueError):
        return float(text)
    return text.lower()


def _default(kind: type[Struct], name: str) -> Any:
    return getattr(kind(), name)


class Editing:
    """`names` maps each scored task and family to which it is."""

    def __init__(self, session: Session, names: Mapping[str, str]) -> None:
        self._session, self._names = session, names

    @property
    def _composite(self) -> Composite:
        return self._session.policy.composite

    def edit(self, home: str, name: str) -> None:
        if home == GATES:
            self._gate(name) if name else self._ask_name(GATES, "gate", self._new_gate)
        elif home == CAPABILITIES:
            self._capability(name) if name else self._ask_name(CAPABILITIES, "capability", self._capability)
        elif home == COMPONENTS:
            self._component(name)
        else:
            self._field(name)

    def reset(self, home: str, name: str) -> None:
        if home not in (GATES, CAPABILITIES, COMPONENTS):
            self._set(name, _default(Policy if home == POLICY else Composite, name))
        elif name in getattr(self._composite, home):
            self._enter(home, name, None, f"Removed {name} from the policy.")

    def _enter(self, table: str, name: str, entry: object, label: str = "") -> None:
        self._session.edit_policy(
            self._session.policy.replace(composite=self._composite.with_entry(table, name, entry)), label
        )

    def _set(self, name: str, value: object) -> None:
        policy, composite = self._session.policy, self._composite
        if LISTED[name][0] == POLICY:
            self._session.edit_policy(policy.replace(**{name: value}))
        elif name == "by" and value != composite.by and composite.components:
            question = f"This drops the settings of {counted(len(composite.components), 'component')}. Go on?"
            cleared = policy.replace(composite=composite.replace(by=value, components={}))
            self._session.ask(Confirm(question, lambda: self._session.edit_policy(cleared)))
        else:
            self._session.edit_policy(policy.replace(composite=composite.replace(**{name: value})))

    def _prompt(self, label: str, name: str, now: object, hint: str, put: Callable[[Any], None]) -> None:
        """`put` is given None for an empty answer."""
        self._session.ask(
            Prompt(
                label,
                lambda text: put(_parsed(name, text) if text else None),
                typed(now),
                hint=hint,
                selected=name not in ("claim", "not_covered", "where"),
                complete=SqlCompleter(self._session) if name == "where" else None,
            )
        )

    def _field(self, name: str) -> None:
        (home, field), now = LISTED[name], value_of(self._session.policy, name)
        if field.choices:
            options = [Option(value, value, meaning) for value, meaning in field.choices.items()]
            chosen = partial(self._set, name)
            self._session.ask(Choice(field.label.capitalize(), options, chosen, current=now, text=field.help))
        else:
            default = _default(Policy if home == POLICY else Composite, name)
            self._prompt(
                field.label, name, now, field.help, lambda x: self._set(name, default if x is None else x)
            )

    def _entry(self, table: str, name: str, entry: Struct) -> None:
        """Pick one of a gate's or a component's fields, and then its value."""
        settings = records(type(entry))

        def put(field: str, value: object) -> None:
            changed = structs.replace(
                entry, **{field: _default(type(entry), field) if value is None else value}
            )
            self._enter(table, name, None if changed == Component() else changed)

        def chosen(field: str) -> None:
            now = getattr(entry, field)
            if choices := settings[field].choices:
                options = [Option(word, word or "unstated", meaning) for word, meaning in choices.items()]
                current = now or options[0].value
                self._session.ask(Choice(name, options, partial(put, field), current=current))
            elif field == "component":
                options = [Option("", "all items"), *self._named()]
                self._session.ask(Choice(f"What {name} measures", options, partial(put, field), current=now))
            else:
                self._prompt(field.replace("_", " "), field, now, settings[field].help, partial(put, field))

        fields = [Option(f, f.replace("_", " "), typed(getattr(entry, f)) or "unstated") for f in settings]
        self._session.ask(Choice(name, fields, chosen))

    def _component(self, name: str) -> None:
        self._entry(COMPONENTS, name, self._composite.components.get(name, Component()))

    def _gate(self, name: str) -> None:
        if name in self._composite.gates:
            self._entry(GATES, name, self._composite.gates[name])

    def _named(self) -> list[Option]:
        return [Option(name, name, kind) for name, kind in self._names.items()]

    def _ask_name(self, table: str, noun: str, then: Callable[[str], None]) -> None:
        def named(name: str) -> None:
            if not name or name in getattr(self._composite, table):
                raise InputError(f"Give a name that no other {noun} has.")
            then(name)

        self._session.ask(Prompt(f"name of the {noun}", named))

    def _new_gate(self, name: str) -> None:
        def ask_bound(**slice_: str) -> None:
            def bounded(text: str) -> None:
                if not (found := _BOUND.fullmatch(text)):
                    raise InputError("Write the bound as >= 0.8 or <= 0.05.")
                side = "at_most" if (found[1] or "").lower() in ("<=", "at most") else "at_least"
                gate = {**slice_, side: _parsed(side, found[2])}
                self._composite.with_entry(GATES, name, gate)  # refuse a wrong bound while it can be retyped
                self._prompt("minimum items", "min_items", 1, _GATE["min_items"].help, partial(sized, gate))

            hint = "On the slice's plain mean, in the scores' own units: >= 0.8, or <= 0.05."
            self._session.ask(Prompt("bound", bounded, hint=hint))

        def sized(gate: Mapping[str, object], size: object) -> None:
            entry = {**gate, "min_items": _default(Gate, "min_items") if size is None else size}
            self._enter(GATES, name, entry, f"Added the gate {name}.")

        def sliced(component: str | bool) -> None:
            if isinstance(component, str):
                ask_bound(component=component)
            else:
                self._prompt(
                    "where", "where", "", _GATE["where"].help, lambda sql: ask_bound(where=sql or "")
                )

        options = [Option("", "all items"), Option(True, "a filtered slice", "by SQL"), *self._named()]
        self._session.ask(Choice(f"What {name} measures", options, sliced))

    def _capability(self, name: str) -> None:
        self._session.ask(
            Checklist(
                f"What covers {name}",
                self._named(),
                partial(self._enter, CAPABILITIES, name),
                picked=[each for each in self._composite.capabilities.get(name, ()) if each in self._names],
                text="Pick none to declare a gap.",
            )
        )
