"""The workbench. It connects the session, the panes and the keys, and holds no logic of its own."""

import os
from collections import deque
from collections.abc import Callable
from importlib import import_module
from time import monotonic
from typing import Any

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.timer import Timer

from benchtui.errors import InputError, UnknownColumns
from benchtui.ui import look
from benchtui.ui.actions import FIRST_PANE, PANES, Action, Keymap, pane_module
from benchtui.ui.commands import help, marks
from benchtui.ui.pane import Pane
from benchtui.ui.session import ANSWER_JOB, Session
from benchtui.ui.shell.chosen_options import Chosen
from benchtui.ui.shell.column_chooser import ColumnChooser
from benchtui.ui.shell.config import Config
from benchtui.ui.shell.frame import Frame
from benchtui.ui.shell.jobs import Jobs
from benchtui.ui.shell.startup import Opening
from benchtui.ui.shell.themes import DARK_PALETTE, LIGHT_PALETTE, THEMES, AsciiFilter, pick_theme
from benchtui.ui.state import Topic
from benchtui.ui.widgets.dialogs import Dialog

KEYS_WAIT_AT_MOST = 2.0  # seconds; after that, keys typed ahead act on the view that is on the screen
TICK = 0.2  # how often progress is redrawn; nothing ticks while there is no work


