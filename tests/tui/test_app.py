import os
import pty
import select
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

from critic_tui.change.repository import Repository
from critic_tui.engine.judging import Judging
from critic_tui.engine.last_run import load_last_run
from tests.support.app import change_screen, settled_app, showing
from tests.support.server import Say, fails
from tests.support.shop import DISCOUNT, FREE, GUILTY_LINE, PRICES, TOTAL


@contextmanager
def held(monkeypatch, owner, name):
    """Keep a call that is made in a thread waiting until the block ends."""
    release, call = threading.Event(), getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: release.wait(30) and call(*arguments))
    yield
    release.set()


async def test_rows_fill_in_and_failures_rise_without_moving_the_cursor(broken, server):
    release = threading.Event()

    def script(call):
        return (release.wait(30) and fails(PRICES, GUILTY_LINE)) if call.test == slow else None

    async with settled_app(no_model=True) as user:
        first, slow, *_ = user.screen.table.keys
    server.script = script
    async with showing(change_screen(no_review=True)) as user:
        await user.until(lambda: "✓ pass" in user.text and user.text.count("… waiting") == 1)
        assert "WORKING" in user.text
        assert user.screen.table.selected == first
        release.set()
        await user.settles()
        assert user.screen.table.keys[:2] == [slow, first]
        assert user.screen.table.selected == first
        await user.press("k")
        await user.sees(f"▶  {GUILTY_LINE} +     return price + cut")
        assert all(words in user.text for words in (" FIX ", "$0.0", "It gets another value."))


async def test_without_a_model_it_ranks_and_runs(broken):
    async with settled_app() as user:
        assert "ANTHROPIC_API_KEY" in user.text
        await user.press("a", "n")
        assert all("needs a model" in message for message in user.told) and user.told
        await user.selects(FREE)
        await user.press("t")
        await user.settles()
        assert list(user.report.outcomes()) == [FREE]
        await user.press("r")
        await user.settles()
        await user.selects(TOTAL)
        await user.sees("assert 330 == 270")
        assert (user.report.outcome(TOTAL).source, " FIX " in user.text) == ("ran", True)


async def test_r_runs_the_suspects_first(broken, strict):
    async with settled_app() as user:
        await user.press("r")
        await user.settles()
        ran = {id_ for id_, outcome in user.report.outcomes().items() if outcome.source == "ran"}
        assert ran == {TOTAL, DISCOUNT}


async def test_judging_more_and_again(broken, server):
    async with settled_app(max_tests=1, no_review=True) as user:
        await user.press("n")
        await user.until(lambda: len(user.report.outcomes()) == 2)
        await user.settles()
        server.script = lambda call: fails()
        await user.press("g", "a")
        await user.sees(" FIX ")
        assert len(server.of("first")) == 3


async def test_a_key_pressed_twice_pays_once(broken, server, monkeypatch):
    async with settled_app(max_tests=1, no_review=True, no_cache=True) as user:
        with held(monkeypatch, Judging, "plan"):
            await user.press("n", "n")
        await user.settles()
        assert len({call.test for call in server.calls}) == len(server.calls) == 3
        with held(monkeypatch, Judging, "plan"):
            await user.press("a", "a")
        await user.settles()
        assert len(server.calls) == 4


async def test_moving_filtering_sorting_and_views(broken, strict):
    broken.write({"shop/refunds.py": "def refund(amount):\n    return -amount\n"})
    async with settled_app(size=(80, 24)) as user:
        table = user.screen.table
        keys = table.keys
        moves = {"G": -1, "up": -2, "home": 0, "down": 1, "end": -1, "pageup": 0, "pagedown": -1}
        for key, position in moves.items():
            await user.press(key)
            assert table.selected == keys[position]
        await user.pilot.click(table, offset=(5, 2))
        assert table.selected == keys[1]

        await user.press("slash", *"fail cart", "enter")
        assert table.keys == [TOTAL]
        assert "1 match “fail cart”" in user.text
        await user.press("escape", "s", "s", "s")
        assert (table.keys, "by name" in user.text) == (sorted(keys), True)

        await user.press("enter")
        assert user.screen.detail.has_focus
        await user.press("escape", "tab")
        assert user.screen.detail.has_focus
        await user.press("2")
        await user.sees("The cut is added.")
        await user.press("3")
        await user.sees("✗ no test   +2          shop/refunds.py::refund")
        await user.press("1", "1")
        assert table.selected == TOTAL
        await user.pilot.click(user.screen.tabs, offset=(20, 0))
        await user.sees("The cut is added.")


async def test_dismissing_and_undoing(broken, strict, critic):
    async with settled_app(tests=[TOTAL]) as user:
        await user.selects(TOTAL)
        await user.press("d", *"ran it", "enter")
        await user.sees("· dismissed")
        await user.press("2", "d", "escape")
        assert " FIX " in user.text
        await user.press("d")
        await user.hammers(*"meant", "enter", "enter")
        await user.sees("2 dismissed")
        assert " FIX " not in user.text
        assert critic("dismiss", "--list").out.count("\n") == 2
        await user.press("d")
        await user.sees(" FIX ")


async def test_no_reason_is_asked_for_what_cannot_be_dismissed(broken):
    broken.replace(PRICES, "price + cut", "price + missing")
    async with settled_app(checks=["false"]) as user:
        screen = user.screen
        await user.press("d")
        assert (user.screen, user.report.outcome(screen.table.selected).source) == (
            screen,
            "proved",
        )
        await user.press("2", "slash", *"false", "enter", "d")
        assert user.screen is screen
        assert [message.split()[:2] for message in user.told] == [["Only", "a"], ["A", "command"]]


