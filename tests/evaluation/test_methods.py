import json

import pytest

from critic_tui.evaluation.methods import BY_NAME
from critic_tui.evaluation.names import METHODS
from tests.evaluation.study import CRASHING, GOOD, NEW_TEST, WRONG, candidate, patch_of, shipping
from tests.support.server import Say, fails, passes
from tests.support.shop import DISCOUNT, SHIPPING, TOTAL


def confusion(figures):
    return [[*row.values()] for row in figures["confusion"].values()]


def test_help_lists_exactly_the_methods_that_exist():
    assert METHODS.keys() == BY_NAME.keys()


def test_always_pass_needs_no_clones(study):
    data = study.run("always-pass", clones="nowhere").json
    assert (data["tests"]["accuracy"], data["tests"]["f1_fail"]) == (12 / 15, 0)
    assert (data["builds"]["accuracy"], data["builds"]["f1_pass"]) == (1 / 3, 1 / 2)
    assert data["counts"]["not_found"] is None


def test_static_fails_only_what_is_proved_and_leaves_the_clone_alone(study, server):
    before = study.clone.contents()
    data = study.run("static").json
    assert confusion(data["tests"]) == [[12, 0, 0], [1, 2, 0]]
    assert confusion(data["gold_tests"]) == [[1, 0, 0], [1, 1, 0]]
    assert confusion(data["builds"]) == [[1, 0, 0], [1, 1, 0]]
    assert data["always_pass"]["gold_tests"]["accuracy"] == 1 / 3
    assert (server.calls, study.clone.contents()) == ([], before)


def test_critic_proves_first_and_looks_twice_at_a_failure(study, server):
    def script(call):
        if call.test == NEW_TEST and ", 45)" in call.text:
            return fails()
        return fails(explanation="A slip.") if (call.test, call.kind) == (TOTAL, "first") else None

    server.script = script
    ran = study.run("critic", "--predictions", study.folder / "out.jsonl")
    data = ran.json
    assert (ran.code, data["tests"]["mcc"], data["builds"]["mcc"]) == (0, 1, 1)
    assert (data["order"]["spearman"], data["order"]["exact"]) == (1, 1)
    assert {call.test for call in server.calls if "MOST" in call.text} == {DISCOUNT, TOTAL}
    assert data["usage"]["requests"] == len(server.calls) == 14
    rows = map(json.loads, (study.folder / "out.jsonl").read_text().splitlines())
    assert {row["agent"]: row["build"] for row in rows} == {
        "good": "pass", "wrong": "fail", "crashing": "fail",
    }  # fmt: skip


def test_critic_sends_what_a_check_with_held_out_tests_sends(study, server, critic):
    study.write(WRONG)
    study.run("critic", "--gold-only")
    assert [call.test for call in server.calls] == [NEW_TEST]
    patch, tests = study.folder / "change.patch", study.folder / "tests.patch"
    patch.write_text(WRONG["model_patch"])
    tests.write_text(study.task["test_patch"])
    flags = "--patch", patch, "--tests-from", tests, "--test", NEW_TEST
    assert critic.judge("-C", study.clone.path, *flags).statuses == {NEW_TEST: "pass"}
    assert len(server.calls) == 1


ADDED, REMOVED = "+    return min(5 * weight, MOST)", "return 5 * weight"
PARCEL, ISSUE, HINT, GOLD = "never tops 40", "Heavy parcels", "is plenty", "(5 * weight, 40)"


@pytest.mark.parametrize(
    ("method", "requests", "shown", "hidden"),
    [
        ("isolated-patch", 4, ["@@ -13,4 +13,4 @@", ADDED, PARCEL], ["Defines:", ISSUE, GOLD]),
        ("isolated-function", 4, ["@@ shipping", ADDED, REMOVED], ["price - cut", ISSUE, GOLD]),
        ("isolated-source", 4, ["def shipping", "MOST"], [ADDED, REMOVED]),
        ("holistic", 1, [ADDED, PARCEL, "def test_total"], [ISSUE, GOLD]),
        ("holistic-source", 1, ["MOST", PARCEL], [REMOVED]),
        ("change-aware", 1, [ADDED, GOLD], [PARCEL, ISSUE]),
        ("reference-free", 1, [ADDED, ISSUE], [HINT, PARCEL, GOLD]),
        ("reference-free-hints", 1, [ISSUE, HINT], [PARCEL, GOLD]),
    ],
)
def test_each_of_the_papers_critics_sees_its_own_evidence_once(
    study, server, method, requests, shown, hidden
):
    secret = patch_of(".env", "", "DATABASE=far-away\n")
    study.write(CRASHING | {"model_patch": CRASHING["model_patch"] + secret})
    server.script = lambda call: passes(80)
    data = study.run(method).json
    sent = "\n".join(call.text for call in server.calls)
    assert [call.kind for call in server.calls] == ["first"] * requests
    assert [text for text in (*shown, *hidden, "far-away") if text in sent] == shown
    assert confusion(data["builds"]) == [[0, 0, 0], [1, 0, 0]]  # no proof helps them