class Workbench(App[None]):
    TITLE = "benchtui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    CSS = """
    Screen { layers: base over; overflow: hidden hidden; }
    Pane, #placard { height: 1fr; }
    .line { height: 1; }
    #overlay { layer: over; position: absolute; display: none; }
    """

    def __init__(self, opening: Opening, config: Config | None = None) -> None:
        config = config or Config()
        theme = pick_theme(config.theme)  # before Textual takes NO_COLOR out of the environment
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)
        for known in THEMES.values():
            self.register_theme(known)
        self.ansi_theme_dark, self.ansi_theme_light, self.theme = DARK_PALETTE, LIGHT_PALETTE, theme
        if config.ascii:
            self._filters.append(AsciiFilter())
        self.keymap = Keymap(config.keys)
        self.jobs = Jobs(self.call_later, self._job_failed, self.work_changed)
        self.frame = Frame(self.keymap, self.jobs, opening, self.run_soon)
        self.session: Session | None = None
        self.panes: dict[str, Pane[Any]] = {}
        #: Why the sources could not be opened. The caller reports it once the screen is restored.
        self.refusal: Exception | None = None
        self._unknown_columns: UnknownColumns | None = None
        self._pending: deque[str | Action] = deque()
        self._waiting_since: float | None = None
        self._ticker: Timer | None = None
        self._ready_for_keys = self._leaving = False

    @property
    def pane(self) -> Pane[Any] | None:
        return self.frame.pane

    @property
    def settled(self) -> bool:
        """Whether nothing is running, saving or waiting to."""
        waiting = self._pending or not self._ready_for_keys
        return bool(self.session and not (self.jobs.busy or self.session.busy or waiting))

    def compose(self) -> ComposeResult:
        self.frame.fit_to(self.size.width)
        yield from self.frame.widgets

    async def on_mount(self) -> None:
        self._ticker = self.set_interval(TICK, self.work_changed)
        if self.frame.opening.done():
            await self._opened()
        else:
            self._await_opening()

    def _await_opening(self) -> None:
        self.frame.opening.add_done_callback(lambda _: self.call_later(self._opened))

    def _reopen(self, chosen: Chosen) -> None:
        self.frame.opening = self.frame.opening.again(chosen)
        self._await_opening()

    def _not_opened(self, error: Exception) -> None:
        """Ask which column is which if that would help, and again if the answer was refused."""

        def leave() -> None:
            self.refusal = error
            self.exit()

        chosen, refusal = self.frame.opening.chosen, str(error)
        if isinstance(error, UnknownColumns):
            # Asked again for the same roles, the analyst must be told what was wrong with the answer.
            is_same = self._unknown_columns and self._unknown_columns.roles == error.roles
            self._unknown_columns, refusal = error, refusal if is_same else ""
        if self._unknown_columns and isinstance(error, InputError):
            self._pending.clear()
            self.overlay(ColumnChooser(self._unknown_columns, chosen, refusal, self._reopen, leave))
        else:
            leave()

    async def _opened(self) -> None:
        try:
            opened = self.frame.opening.result()
        except Exception as error:
            self._not_opened(error)
            return
        self.session = self.frame.session = Session(opened, self)
        await self._bring_forward(FIRST_PANE)
        self.session.begin()
        help.greet(self.session, self.frame.opening.chosen.as_options())
        marks.offer_earlier_audit(self.session)
        self._ready_for_keys = True
        self.work_changed()

    def on_unmount(self) -> None:
        self.frame.opening.cancel()
        self.jobs.drop()
        if self.session:
            self.session.close()

    def on_resize(self, event: events.Resize) -> None:
        self.frame.fit_to(event.size.width)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            key = event.character if event.is_printable and event.key != "space" else event.key
            await self._take(key or event.key)
        elif isinstance(event, events.Paste):
            self.frame.paste(event.text)
        elif not (isinstance(event, events.MouseEvent) and self.frame.dialog):
            await super().on_event(event)

    def overlay(self, shown: Text | Dialog) -> None:
        if isinstance(shown, Dialog):
            self.frame.dialog = shown
        else:
            self.frame.message = shown
        self.repaint()

    def repaint(self) -> None:
        self.frame.repaint()

    def run_soon(self, action_id: str) -> None:
        """Run an action ahead of any keys that are waiting."""
        scope = action_id.partition(".")[0]
        self._pending.appendleft(self.keymap.action(action_id))
        if scope in PANES:
            self._pending.appendleft(self.keymap.action(f"pane.{scope}"))
        self.call_later(self._work_through_keys)

    def announce(self, topic: Topic) -> None:
        for pane in self.panes.values():
            pane.on_change(topic)

    async def _take(self, key: str) -> None:
        name = self.pane.id if self.pane else None
        action = self.keymap.find(name, key)
        may_be_text = self.frame.dialog or self._pending or (self.session and self.session.answering)
        held_up = any(job.name in (ANSWER_JOB, f"{name}/view") for job in self.jobs.slow())
        if key == "ctrl+z":
            self.action_suspend_process()
        elif (key == "ctrl+c" and not self.frame.dialog) or (
            action and action.id == "app.quit" and not may_be_text
        ):
            self._leave()
        elif action and action.id == "app.back" and held_up and not self.frame.dialog:
            self._pending.clear()  # They were meant for what will now never come.
            self.jobs.cancel_slow()
        elif self.frame.dialog and not self.session:
            self.frame.take("escape" if key == "ctrl+c" else key)
            self.repaint()
        else:
            self._pending.append("escape" if key == "ctrl+c" else key)
            await self._work_through_keys()

    async def _work_through_keys(self) -> None:
        while (
            self._pending and self.pane and self.session and not self._must_wait(self.pane, self._pending[0])
        ):
            step = self._pending.popleft()
            try:
                if isinstance(step, Action):
                    await self._run(self.pane, step)
                elif self.frame.take(step):
                    pass
                elif action := self.keymap.find(self.pane.id, step):
                    await self._run(self.pane, action)
                elif len(step) == 1:
                    keys = self.keymap.key("app.help")
                    self.session.notify(f"{step} does nothing here. {keys} lists the keys.", look.DIM)
            except Exception as error:  # a fault in one command must not end the session
                self.session.fail(error)
            self.frame.repaint()

    def _must_wait(self, pane: Pane[Any], step: str | Action) -> bool:
        """Hold a key until what it was meant for is on the screen."""
        if not self._ready_for_keys or pane.session.answering:
            return True
        action = self._action(pane, step)
        switches = action and action.id.startswith("pane.")
        loading = pane.reloading and (pane.KEYS_WAIT or pane.view is None) and not switches
        if self.frame.dialog or not action or not (loading or pane.session.busy):
            self._waiting_since = None
            return False
        if action.id == "app.back" and self.jobs.slow():
            return False
        if loading and pane.view is None and action.module != "help" and not self._only_passing(pane):
            return True  # With nothing to act on it would be lost, and the keys after it misread.
        self._waiting_since = self._waiting_since or monotonic()
        return monotonic() - self._waiting_since < KEYS_WAIT_AT_MOST

    def _action(self, pane: Pane[Any], step: str | Action) -> Action | None:
        return step if isinstance(step, Action) else self.keymap.find(pane.id, step)

    def _only_passing(self, pane: Pane[Any]) -> bool:
        """Whether the waiting keys only move, and then go to another pane."""
        actions = filter(None, (self._action(pane, step) for step in self._pending))
        return next((a.id for a in actions if not a.id.startswith("move.")), "").startswith("pane.")

    async def _run(self, pane: Pane[Any], action: Action) -> None:
        scope, name = action.id.split(".", 1)
        own: Callable[[], None] | None = getattr(pane, f"action_{name}", None)
        if scope == "pane":
            await self._bring_forward(name)
        elif scope == "move":
            if pane.view is not None:
                pane.move(name)
        elif action.id == "app.quit":
            self._leave()
        elif action.id == "app.back" and self.jobs.cancel_slow():
            pass
        elif own and (pane.view is not None or not action.needs_view):
            own()
        elif scope == "app":
            getattr(import_module(f"benchtui.ui.commands.{action.module}"), name)(pane)

    async def _bring_forward(self, name: str) -> None:
        assert self.session
        if name not in self.panes:
            self.panes[name] = pane_module(name).PANE(self.session, name)
            self.panes[name].display = False
            await self.screen.mount(self.panes[name], after=self.frame.widgets[0])
        if self.pane and self.pane is not self.panes[name]:
            self.session.previous_pane = self.pane.id or FIRST_PANE
            self.pane.deactivate()
            self.pane.display = False
        self.frame.pane = self.panes[name]
        self.panes[name].activate()
        self.frame.repaint()

    def _leave(self) -> None:
        if self.session and self.session.writing and not self._leaving:
            self._leaving, self.session.failed_last = True, False
            self.session.notify("Leaving as soon as the writing is done. Quit again to leave at once.")
        else:
            self.exit()

    def _job_failed(self, error: Exception) -> None:
        if self.session:
            self.session.fail(error)

    def work_changed(self) -> None:
        if self._leaving and self.session and not self.session.writing:
            self._leaving = False
            if not self.session.failed_last:  # or the message would never be seen
                self.exit()
        if self._ticker:
            (self._ticker.pause if self.settled else self._ticker.resume)()
        if self._pending:
            self.call_later(self._work_through_keys)
        self.frame.repaint()
