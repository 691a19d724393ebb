import os
import pty
import select
import subprocess
import threading
import time

import pytest

from critic_tui.change.repository import Repository
from critic_tui.engine.last_run import load_last_run
from tests.support.app import change_screen, settled_app, showing
from tests.support.server import Say, fails, objection, passes, reviews
from tests.support.shop import DISCOUNT, FREE, GUILTY_LINE, PRICES, TOTAL

SIGN = objection("return price + cut", PRICES, "The cut is added.")


@pytest.fixture
def strict(server):
    def script(call):
        if call.kind == "review":
            return reviews(SIGN) if "price + cut" in call.text else None
        is_broken = "price + cut" in call.text and call.test in (TOTAL, DISCOUNT)
        return fails(PRICES, GUILTY_LINE) if is_broken else None

    server.script = script
    return server


@pytest.fixture(autouse=True)
def no_desktop_clipboard(monkeypatch):
    monkeypatch.setattr("pyperclip.copy", lambda text: None)


@pytest.fixture(autouse=True)
def short_bursts_of_saves(monkeypatch):
    monkeypatch.setattr("critic_tui.tui.watching._QUIET_MILLISECONDS", 10)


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
        await user.press("1")
        assert table.selected == TOTAL


async def test_dismissing_and_undoing(broken, strict, critic):
    async with settled_app(tests=[TOTAL]) as user:
        await user.selects(TOTAL)
        await user.press("d", *"ran it", "enter")
        await user.sees("· dismissed")
        await user.press("2", "d", "escape")
        assert " FIX " in user.text
        await user.press("d", *"meant", "enter")
        await user.sees("2 dismissed")
        assert " FIX " not in user.text
        assert critic("dismiss", "--list").out.count("\n") == 2
        await user.press("d")
        await user.sees(" FIX ")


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


async def test_watching_marks_rows_stale_and_keeps_one_budget(broken, strict):
    async with settled_app(watch=True, no_review=True, budget=0.3) as user:
        release = threading.Event()
        strict.script = lambda call: release.wait(30) and passes(output_tokens=3000)
        broken.replace(PRICES, "price + cut", "price - abs(cut)")
        await user.sees("stale")
        release.set()
        await user.settles()
        assert (" PASS " in user.text, "stale" in user.text) == (True, False)
        for rate in range(10, 20):
            report = user.report
            broken.replace(PRICES, f"RATE = {rate}", f"RATE = {rate + 1}")
            await user.until(lambda: user.report is not report)  # noqa: B023
            await user.settles()
            if " UNAVAILABLE " in user.text:
                break
        assert "Raise --budget" in user.text
        assert 0.2 < user.report.usage.cost_usd <= 0.3


async def test_help_and_palette(broken):
    async with settled_app() as user:
        for key in ("question_mark", "f1"):
            await user.press(key)
            assert "Open $EDITOR at the line" in user.text
            await user.press("escape")
        await user.press("ctrl+p", *"Findings")
        await user.sees("The findings of checks")
        await user.press("enter")
        await user.sees("No machine check found anything")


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