def test_no_cap_on_tests_applies(study, server, monkeypatch):
    monkeypatch.setenv("CRITIC_MAX_TESTS", "1")
    study.write(GOOD)
    assert study.run("critic").json["tests"]["accuracy"] == 1
    assert len(server.calls) == 4


def test_what_has_no_answer_is_counted_and_never_right(study, server):
    lost = GOOD | {"tests_passed": [*GOOD["tests_passed"], "tests/test_gone.py::test_it"]}
    study.write(lost, candidate("[/stale]", shipping("1").replace("def shipping", "def postage")))
    server.script = lambda call: Say("No.", stop="refusal") if call.test == SHIPPING else None
    ran = study.run("critic")
    data, counts = ran.json, ran.json["counts"]
    assert (ran.code, counts["unavailable"], counts["not_found"]) == (3, 1, 1)
    assert confusion(data["tests"]) == [[4, 0, 2], [0, 0, 0]]
    assert (data["builds"]["accuracy"], data["builds"]["unanswered"]) == (0, 1)
    text = study.text("critic").out
    assert "- shop-1 by [/stale]: the patch does not apply" in text
    assert "- 1: The model refused" in text
    assert text.count("always-pass") == 5  # four tables of measures, and calibration


@pytest.mark.parametrize("method", ["critic", "random"])
def test_a_run_in_which_no_patch_applies_says_so(study, method):
    study.write(candidate("chatty", "I could not solve this."))
    ran = study.text(method)
    assert ran.code == 0
    assert "Candidates skipped: 1." in ran.out
    assert "Accuracy" not in ran.out


def test_an_empty_patch_is_judged_like_any_other(study, server):
    study.write(candidate("idle", None, [NEW_TEST]))
    server.script = lambda call: fails() if call.test == NEW_TEST else None
    assert study.run("critic").json["tests"]["accuracy"] == 1


def test_the_confidence_rule_can_be_changed_without_asking_again(study, server):
    study.write(WRONG)
    server.script = lambda call: passes(60) if call.test == NEW_TEST else None

    def caught(*flags):
        return study.run("isolated-function", *flags).json["tests"]["recall_fail"]

    assert caught() == caught("--confidence-rule", "lines", "--long-test", "1") == 1
    assert caught("--confidence-rule", "off") == caught("--confidence-rule", "lines") == 0
    assert caught("--threshold", "59") == 0
    assert len(server.calls) == 4


def test_a_sweep_tunes_on_tasks_that_it_does_not_report(study, server):
    study.write(*(WRONG | {"instance_id": f"shop-{n}"} for n in range(3)))
    server.script = lambda call: passes(75 if call.test == NEW_TEST else 80)
    data = study.run("isolated-patch", "--sweep", "--plots", study.folder / "plots").json
    assert (data["threshold"], data["sweep"]["tasks"], data["counts"]["tasks"]) == (75, 1, 2)
    assert (data["tests"]["count"], data["tests"]["mcc"]) == (10, 1)
    assert data["calibration"]["bands"][0]["accuracy"] == 0.8  # of the answers, not of the rule
    pictures = {path.name: path.read_bytes()[:4] for path in (study.folder / "plots").iterdir()}
    assert pictures == dict.fromkeys(["calibration.png", "confidence-by-length.png"], b"\x89PNG")
    assert "75, chosen" in study.text("isolated-patch", "--sweep").out


def test_similarity_compares_with_the_gold_patch(study):
    study.write(GOOD | {"model_patch": study.task["patch"]}, WRONG)
    assert study.run("similarity", clones=None).json["builds"]["accuracy"] == 0.5
    data = study.run("similarity", "--threshold", "100").json
    assert (data["builds"]["accuracy"], data["order"]["exact"]) == (1, 1)
    assert data["gold_tests"]["count"] == 2


def test_random_follows_the_classes_and_the_seed(study):
    labels = [f"test_{n}" for n in range(1000)]
    study.write(WRONG | {"tests_passed": labels[:800], "tests_failed": labels[800:]})
    one, same, other = (study.run("random", "--seed", s, clones=None).json for s in (1, 1, 2))
    assert one["tests"] == same["tests"] != other["tests"]
    assert one["tests"]["recall_pass"] == pytest.approx(0.8, abs=0.05)
    assert one["tests"]["recall_fail"] == pytest.approx(0.2, abs=0.09)
