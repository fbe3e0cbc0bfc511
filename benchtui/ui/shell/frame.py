"""The fixed parts of the screen, kept in step with the session: chrome, placard, message and dialog."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from rich.text import Text

from benchtui.progress import Cancelled
from benchtui.ui import look
from benchtui.ui.actions import FIRST_PANE, Keymap
from benchtui.ui.pane import Missing, Pane
from benchtui.ui.session import Session
from benchtui.ui.shell import chrome
from benchtui.ui.shell.jobs import Job, Jobs
from benchtui.ui.shell.startup import Opening
from benchtui.ui.widgets.dialogs import Dialog
from benchtui.ui.widgets.layout import clip, hanging, part_at, spread
from benchtui.ui.widgets.panel import TextPanel


class Frame:
    def __init__(self, keymap: Keymap, jobs: Jobs, opening: Opening, run: Callable[[str], None]) -> None:
        self._keymap, self._jobs, self.opening, self._run = keymap, jobs, opening, run
        self.session: Session | None = None
        self.pane: Pane[Any] | None = None
        self.dialog: Dialog | None = None
        #: Stands in for the warnings until the next key.
        self.message: Text | None = None
        self._top = TextPanel(self._draw_top, classes="line")
        self._top.clicked = self._click_tab
        self._placard = TextPanel(self._draw_placard, id="placard")
        self._notices = TextPanel(self._draw_notices, classes="line")
        self._footer = TextPanel(self._draw_footer, classes="line")
        self._overlay = TextPanel(id="overlay")
        self.widgets = (self._top, self._placard, self._notices, self._footer, self._overlay)
        self._drawn_from: dict[TextPanel, Hashable] = {}

    def take(self, key: str) -> bool:
        """Give a key to the dialog, if one is open."""
        self.message, dialog = None, self.dialog
        if dialog:
            action = self._keymap.find(None, key)
            try:
                dialog.press(key, action.name if action and action.id.startswith("move.") else None)
            finally:
                if dialog.closed and self.dialog is dialog:
                    self.dialog = None
        return dialog is not None

    def paste(self, text: str) -> None:
        if self.dialog:
            self.dialog.paste(text)
            self.repaint()

    def repaint(self) -> None:
        """Draw the parts whose contents have changed, which is cheap enough for every key."""
        pane, session = self.pane, self.session
        name, covered = pane and pane.id, not pane or pane.view is None
        if pane and pane.display == covered:
            pane.display = not covered
        if self._placard.display != covered:
            self._placard.display = covered
        work = self._progress()
        status = session and (session.state.marks.flagged, session.unsaved, session.save_failed)
        read = session and len(session.read_notices)
        shows = {
            self._top: (name, session and session.rule),
            self._placard: (name, work, pane and pane.trouble, pane and pane.reloading, self.dialog)
            if covered
            else None,
            self._notices: (pane and pane.all_notices, read, self.message and self.message.plain),
            self._footer: (name, work, status, pane and pane.main_actions()),
        }
        for panel, source in shows.items():
            if self._drawn_from.get(panel) != source:
                self._drawn_from[panel] = source
                panel.show()
        self.place_overlay()

    def fit_to(self, width: int) -> None:
        self._top.styles.height = chrome.header_height(width)
        self.place_overlay()

    def place_overlay(self) -> None:
        overlay = self._overlay
        if not overlay.is_attached:
            return
        width, height = overlay.app.size
        lines, x, y = [], 0, 0
        if self.dialog:
            lines = self.dialog.draw(width, height)[-height:]
            y = height - len(lines)
            if not self.dialog.at_foot:
                x, y = max((width - lines[0].cell_len) // 2, 0), y // 2
                width = min(lines[0].cell_len, width)
        elif self.message and self.message.cell_len >= width:
            lines = hanging(Text(" "), self.message, width - 1, most=8)
            y = max(height - 1 - len(lines), 0)
        if overlay.display != bool(lines):
            overlay.display = bool(lines)
        if lines:
            overlay.styles.offset, overlay.styles.width, overlay.styles.height = (x, y), width, len(lines)
            overlay.show(lambda width, height: [clip(line, width) for line in lines[:height]])

    def _tabs(self, width: int) -> list[dict[str, Text]]:
        folded = chrome.empty_panes(self.session.audit.dataset) if self.session else ()
        current = (self.pane.id if self.pane else None) or FIRST_PANE
        return chrome.tab_rows(self._keymap, current, folded, width)

    def _click_tab(self, x: int, y: int) -> None:
        for row in self._tabs(self._top.size.width)[y : y + 1]:
            if (at := part_at(row.values(), x)) is not None:
                self._run(f"pane.{list(row)[at]}")

    def _draw_top(self, width: int, height: int) -> list[Text]:
        rows = [Text().join(row.values()) for row in self._tabs(width)][:height]
        if not self.session:
            return chrome.header(rows, "", False, "", width)
        about = self.session.audit.dataset.about
        return chrome.header(rows, about.name, about.simulated, self.session.rule, width)

    def _progress(self) -> tuple[str, float | None] | None:
        """Give the label and the share done of the latest work that the user is waiting for."""
        waited_for: Sequence[Job | Opening] = self._jobs.slow() if self.session else [self.opening]
        return (waited_for[-1].label, waited_for[-1].share) if waited_for else None

    def _draw_placard(self, width: int, height: int) -> list[Text]:
        pane = self.pane
        if not pane or pane.reloading or not pane.trouble:
            work = None if self.dialog and not pane else self._progress()
            return chrome.waiting(*work, width, height) if work else []
        if isinstance(pane.trouble, Missing):
            return chrome.placard(pane.trouble.title, pane.trouble.text, look.ACCENT, width, height)
        if isinstance(pane.trouble, Cancelled):
            again = f"Press {self._keymap.key(f'pane.{pane.id}')} to start again."
            return chrome.placard("Cancelled", again, look.WARN, width, height)
        return chrome.placard("✗ This cannot be shown", chrome.explain(pane.trouble), look.BAD, width, height)

    def _draw_notices(self, width: int, height: int) -> list[Text]:
        notices = self.pane.all_notices if self.pane else ()
        if self.message:
            line, reminder = Text(" ") + self.message, Text(f"⚠ {len(notices)} ", look.WARN)
            fits = notices and line.cell_len + reminder.cell_len < width
            return [spread(line, reminder, width) if fits else clip(line, width)]
        read = self.session.read_notices if self.session else ()
        return [chrome.notice_line(notices, read, self._keymap.key("app.warnings"), width)]

    def _draw_footer(self, width: int, height: int) -> list[Text]:
        pane, status = self.pane, Text()
        if slow := self._jobs.slow():
            status = chrome.progress_text(slow[-1], self._keymap.key("app.back"))
        elif session := self.session:
            status.append(f"{session.state.marks.flagged:,} flagged · ", look.DIM)
            if session.save_failed:
                status.append("✗ last edit not saved", look.BAD)
            elif session.unsaved:
                status.append("saving", look.WARN)
            else:
                status.append("saved", look.DIM)
        status.append(" ")
        keys = chrome.key_hints(
            self._keymap,
            pane.id if pane else None,
            pane.main_actions() if pane else (),
            width - status.cell_len - 2,
        )
        return [spread(keys, status, width)]
