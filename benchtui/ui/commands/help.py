"""Help, the warnings in full, the account of the sources, the palette and the theme."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.style import Style
from rich.text import Text

from benchtui.notice import Notice
from benchtui.policy.model import Policy
from benchtui.text import counted, one_line, printable
from benchtui.ui import look
from benchtui.ui.actions import FIRST_PANE, MOVES, PANES, Action, key_label, pane_module
from benchtui.ui.pane import Pane
from benchtui.ui.session import Session
from benchtui.ui.shell.config import config_path
from benchtui.ui.widgets.dialogs import Choice, Option, Reader
from benchtui.ui.widgets.layout import fit, hanging, heading

_STATUS = {"read": ("✓ ", look.GOOD), "skipped": ("· ", look.DIM), "warning": ("⚠ ", look.WARN)}


def home_as_tilde(path: Path | str) -> str:
    path = Path(path)
    return one_line(str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path))


def _keys(action: Action) -> str:
    return " ".join(map(key_label, action.keys))


def _listed(pairs: Iterable[tuple[str, str]], style: Style, width: int) -> Iterator[Text]:
    pairs = list(pairs)
    column = min(max((len(name) for name, _ in pairs), default=0), width // 3)
    for name, meaning in pairs:
        if len(name) > column:
            yield Text(name, style)
        yield from hanging(Text(fit(name if len(name) <= column else "", column + 2), style), meaning, width)


def help(pane: Pane[Any]) -> None:
    session, name = pane.session, pane.id or FIRST_PANE
    module, actions = pane_module(name), session.keymap.actions(name)
    glossary: Mapping[str, str] = module.GLOSSARY

    def explained(scope: str) -> list[tuple[str, str]]:
        chosen = [action for action in actions if action.id.startswith(f"{scope}.")]
        return [(_keys(action) or session.key(action.id), action.help) for action in chosen]

    def content(width: int) -> Iterator[Text]:
        moves = [(_keys(action), action.help) for action in actions[-len(MOVES) :]]
        panes = ", ".join(f"{session.key(f'pane.{each}')} {each.title()}" for each in PANES)
        yield Text(module.ABOUT)
        sections = {
            "Keys here": explained(name),
            "Terms": list(glossary.items()),
            "Keys everywhere": [("panes", panes), *explained("app")],
            "Moving": moves,
        }
        for title, pairs in sections.items():
            if pairs:
                yield from (Text(), heading(title, width))
                yield from _listed(pairs, look.BOLD if title == "Terms" else look.KEY, width)
        yield from (Text(), Text(f"Keys and colours can be set in {home_as_tilde(config_path())}.", look.DIM))

    session.ask(Reader(f"Help: {name.title()}", content))


def warnings(pane: Pane[Any]) -> None:
    if pane.all_notices:
        read_notices(pane.session, pane.all_notices, counted(len(pane.all_notices), "warning"))
    else:
        pane.session.notify("This pane has no warnings.")


def read_notices(session: Session, notices: Sequence[Notice], title: str) -> None:
    def content(width: int) -> Iterator[Text]:
        for number, notice in enumerate(notices):
            if number:
                yield Text()
            yield Text(f"⚠ {one_line(notice.title)}", look.WARN + look.BOLD)
            yield from hanging(Text("  "), notice.text, width)

    session.read_notices.update(notices)
    session.ask(Reader(title, content))


def greet(session: Session, options: str) -> None:
    """Say what was read and which policy is in force, or else the options just chosen."""
    if options:
        session.notify(f"To read these columns the same way again, add: {options}")
        return
    statuses = Counter(note.status for note in session.audit.dataset.notes)
    parts = [f"Read {counted(statuses['read'], 'source')}"] if statuses["read"] else []
    if statuses["skipped"]:
        parts.append(f"skipped {statuses['skipped']:,}")
    if session.policy != Policy() and session.policy_origin:
        parts.append(f"policy: {session.policy_origin}")
    parts += ["edits are saved as you go", f"{session.key('app.sources')} details"]
    session.notify(" · ".join(parts), look.DIM)


def sources(pane: Pane[Any]) -> None:
    session, dataset = pane.session, pane.session.audit.dataset

    def content(width: int) -> Iterator[Text]:
        facts = [
            ("Saved in", home_as_tilde(session.store.path)),
            ("Author", session.store.author),
            ("Policy at start", session.policy_origin or "the defaults"),
            ("Items", f"{dataset.items.height:,}"),
        ]
        yield from _listed(facts, look.BOLD, width)
        yield from (Text(), heading("Read", width))
        for note in dataset.notes[:500]:
            name = (f"{home_as_tilde(note.path)}  " if note.path else "", look.BOLD)
            yield from hanging(
                Text(*_STATUS[note.status]), Text.assemble(name, printable(note.detail)), width
            )
        if len(dataset.notes) > 500:
            yield Text(f"and {len(dataset.notes) - 500:,} more; benchtui audit lists them all.", look.DIM)
        if dataset.about.credits:
            yield from (Text(), heading("Credits", width))
            yield from (Text(printable(credit)) for credit in dataset.about.credits)

    session.ask(Reader(f"Sources of {dataset.about.name}", content))


def palette(pane: Pane[Any]) -> None:
    """Offer every action: this pane's, the global ones, and then the other panes', which it switches to."""
    session = pane.session
    here = [a for a in session.keymap.actions(pane.id) if not a.id.startswith(("move.", "app.palette"))]
    options = [Option(action.id, action.label, action.help, _keys(action)) for action in here]
    for name in PANES:
        own = [a for a in session.keymap.actions(name) if a.id.startswith(f"{name}.") and name != pane.id]
        options += [Option(a.id, f"{name.title()}: {a.label}", a.help, _keys(a)) for a in own]
    session.ask(Choice("Commands", options, session.run))


def theme(pane: Pane[Any]) -> None:
    def use(name: str) -> None:
        pane.app.theme = name

    options = [Option("dark", "dark"), Option("light", "light")]
    options.append(Option("terminal", "terminal", "its own background and 16 colours"))
    pane.session.ask(Choice("Theme", options, use, current=pane.app.theme))
