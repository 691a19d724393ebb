import asyncio
import subprocess
import sys

import pytest

from critic_tui.model.pacing import Prefixes
from tests.support.repos import Repo
from tests.support.server import Say, fails, passes
from tests.support.shop import DISCOUNT, FREE, PRICES, TOTAL, break_discount, many_tests


@pytest.fixture
def thirty(shop):
    shop.commit(many_tests(30))
    break_discount(shop)
    return shop


def billed(server):
    rates = {"input": 2, "output": 10, "cache_creation_input": 2.5, "cache_read_input": 0.1}
    usages = (call.usage for call in server.calls)
    return (
        sum(u.get(f"{kind}_tokens", 0) * rate for u in usages for kind, rate in rates.items()) / 1e6
    )


def test_all_but_the_first_request_read_the_shared_prefix_together(thirty, server, critic):
    server.script = lambda call: passes(first_event=0.3, seconds=2)
    ran = critic.judge()
    reads = [call.usage["cache_read_input_tokens"] for call in server.calls]
    assert (len(reads), reads[0]) == (30, 0)
    assert set(reads[1:]) == {server.calls[0].usage["cache_creation_input_tokens"]}
    assert server.most_in_flight >= 25
    assert ran.json["usage"]["cost_usd"] == pytest.approx(billed(server), abs=1e-5)


def test_an_unchanged_rerun_asks_nothing_and_never_imports_the_sdk(broken, server, critic):
    server.script = lambda call: fails() if call.test == TOTAL else None
    first = critic.check()
    server.calls.clear()
    code = "import sys; from critic_tui.cli.main import run; run(['check']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "FAIL 1 test" in loaded
    assert not {"anthropic", "pydantic", "textual", "genai_prices"} & {*loaded.split()}
    assert critic.check().tests == first.tests
    assert server.calls == []


def test_answers_carry_over_to_the_commit_and_to_other_worktrees(broken, server, critic, tmp_path):
    broken.write({"notes.txt": "untracked"})
    critic.judge()
    server.calls.clear()
    broken.git("add", PRICES)
    assert critic("hook", "pre-commit").code == 0
    broken.git("worktree", "add", "-q", str(tmp_path / "other"))
    break_discount(Repo(tmp_path / "other"))
    assert critic.judge("-C", tmp_path / "other").verdict == "pass"
    assert server.calls == []


def test_a_test_is_judged_again_when_what_it_was_shown_changes(broken, server, critic):
    tests = "--test", TOTAL, "--test", FREE
    critic.judge(*tests)
    server.calls.clear()
    broken.replace("tests/conftest.py", "[100, 200]", "[200, 100]")
    broken.git("commit", "-qm", "Reorder", "tests/conftest.py")
    critic.judge(*tests)
    assert [call.test for call in server.calls] == [TOTAL]


def test_an_answer_holds_only_while_its_tool_results_do(broken, server, critic):
    def script(call):
        if call.kind == "first":
            return passes(80)
        return passes() if call.turn else Say(calls=[("read", {"path": "NOTES"})])

    server.script = script
    for note, requests in [("a", 3), ("a", 0), ("b", 2)]:
        broken.write({"NOTES": note})
        broken.git("add", "NOTES")
        broken.git("commit", "-qm", "Note", "--allow-empty", "NOTES")
        assert critic.judge("--test", FREE).json["usage"]["requests"] == requests


def test_ways_past_the_cache(broken, server, critic):
    def requests(*flags):
        return critic.judge("--test", FREE, *flags).json["usage"]["requests"]

    assert [requests(), requests(), requests("--no-cache")] == [1, 0, 1]
    assert requests("--model", "claude-haiku-5-5") == 1
    assert critic("cache", "clear").code == 0
    assert requests() == 1


def test_a_damaged_cache_only_misses(broken, server, critic, home):
    critic.judge()
    for file in (home / "cache/critic").iterdir():
        file.write_bytes(b"not a database" * 1000)
    server.script = lambda call: fails()
    assert critic.judge().verdict == "fix"


def test_runs_at_once_share_the_cache(broken, server, critic):
    command = ["critic", "check", "--no-review", "--test"]
    runs = [subprocess.Popen([*command, test]) for test in (FREE, TOTAL, DISCOUNT)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert critic.judge("--test", FREE, "--test", TOTAL).json["usage"]["requests"] == 0


def test_the_cap_holds_against_a_model_that_spends_all_it_can(thirty, server, critic):
    def script(call):
        if call.kind == "first":
            return passes(80, output_tokens=10**6)
        return Say(calls=[("grep", {"pattern": "."})], output_tokens=10**6)

    server.script = script
    ran = critic.check("--budget", "0.8")
    assert 0.4 < billed(server) <= 0.8
    assert all(server.of(kind) for kind in ("first", "second", "review"))
    assert ran.code == 3


def test_the_plan_is_the_same_whatever_is_cached(thirty, server, critic):
    cold = critic.judge("--budget", "0.15")
    assert 0 < len(cold.statuses) < 30
    assert (cold.verdict, "Raise --budget" in cold.json["notes"][0]) == ("pass", True)
    critic.judge()
    assert critic.judge("--budget", "0.15").statuses == cold.statuses


@pytest.mark.parametrize("budget", ["0", "0.001"])
def test_a_plan_that_the_budget_empties_is_unavailable(broken, server, critic, budget):
    ran = critic.check("--budget", budget)
    assert (ran.code, server.calls) == (3, [])
    assert "Raise --budget" in ran.tests[TOTAL]["explanation"]


def test_an_unknown_price_is_unknown_and_capped_in_tokens(thirty, server, critic, monkeypatch):
    monkeypatch.setenv("CRITIC_TOKEN_CAP", "30000")
    ran = critic.judge("--model", "house-model")
    usage = ran.json["usage"]
    assert usage["cost_usd"] is None
    assert 0 < usage["input_tokens"] + usage["output_tokens"] <= 30000
    assert len(ran.statuses) < 30


def test_hundreds_of_new_tests_leave_room_for_old_ones(broken, server, critic):
    broken.write(many_tests(80))
    ran = critic.judge("--budget", "0.7")
    assert (ran.verdict, ran.statuses[TOTAL]) == ("pass", "pass")
    assert 30 < len(ran.statuses) < 80


def test_a_review_too_dear_for_its_share_takes_what_the_critics_leave(broken, server, critic):
    assert critic.check("--budget", "0.3").verdict == "pass"


async def test_time_in_the_queue_does_not_release_those_that_wait_for_a_prefix():
    prefixes = Prefixes()

    async def follow():
        async with prefixes.turn("shared", patience=0.001):
            pass

    async with prefixes.turn("shared", patience=0.001) as turn:
        follower = asyncio.create_task(follow())
        await asyncio.sleep(0.05)
        assert not follower.done()
        turn.sent.set()
        await asyncio.wait_for(follower, 5)
