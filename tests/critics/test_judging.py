import pytest

from tests.support.server import Say, fails, passes
from tests.support.shop import DISCOUNT, FREE, GUILTY_LINE, PRICES, SHIPPING, TOTAL, many_tests


def test_each_test_is_judged_alone_and_a_failure_blocks(broken, server, critic):
    server.script = lambda call: fails(PRICES, GUILTY_LINE) if call.test == TOTAL else None
    ran = critic.judge()
    assert (ran.code, ran.verdict, ran.json["build"]) == (1, "fix", "fail")
    total = ran.tests[TOTAL]
    assert (total["status"], total["source"], total["confidence"]) == ("fail", "predicted", 95)
    assert total["cause"] == {"path": PRICES, "line": GUILTY_LINE}
    assert ran.tests[DISCOUNT]["status"] == "pass"
    assert sorted(call.test for call in server.of("first")) == sorted(ran.tests)
    assert [call.test for call in server.of("second")] == [TOTAL]
    assert ran.json["usage"]["requests"] == len(server.calls)
    assert {call.body["model"] for call in server.calls} == {"claude-sonnet-5-6"}


def test_a_pass_says_what_it_rests_on(broken, server, critic):
    broken.write({"shop/refunds.py": "def refund(amount):\n    return -amount\n"})
    ran = critic.judge("--max-tests", "2")
    assert (ran.code, ran.verdict, len(ran.statuses)) == (0, "pass", 2)
    related = len(ran.tests)
    assert (
        ran.json["basis"]
        == f"2 of {related} related tests judged; 1 changed definition has no test"
    )


@pytest.mark.parametrize(("confidence", "looks"), [(91, 0), (90, 1)])
def test_an_unsure_pass_gets_a_second_look_whose_answer_counts(
    broken, server, critic, confidence, looks
):
    server.script = lambda call: passes(confidence) if call.kind == "first" else fails()
    ran = critic.judge("--test", TOTAL)
    assert len(server.of("second")) == looks
    assert ran.statuses == {TOTAL: "fail" if looks else "pass"}


def test_the_second_look_reads_the_snapshot_not_the_disk(broken, server, critic):
    broken.git("add", "--all")
    broken.write({"shop/cart.py": "on_disk_only = 1\n"})
    looks = [("read", {"path": "shop/cart.py"}), ("grep", {"pattern": "def tot.l"})]
    looks.append(("glob", {"pattern": "tests/**/*.py"}))

    def script(call):
        if call.kind == "first":
            return fails(PRICES, GUILTY_LINE)
        return passes() if call.turn else Say(calls=looks)

    server.script = script
    assert critic.judge("--staged", "--test", TOTAL).verdict == "pass"
    read, grep, glob = (result["content"] for result in server.calls[-1].results)
    assert "4 class Cart:" in read
    assert "shop/cart.py:8:     def total(self):" in grep
    assert "tests/test_cart.py" in glob
    assert "on_disk_only" not in server.everything_sent


@pytest.mark.parametrize(
    ("confidence", "settings", "status"),
    [
        (65, {}, "fail"),
        (66, {}, "pass"),
        (65, {"CRITIC_LONG_TEST_UNIT": "lines"}, "pass"),
        (70, {"CRITIC_LOW_CONFIDENCE": "70"}, "fail"),
    ],
)
def test_the_confidence_rule(broken, server, critic, monkeypatch, confidence, settings, status):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    server.script = lambda call: passes(confidence)
    test = critic.judge("--test", TOTAL).tests[TOTAL]
    assert test["status"] == status
    assert ("Counted as a failure" in test["explanation"]) == (status == "fail")


def test_one_cause_costs_one_second_look_and_is_shown_once(shop, server, critic):
    shop.commit(many_tests(30))
    shop.replace(PRICES, "price - cut", "price + cut")
    server.script = lambda call: fails(PRICES, GUILTY_LINE, explanation="The cut is added.")
    ran = critic("check", "--no-review")
    assert (len(server.of("first")), len(server.of("second"))) == (30, 1)
    assert ran.out.count("The cut is added.") == 1
    assert f"FAIL 30 tests at {PRICES}:{GUILTY_LINE}" in ran.out
    assert "unconfirmed" not in ran.out
    assert critic.judge().json["usage"]["requests"] == 0


