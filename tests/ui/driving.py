"""Drive the workbench by keys from an ordinary, synchronous test. See the `workbench` fixture."""

import asyncio
import contextvars
import time

from textual import events
from textual.keys import _character_to_key

from benchtui.store.store import Store
from benchtui.ui.actions import NAMED_KEYS
from benchtui.ui.app import Workbench
from benchtui.ui.shell.startup import Opening, Workspace

PATIENCE = 120  # seconds; only a hang takes this long


class Driver:
    strict = True  # raise the errors that the session has survived

    def __init__(self, audit, size=(80, 24), db=None, config=None, store=None, opening=None):
        if opening is None:
            self.store = store or Store(audit.dataset, db=db)
            if store is None:
                self.store.start_from(audit.policy)
            opening = Opening()
            opening.set_result(Workspace(audit, self.store))
        self.app = Workbench(opening, config)
        self._runner, self._context = asyncio.Runner(), contextvars.copy_context()
        self._test = self.app.run_test(size=size)
        self.pilot = self._run(self._test.__aenter__())

    def _run(self, coroutine):
        return self._runner.run(coroutine, context=self._context)

    @property
    def session(self):
        return self.app.session

    @property
    def pane(self):
        return self.app.pane

    def press(self, *keys, wait=True):
        """Characters as typed, or names such as "enter". By default, waits for all work after each."""
        for key in keys:
            self._run(self._send(key))
            if wait:
                self.settle()
        return self

    def type(self, text):
        """Type quickly, then wait."""
        return self.press(*text, wait=False).settle()

    def choose(self, key, label):
        """Open a menu with a key, and pick the entry with this label."""
        labels = [option.label for option in self.press(key).app.frame.dialog.options]
        return self.press("home", *["down"] * labels.index(label), wait=False).press("enter")

    def paste(self, text):
        self.app.post_message(events.Paste(text))
        return self.settle()

    def resize(self, width, height):
        self._run(self.pilot.resize_terminal(width, height))
        return self.settle()

    def click(self, x, y, times=1):
        self._run(self.pilot.click(offset=(x, y), times=times))
        return self.settle()

    def call(self, function, *args, wait=True):
        """Call something, such as `session.select`, on the UI thread."""
        self.app.call_later(function, *args)
        return self.until(lambda: self.app.settled or not wait)

    def settle(self):
        """Wait for the workers and the store. Fails if any of them raised an error of ours."""
        return self.until(lambda: self.app.settled)

    def until(self, condition):
        self._run(self._until(condition))
        if self.strict and self.session and self.session.faults:
            raise self.session.faults[0]
        return self

    @property
    def strips(self):
        return self._run(self._strips())

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def prose(self):
        """The screen with every run of spaces, line breaks and box sides as one space."""
        return " ".join(self.text.replace("│", " ").replace("┃", " ").split())

    def svg(self, title="benchtui"):
        async def export():
            await self._strips()
            return self.app.export_screenshot(title=title, simplify=True)

        return self._run(export())

    def close(self):
        if self._test:
            test, self._test = self._test, None
            self._run(test.__aexit__(None, None, None))
            self._runner.close()

    async def _send(self, key):
        if key in NAMED_KEYS or len(key) > 1:
            event = events.Key(key, " " if key == "space" else None)
        else:
            event = events.Key(_character_to_key(key), key)
        self.app.post_message(event)
        await self._drain()

    async def _drain(self):
        """Returns once the app has handled every message posted so far."""
        handled = asyncio.Event()
        if self.app.call_later(handled.set):
            while not handled.is_set() and self._running():
                await asyncio.sleep(0)

    def _running(self):
        if self.app._exception:
            raise self.app._exception
        return self.app.is_running and not self.app._exit

    async def _until(self, condition):
        deadline = time.monotonic() + PATIENCE
        await self._drain()
        while self._running() and not condition():
            assert time.monotonic() < deadline, "the workbench never settled"
            await asyncio.sleep(0.002)

    async def _strips(self):
        # A change of layout passes from widget to screen and back before it is drawn.
        for _ in range(3):
            await self.pilot._wait_for_screen()
            await asyncio.sleep(0)
            self.app.screen._on_timer_update()
        return self.app.screen._compositor.render_strips()
