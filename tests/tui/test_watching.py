import threading

import pytest

from critic_tui.tui import watching
from tests.support.app import settled_app
from tests.support.server import passes
from tests.support.shop import PRICES, TOTAL


@pytest.fixture(autouse=True)
def short_bursts(monkeypatch):
    monkeypatch.setattr(watching, "_QUIET_MILLISECONDS", 10)


def save(repo, old, new):
    """In one step, so that no half-written file is ever judged."""
    draft, text = repo.path.with_name("draft"), (repo.path / PRICES).read_text()
    assert old in text
    draft.write_text(text.replace(old, new))
    draft.replace(repo.path / PRICES)


async def test_watching_marks_rows_stale_and_keeps_one_budget(broken, strict):
    async with settled_app(watch=True, no_review=True, budget=0.3) as user:
        release = threading.Event()
        strict.script = lambda call: release.wait(30) and passes(output_tokens=3000)
        save(broken, "price + cut", "price - abs(cut)")
        await user.sees("stale")
        release.set()
        await user.settles()
        assert (" PASS " in user.text, "stale" in user.text) == (True, False)
        for rate in range(10, 20):
            report = user.report
            save(broken, f"RATE = {rate}", f"RATE = {rate + 1}")
            await user.until(lambda: user.report is not report)  # noqa: B023
            await user.settles()
            if " UNAVAILABLE " in user.text:
                break
        assert "Raise --budget" in user.text
        assert 0.2 < user.report.usage.cost_usd <= 0.3


async def test_a_commit_that_leaves_the_index_alone_is_noticed(broken):
    broken.commit()
    async with settled_app(watch=True) as user:
        assert "Nothing has changed" in user.text
        broken.git("reset", "--soft", "HEAD^")
        await user.sees(TOTAL)


async def test_a_save_before_the_watching_began_is_noticed(shop, monkeypatch):
    real = watching.awatch

    def late(*folders, **options):
        save(shop, "price - cut", "price + cut")
        return real(*folders, **options)

    monkeypatch.setattr(watching, "awatch", late)
    async with settled_app(watch=True) as user:
        await user.sees(TOTAL)


async def test_watching_begins_once_bad_input_is_mended(shop):
    async with settled_app(watch=True, base="later") as user:
        shop.git("branch", "later")
        await user.press("u")
        await user.sees("Nothing has changed")
        save(shop, "price - cut", "price + cut")
        await user.sees(TOTAL)


async def test_a_save_while_a_reason_is_typed_dismisses_nothing(broken, strict):
    async with settled_app(watch=True) as user:
        sitting, report = user.screen.sitting, user.report
        await user.press("2", "d", "x")
        save(broken, "price + cut", "price - abs(cut)")
        await user.until(lambda: sitting.report is not report)
        await user.press("enter")
        assert "nothing was dismissed" in user.told[-1]


async def test_a_system_that_cannot_watch_leaves_the_app_open(broken, monkeypatch):
    def exhausted(*_):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles.main.RustNotify", exhausted)
    async with settled_app(watch=True) as user:
        await user.until(lambda: user.told)
        assert "limit reached. Press u" in user.told[0]