async def test_copying_and_editing(broken, strict, monkeypatch, tmp_path):
    monkeypatch.setenv("VISUAL", f"sh -c 'echo \"$@\" > {tmp_path}/opened' editor")
    async with settled_app() as user:
        await user.selects(TOTAL)
        await user.press("y")
        assert user.app.clipboard == f"pytest {TOTAL}"
        await user.press("b")
        assert "The cut is added." in user.app.clipboard
        await user.press("e")
        assert (tmp_path / "opened").read_text() == f"+{GUILTY_LINE} {broken.path / PRICES}\n"
        monkeypatch.setenv("VISUAL", "no-such-editor")
        await user.press("e")
        assert "Cannot start no-such-editor" in user.told[-1]


async def test_switching_the_change_and_a_refresh_is_no_round(broken, strict):
    broken.git("checkout", "-qb", "work")
    async with settled_app() as user:
        for title, words in [
            ("staged against HEAD", "Nothing has changed"),
            ("work tree since main", " FIX "),
            ("work tree against HEAD", " FIX "),
        ]:
            await user.press("c")
            await user.sees(title)
            await user.settles()
            await user.sees(words)
        for key, rate in [("u", 11), ("f5", 12)]:
            reviewed = len(strict.of("review"))
            broken.replace(PRICES, f"RATE = {rate - 1}", f"RATE = {rate}")
            await user.press(key)
            await user.settles()
            assert (len(strict.of("review")), " FIX " in user.text) == (reviewed + 1, True)


async def test_keys_that_come_before_the_change_is_loaded(broken, strict, monkeypatch):
    broken.git("checkout", "-qb", "work")
    async with settled_app() as user:
        sitting, rows = user.screen.sitting, [*user.report.tests]
        with held(monkeypatch, sitting, "_load"):
            await user.hammers("u", "t")
            await user.press("u")
            assert ([*user.report.tests], sitting.can_act) == (rows, False)
        await user.settles()
        assert not sitting.job.is_round
        with held(monkeypatch, sitting, "_load"):
            await user.press("c", "c")
        await user.sees("work tree since main")


async def test_help_and_palette(broken):
    async with settled_app() as user:
        for key in ("question_mark", "f1"):
            await user.press(key)
            assert "Open $EDITOR at the line" in user.text
            await user.press("escape")
        await user.press("ctrl+p")
        await user.hammers(*"Findings")
        await user.sees("The findings of checks")
        await user.press("enter")
        await user.sees("No machine check found anything")
        await user.press("f1", "q")
        assert user.app.return_code == 0


async def test_a_long_id_loses_its_start_at_a_boundary(shop):
    names = [f"test_{'x' * length}" for length in range(25, 30)]
    shop.write({"tests/test_long.py": "".join(f"def {name}():\n    pass\n" for name in names)})
    async with settled_app(size=(80, 24)) as user:
        assert all(name in user.text for name in names)
        assert "…::test" in user.text and "…:test" not in user.text


async def test_hostile_text_is_shown_intact_and_harmless(shop, server):
    shop.write({"tests/test_x[bold].py": "def test_x():\n    assert len('[/]')\n"})
    explanation = "test_x[/] \x1b]0;owned\x07 [red]:smile:"
    server.script = lambda call: fails(explanation=explanation) if call.test else None
    async with settled_app() as user:
        await user.sees(r"test_x[/] \x1b]0;owned\x07 [red]:smile:")
        assert "tests/test_x[bold].py::test_x" in user.text
        await user.press("slash", *"[/]")
        await user.sees("Nothing matches")
        assert "\x1b" not in user.text


@pytest.fixture
def blocked(broken, strict, critic):
    broken.git("add", "--all")
    assert critic("hook", "pre-commit").code == 1
    strict.calls.clear()


@pytest.mark.parametrize("is_edited_since", [False, True])
async def test_the_blocked_run_opens_with_no_request(broken, strict, blocked, is_edited_since):
    if is_edited_since:
        broken.git("reset", "--hard")
    last = load_last_run(Repository(broken.path))
    async with showing(change_screen(last.report, last.content, **last.selection)) as user:
        await user.sees("✗ fail")
        await user.sees("files have changed since" if is_edited_since else "return price + cut")
    assert strict.calls == []


async def test_bad_input_is_a_state_with_a_next_step(shop):
    async with settled_app(base="nope") as user:
        assert all(words in user.text for words in ("unknown ref 'nope'", "Press u"))


@pytest.mark.parametrize(("key", "stage", "code"), [("q", b"FIX", 1), ("\x03", b"waiting", 3)])
def test_quitting_is_at_once_and_exits_with_the_verdict(broken, server, key, stage, code):
    server.script = lambda call: fails() if stage == b"FIX" else Say(breaks="hang")
    terminal, inside = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "100", "LINES": "30"}
    with subprocess.Popen(["critic"], stdin=inside, stdout=inside, stderr=inside, env=env) as child:
        seen = b""
        while stage not in seen or not server.calls:
            seen += os.read(terminal, 65536)
        os.write(terminal, key.encode())
        give_up = time.monotonic() + 20
        while child.poll() is None and time.monotonic() < give_up:
            if select.select([terminal], [], [], 0.02)[0]:  # a full terminal would block it
                os.read(terminal, 65536)
        child.kill()
    assert child.returncode == code
    assert b"38;2;" not in seen and b"38;5;" not in seen
