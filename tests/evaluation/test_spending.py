import json

import pytest

from critic_tui.output.wording import dollars
from tests.evaluation.study import GOOD, NEW_TEST, WRONG
from tests.support.api_rules import validate_batch
from tests.support.server import Call, Say, fails, refuses


def test_an_estimate_sends_nothing_and_a_cap_below_it_stops_the_run(study, server):
    study.write(GOOD)
    full, half = (study.run("critic", "--estimate", *f).json["estimate"] for f in ([], ["--batch"]))
    assert (full["requests"], full["cost_usd"]) == (4, pytest.approx(2 * half["cost_usd"]))
    ran = study.run("critic", "--budget", full["cost_usd"] / 2)
    assert (ran.code, server.calls) == (2, [])
    assert "Raise --budget to 1 or more" in ran.err


def test_the_cap_holds_for_the_whole_run_when_answers_cost_more_than_estimated(study, server):
    server.script = lambda call: fails(output_tokens=3000)
    ran = study.run("isolated-patch", "--budget", "0.2")
    assert (ran.code, ran.json["usage"]["cost_usd"]) == (3, pytest.approx(0.18, abs=0.02))
    assert ran.json["counts"]["unavailable"] > 0


def test_the_progress_bar_counts_answers_and_shows_their_cost(study, server, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    study.write(WRONG)
    server.script = lambda call: fails() if call.test == NEW_TEST else None
    ran = study.run("critic")
    last = ran.err.rpartition("Judging")[2]
    assert last.startswith(f", {dollars(ran.json['usage']['cost_usd'])}")
    assert "4/4" in last  # a second look is no further step
    assert "Judging" not in study.run("static").err


def test_a_run_that_was_cut_short_asks_only_for_the_rest(study, server):
    study.write(GOOD)
    server.script = lambda call: refuses(400, "api_error") if call.test == NEW_TEST else None
    assert study.run("critic").code == 3
    server.script = lambda call: None
    ran = study.run("critic")
    usage = ran.json["usage"]
    assert (ran.code, usage["requests"], usage["stored_answers"]) == (0, 1, 3)


def test_a_server_that_hangs_up_after_every_answer_costs_no_answer(study, server, monkeypatch):
    monkeypatch.setenv("CRITIC_CONCURRENCY", "1")
    study.write(GOOD)
    server.script = lambda call: None if len(server.calls) % 2 else Say(breaks="hang up")
    ran = study.run("isolated-patch")
    assert (ran.code, ran.json["usage"]["requests"]) == (0, 4)


def test_equal_patches_share_a_batch_entry_and_second_looks_go_directly(study, server):
    study.write(WRONG, WRONG | {"agent": "twin"})
    server.script = lambda call: fails() if call.test == NEW_TEST else None
    assert study.run("critic", "--batch").json["tests"]["accuracy"] == 1
    assert [call.kind for call in server.batched] == ["first"] * 4
    assert {(call.kind, call.test) for call in server.calls} == {("second", NEW_TEST)}


@pytest.fixture
def answered(study, server, monkeypatch):
    """Export without credentials, and write the results as another machine would."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    study.write(WRONG)
    requests, results = study.folder / "requests.jsonl", study.folder / "results.jsonl"

    def answer(script):
        server.script = script
        assert study.text("critic", "--export-requests", requests).code == 0
        entries = [*map(json.loads, requests.read_text().splitlines())]
        validate_batch(entries)
        lines = (server.result_of(e["custom_id"], Call("", {}, e["params"])) for e in entries)
        results.write_text("".join(lines))
        return results

    return answer


def test_a_run_can_be_answered_elsewhere(study, server, answered):
    results = answered(lambda call: fails() if call.test == NEW_TEST else None)
    data = study.run("critic", "--import-results", results).json
    assert (data["tests"]["accuracy"], data["imported"]["answers"]) == (1, 4)
    assert (data["counts"]["unconfirmed"], server.calls) == (1, [])
    assert study.run("critic").json["tests"] == data["tests"]


def test_an_invalid_result_is_no_answer_and_is_exported_again(study, answered):
    results = answered(lambda call: Say({"verdict": "pass"}) if call.test == NEW_TEST else None)
    ran = study.run("critic", "--import-results", results)
    data = ran.json
    assert (ran.code, data["imported"]["invalid"], data["counts"]["unavailable"]) == (3, 1, 1)
    assert len(answered(lambda call: None).read_text().splitlines()) == 1


def test_results_for_another_model_are_refused(study, answered):
    results = answered(lambda call: None)
    ran = study.run("critic", "--import-results", results, "--model", "claude-haiku-5-5")
    assert (ran.code, "no result answers a request of this run" in ran.err) == (2, True)
