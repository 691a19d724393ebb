"""Work that is started within a branch of the inbox."""

import threading

import pytest

from critic_tui.cli.branches import load_triage
from critic_tui.tui.inbox_screen import InboxScreen
from tests.support.app import showing
from tests.support.server import fails, refuses


@pytest.mark.parametrize("key", ["a", "u"])
async def test_it_goes_on_after_going_back_and_counts_in_the_inbox(broken, server, key):
    broken.git("checkout", "-qb", "work")
    broken.commit()
    options = {"directory": broken.path, "refs": ("work",), "base": "main", "compare": False}
    inbox = InboxScreen(lambda: load_triage(options), False, False)
    server.script = lambda call: refuses(400, "api_error") if call.test else None
    async with showing(inbox) as user:
        await user.until(lambda: inbox.is_done and "1/1" in user.text)
        await user.hammers("enter", "enter")
        await user.until(lambda: user.screen.sitting.can_act)
        assert "c" not in user.screen.active_bindings
        asked, cost, release = len(server.calls), inbox.triage.cost, threading.Event()
        server.script = lambda call: release.wait(30) and fails() if call.test else None
        await user.press(key)
        await user.until(lambda: len(server.calls) > asked)
        await user.press("escape")
        await user.sees("working")
        release.set()
        await user.sees("failing test")
        assert (inbox.triage.exit_code(), inbox.triage.cost > cost) == (1, True)
        await user.press("enter")
        await user.sees("It gets another value.")
