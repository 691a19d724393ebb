"""Drives the app with Textual's Pilot."""

import asyncio
import time
from contextlib import asynccontextmanager
from unittest.mock import patch

from textual import events

from critic_tui.cli.options import load_job
from critic_tui.tui.app import CriticApp
from critic_tui.tui.change_screen import ChangeScreen
from critic_tui.tui.sitting import Sitting

_POLL_SECONDS = 0.01


class User:
    def __init__(self, app):
        self.app, self.pilot = app, None
        self._is_stirred = False

    def notice(self, message):
        """Called with every message that the app handles."""
        self._is_stirred |= not isinstance(message, events.Callback | events.Timer)

    @property
    def screen(self):
        return self.app.screen

    @property
    def report(self):
        return self.screen.sitting.report

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.screen._compositor.render_strips())

    @property
    def told(self):
        return [notification.message for notification in self.app._notifications]

    async def until(self, condition):
        give_up = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < give_up, self.text
            await asyncio.sleep(_POLL_SECONDS)

    async def sees(self, words):
        await self.until(lambda: words in self.text)

    async def press(self, *keys):
        """Pilot's own `press` waits for an idle process, which takes up to 2 s for each key."""
        for key in keys:
            await self.hammers(key)

    async def hammers(self, *keys):
        """Send all of *keys* before the app has handled the first."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.catches_up()

    async def catches_up(self):
        """Wait until messages have stopped causing messages."""
        quiet_rounds = 0
        while quiet_rounds < 2:  # the first may end in a repaint, with work to do after it
            self._is_stirred = False
            await self.pilot.pause(0)
            quiet_rounds = 0 if self._is_stirred else quiet_rounds + 1

    async def settles(self):
        """Wait until nothing is under way but watching, and the screen shows the result."""

        def is_working():
            return any(worker.group != "watching" for worker in self.app.workers)

        await self.catches_up()
        await self.until(lambda: self.screen.sitting.is_planned and not is_working())
        self.screen.redraw()
        await self.catches_up()

    async def selects(self, key):
        table = self.screen.table
        await self.press("g", *"j" * table.keys.index(key))
        assert table.selected == key


@asynccontextmanager
async def showing(screen, size=(150, 40)):
    user = User(CriticApp(screen))
    user.app.animation_level = "none"
    with patch("critic_tui.tui.browser._REDRAW_SECONDS", 2 * _POLL_SECONDS):
        async with user.app.run_test(size=size, message_hook=user.notice) as user.pilot:
            yield user


def change_screen(report=None, content=None, watch=False, **options):
    sitting = Sitting(lambda overrides: load_job(options | overrides), report)
    return ChangeScreen(sitting, content, watch)


@asynccontextmanager
async def settled_app(size=(150, 40), **options):
    async with showing(change_screen(**options), size) as user:
        await user.settles()
        yield user
