"""Drives the app with Textual's Pilot."""

import asyncio
import time
from contextlib import asynccontextmanager

from critic_tui.cli.options import load_job
from critic_tui.output.wording import progress_of
from critic_tui.tui.app import CriticApp
from critic_tui.tui.change_screen import ChangeScreen
from critic_tui.tui.sitting import Sitting


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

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
            await asyncio.sleep(0.02)

    async def sees(self, words):
        await self.until(lambda: words in self.text)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def settles(self):
        sitting = self.screen.sitting
        await self.until(lambda: sitting.is_planned and (sitting.can_act or self.report.failure))
        await asyncio.sleep(0.15)
        await self.until(lambda: not progress_of(self.report) and "WORKING" not in self.text)

    async def selects(self, key):
        table = self.screen.table
        await self.press("g", *"j" * table.keys.index(key))
        assert table.selected == key


@asynccontextmanager
async def showing(screen, size=(150, 40)):
    async with CriticApp(screen).run_test(size=size) as pilot:
        yield User(pilot)


def change_screen(report=None, content=None, watch=False, **options):
    sitting = Sitting(lambda overrides: load_job(options | overrides), report)
    return ChangeScreen(sitting, content, watch)


@asynccontextmanager
async def settled_app(size=(150, 40), **options):
    async with showing(change_screen(**options), size) as user:
        await user.settles()
        yield user
