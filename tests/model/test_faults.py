import socket
import sqlite3
import time
from contextlib import closing
from signal import SIGHUP, SIGINT, SIGKILL, SIGTERM

import pytest

from critic_tui.cache import cache_folder
from tests.support.command import started
from tests.support.server import KEY, Say, passes, refuses
from tests.support.shop import FREE, PRICES, TOTAL, many_tests

GOOD = passes().answer
RETRIED = {
    "overloaded": (refuses(529, "overloaded_error"), "overloaded (529"),
    "server error": (refuses(500, "api_error"), "answered 500"),
    "rate limit": (refuses(429, "rate_limit_error", headers={"retry-after": "0"}), "rate limit"),
    "error in the stream": (Say(GOOD, breaks="error"), "middle of the reply (Overloaded)"),
    "dropped connection": (Say(GOOD, breaks="drop"), "connection broke"),
    "clean early end": (Say(GOOD, breaks="early"), "ended early"),
    "not the protocol": (Say(breaks="html"), "ended early"),
    "max_tokens": (Say(GOOD, stop="max_tokens"), "max_tokens"),
    "schema failure": (Say(GOOD, stop="schema_enforcement_failed"), "schema"),
    "prose": (Say("I think it passes."), "not JSON"),
    "no text": (Say(), "not JSON"),
    "confidence 140": (passes(140), "140 is not between"),
    "confidence true": (passes(True), "confidence"),
    "no verdict": (Say({"explanation": "", "confidence": 99}), "verdict"),
    "hang": (Say(breaks="hang"), "went silent"),
}
NOT_RETRIED = {
    "refusal": (Say(GOOD, stop="refusal"), "refused to answer"),
    "long wait": (refuses(429, "rate_limit_error", headers={"retry-after": "3600"}), "3600 s"),
    "too long": (refuses(400, "invalid_request_error", "prompt is too long"), "too long"),
}
FATAL = {
    "bad key": (refuses(401, "authentication_error", f"bad key {KEY}"), "refused the key"),
    "no such model": (refuses(404, "not_found_error"), "has no model claude-sonnet-5-6"),
    "no profile": (
        refuses(400, "invalid_request_error", "Retry with the ID of an inference profile."),
        "such as us.",
    ),
    "monthly cap": (
        refuses(429, "rate_limit_error", error_code="enforced_spend_limit_reached"),
        "spend limit",
    ),
    "own cap": (
        refuses(400, "invalid_request_error", "You have reached your specified API usage limits"),
        "spend limit",
    ),
}


@pytest.fixture(autouse=True)
def impatient(monkeypatch, request):
    if "hang" in request.node.name:
        monkeypatch.setenv("CRITIC_REQUEST_TIMEOUT", "1")


@pytest.mark.parametrize("name", [*RETRIED, *NOT_RETRIED])
def test_a_lasting_fault_costs_its_own_row_alone(broken, server, critic, name):
    fault, cause = (RETRIED | NOT_RETRIED)[name]
    server.script = lambda call: fault if call.test == TOTAL else None
    ran = critic.judge("--test", TOTAL, "--test", FREE)
    assert (ran.code, ran.verdict, ran.json["build"]) == (3, "unavailable", "unknown")
    assert ran.statuses == {TOTAL: "unavailable", FREE: "pass"}
    assert cause in ran.tests[TOTAL]["explanation"]
    assert (sum(call.test == TOTAL for call in server.calls) > 1) == (name in RETRIED)

    server.calls.clear()
    server.script = lambda call: None
    assert critic.judge("--test", TOTAL, "--test", FREE).verdict == "pass"
    assert [call.test for call in server.calls] == [TOTAL]


@pytest.mark.parametrize("name", RETRIED)
def test_a_passing_fault_is_retried(broken, server, critic, name):
    server.script = lambda call: RETRIED[name][0] if len(server.calls) == 1 else None
    ran = critic.judge("--test", TOTAL)
    assert (ran.verdict, ran.json["usage"]["requests"]) == ("pass", 2)


@pytest.mark.parametrize("name", FATAL)
def test_a_broken_endpoint_is_asked_and_reported_once(shop, server, critic, name):
    shop.commit(many_tests(30))
    shop.replace(PRICES, "price - cut", "price + cut")
    fault, cause = FATAL[name]
    server.script = lambda call: fault
    ran = critic("check")
    assert (ran.code, ran.out.count(cause)) == (3, 1)
    assert "UNAVAILABLE 30 tests and the review" in ran.out
    assert len(server.of("first")) <= 1
    assert KEY not in ran.out + ran.err


def test_a_dead_endpoint_is_reported_once(broken, critic, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        ran = critic("check")
    assert (ran.code, ran.out.count("Cannot reach")) == (3, 1)


def test_the_deadline_ends_a_silent_request(broken, server, critic):
    critic("doctor")
    server.script = lambda call: Say(breaks="hang") if len(server.of("first")) == 1 else None
    ran = critic.judge("--deadline", "3", "--test", TOTAL, "--test", FREE)
    assert (ran.code, sorted(ran.statuses.values())) == (3, ["pass", "unavailable"])
    assert "deadline" in ran.out


def test_concurrency_backs_off_under_a_rate_limit(shop, server, critic):
    shop.commit(many_tests(30))
    shop.replace(PRICES, "price - cut", "price + cut")
    busy = refuses(429, "rate_limit_error")
    server.script = lambda call: busy if server.in_flight > 5 else passes(seconds=0.2)
    assert critic.judge().verdict == "pass"
    assert 30 < len(server.calls) < 90


@pytest.mark.parametrize(
    ("ignored", "sent"),
    [
        ([], SIGINT),
        ([], SIGKILL),
        ([SIGINT], SIGTERM),  # a background job of a script
    ],
)
def test_an_interrupt_keeps_the_answers_paid_for(broken, server, critic, ignored, sent):
    server.script = lambda call: Say(breaks="hang") if call.test == TOTAL else None
    flags = "--no-review", "--test", TOTAL, "--test", FREE
    with started("check", *flags, ignoring=ignored) as child:
        while child.poll() is None and (len(server.calls) < 2 or not stored_answers()):
            time.sleep(0.02)
        child.send_signal(sent)
        said = child.communicate(timeout=30)[1].strip()
    assert (child.returncode, said) in [(130, "critic: interrupted."), (-SIGKILL, "")]
    server.calls.clear()
    server.script = lambda call: None
    critic.check(*flags)
    assert [call.test for call in server.calls] == [TOTAL]


def test_a_run_under_nohup_outlives_its_terminal(broken, tmp_path):
    wait = f"touch {tmp_path}/began; until test -e {tmp_path}/go; do sleep 0.02; done"
    with started("check", "--no-model", "--check", wait, ignoring=[SIGHUP]) as child:
        while child.poll() is None and not (tmp_path / "began").exists():
            time.sleep(0.02)
        child.send_signal(SIGHUP)
        (tmp_path / "go").touch()
        assert "1 check passed" in child.communicate(timeout=30)[0]


def stored_answers():
    with closing(sqlite3.connect(cache_folder() / "answers.sqlite3")) as database:
        return database.execute("SELECT key FROM entries").fetchall()