def test_an_overturned_cause_confirms_nothing_for_the_others(broken, server, critic):
    def script(call):
        is_wrong = call.kind == "first" or call.test == TOTAL and len(server.of("second")) > 1  # noqa: RUF021
        return fails(PRICES, GUILTY_LINE) if is_wrong else passes()

    server.script = script
    ran = critic.judge("--test", DISCOUNT, "--test", FREE, "--test", TOTAL)
    assert len(server.of("second")) == 3
    assert (ran.statuses[DISCOUNT], ran.statuses[FREE]) == ("pass", "pass")


def test_a_late_second_look_leaves_the_first_answer_unconfirmed(broken, server, critic):
    critic("doctor")  # the deadline is not meant to cover importing the SDK
    server.script = lambda call: passes(80) if call.kind == "first" else Say(breaks="hang")
    ran = critic.judge("--test", TOTAL, "--deadline", "3")
    assert (ran.code, ran.tests[TOTAL]["unconfirmed"]) == (0, True)
    assert "1 unconfirmed" in ran.json["basis"]


def test_a_babbling_second_look_is_no_pass(broken, server, critic):
    server.script = lambda call: passes(80) if call.kind == "first" else Say("Sure!")
    assert critic.judge("--test", TOTAL).code == 3


def test_a_second_look_is_told_to_conclude(broken, server, critic):
    def script(call):
        if call.kind == "first" or call.body.get("tool_choice") == {"type": "none"}:
            return fails()
        return Say(calls=[("glob", {"pattern": "*"})])

    server.script = script
    assert critic.judge("--test", TOTAL).tests[TOTAL]["unconfirmed"] is False
    assert 1 < len(server.of("second")) <= 8


@pytest.mark.parametrize(
    ("flags", "status"), [((), "already_failing"), (("--test", TOTAL), "fail")]
)
def test_an_old_failure_blocks_only_a_test_that_must_pass(broken, server, critic, flags, status):
    old = Say(fails().answer | {"fails_without_change": True})
    server.script = lambda call: old if call.test == TOTAL else None
    ran = critic.judge(*flags)
    assert (ran.statuses[TOTAL], ran.code) == (status, int(status == "fail"))


def test_an_invented_line_is_not_cited(broken, server, critic):
    server.script = lambda call: fails(PRICES, 999)
    assert critic.judge("--test", TOTAL).tests[TOTAL]["cause"] is None


def test_edited_tests_are_judged_beyond_the_cap_and_skipped_ones_never(broken, server, critic):
    broken.replace("tests/test_prices.py", "shipping(2) == 10", "shipping(3) == 15")
    broken.replace("tests/test_cart.py", "def test", "import pytest\n@pytest.mark.skip\ndef test")
    ran = critic.judge("--max-tests", "0")
    assert ran.statuses == {SHIPPING: "pass", TOTAL: "skipped"}
    assert [call.test for call in server.calls] == [SHIPPING]
    assert "adds or edits this test" in server.calls[0].blocks[-1]


def test_held_out_tests_are_judged_and_kept_out_of_the_change(shop, server, critic, tmp_path):
    shop.write({"tests/test_gold.py": "def test_gold():\n    assert 'gold'\n"})
    shop.git("add", "--all")
    (tmp_path / "gold.patch").write_text(shop.git("diff", "--cached"))
    shop.git("reset", "--hard")
    shop.replace(PRICES, "price - cut", "price + cut")
    ran = critic.judge("--tests-from", tmp_path / "gold.patch", "--max-tests", "0")
    assert ran.statuses == {"tests/test_gold.py::test_gold": "pass"}
    assert "test_gold" not in server.calls[0].blocks[0]


def test_a_comment_costs_nothing(shop, server, critic):
    shop.replace(PRICES, "RATE = 10", "RATE = 10  # percent")
    ran = critic.check()
    assert (ran.code, ran.verdict, ran.tests, server.calls) == (0, "unchecked", {}, [])


def test_no_model_outranks_a_proof(shop, server, critic):
    shop.replace(PRICES, "def discount(price):", "def discount(price:")
    ran = critic.check("--advisory")
    assert (ran.code, ran.verdict) == (1, "fix")
    assert [(f["source"], f["severity"]) for f in ran.findings] == [("check", "required")]


def test_advisory_keeps_the_report_and_drops_the_veto(broken, server, critic):
    server.script = lambda call: fails()
    ran = critic.judge("--advisory")
    assert (ran.code, ran.verdict) == (0, "fix")
