"""What surrounds a pane: the top line, the warnings line, the footer, and the placard in its place."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.progress import Cancelled
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.actions import PANES, Keymap, key_label
from benchtui.ui.shell.jobs import Job
from benchtui.ui.widgets.layout import abridged, clip, fit, hints, spread, wrap

#: The global actions that follow a pane's own in the footer, while there is room.
_EVERYWHERE = ("app.export", "app.undo", "app.palette")


def tabs(keymap: Keymap, current: str, width: int) -> list[Text]:
    """Draw a tab for each pane. They give up their padding, then their names, as the screen narrows."""
    made = []
    for name in PANES:
        key = keymap.key(f"pane.{name}")[:3]
        title = name.title() if width >= 72 or name == current else ""
        tab = Text(f" {key} {title} " if width >= 100 else f" {key}{' ' if width >= 90 else ''}{title}")
        if name == current:
            tab.stylize(look.CURSOR + look.BOLD, 0 if width >= 100 else 1)
        else:
            tab.stylize(look.KEY, 1, 1 + len(key))
        made.append(tab)
    return made


def top_line(pane_tabs: Sequence[Text], name: str, simulated: bool, rule: str, width: int) -> Text:
    left = Text().join(pane_tabs)
    room = width - left.cell_len - 1
    short = abridged(one_line(name), max(room - len(rule) - 4, 9))
    data, label = Text(short, look.BOLD), Text("simulated" if simulated else "", look.WARN + look.BOLD)
    for parts in ([data, label, Text(rule)], [label or data, Text(rule)], [label or data]):
        right = Text(" · ").join({part.plain: part for part in parts if part}.values())
        if right.cell_len <= room:
            break
    right = clip(right, max(room, label.cell_len))
    return spread(left, right + Text(" ") if right.cell_len < room else right, width)


def notice_line(notices: Sequence[Notice], key: str, width: int) -> Text:
    """List as many whole titles as fit, and a count of the rest."""
    ending = hints([(key, "read ")])
    for count in range(len(notices), 0, -1):
        rest = f" · {len(notices) - count} more" if count < len(notices) else ""
        line = Text(" ⚠ " + " · ".join(one_line(n.title) for n in notices[:count]) + rest, look.WARN)
        if line.cell_len + ending.cell_len < width:
            return spread(line, ending, width)
    return spread(line, ending, width) if notices else Text()


def progress_text(job: Job, key: str) -> Text:
    share = "…" if job.share is None else f" {min(job.share, 1):.0%}"
    line = Text.assemble((fit(job.label, 36).rstrip() + share, look.ACCENT))
    return line + Text("  ") + hints([(key, "stop")]) if job.cancellable else line


def key_hints(keymap: Keymap, pane: str | None, also: Sequence[str], width: int) -> Text:
    """The main keys that fit, always ending with help. `also` names global actions that lead."""
    actions = {action.id: action for action in keymap.actions(pane) if action.keys}
    own = [name for name, action in actions.items() if action.footer]
    wanted = [actions[name] for name in dict.fromkeys([*also, *own, *_EVERYWHERE]) if name in actions]
    pairs = [(key_label(action.keys[0]), action.label) for action in wanted]
    last = [(keymap.key("app.help"), "help")]
    while pairs and hints(pairs + last).cell_len + 1 > width:
        pairs.pop()
    return Text(" ") + hints(pairs + last)


def explain(error: Exception) -> str:
    if isinstance(error, Cancelled):
        return "Cancelled."
    if isinstance(error, InputError):
        return str(error)
    return f"This is a fault in benchtui ({type(error).__name__}: {error}). Your saved edits are safe."


def placard(title: str, text: str, style: Style, width: int, height: int) -> list[Text]:
    inner = min(width - 4, 72)
    lines = [*wrap(title, inner, style + look.BOLD), Text(), *wrap(text, inner)]
    margin = Text(" " * ((width - inner) // 2))
    return [Text()] * ((height - len(lines)) // 3) + [Text.assemble(margin, line) for line in lines]
