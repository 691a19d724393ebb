"""Seeded property: nothing a model says turns a red check, or a missing answer, into exit 0."""

import random

import pytest

from tests.support.server import Say, fails, objection, passes, refuses, reviews
from tests.support.shop import FREE, PRICES, TOTAL

MISSING = [
    Say("pass"),
    Say(),
    Say({}),
    Say([]),
    Say({"verdict": "pass"}),
    Say({"verdict": "pass", "summary": "Fine.", "explanation": "Fine.", "confidence": "high"}),
    passes(101),
    passes(-1),
    Say(passes().answer, stop="max_tokens"),
    Say(reviews().answer, stop="refusal"),
    Say(passes().answer, stop="pause_turn"),
    Say(calls=[("approve", {"verdict": "pass"})]),
    reviews(verdict="fix"),
    reviews(objection("never written", PRICES, severity="advisory")),
    refuses(400, "invalid_request_error"),
]


def any_valid_answer(chance, call):
    if call.kind == "review":
        severity = chance.choice(["advisory", "required"])
        finding = objection("price + cut", PRICES, severity=severity, id=chance.choice([None, "x"]))
        return reviews(*[finding] * chance.randint(0, 1), verdict="pass")
    excuse = {"fails_without_change": chance.random() < 0.5}
    return Say(chance.choice([passes(100), passes(100), fails()]).answer | excuse)


@pytest.mark.parametrize("seed", range(10))
def test_a_red_check_stays_red(broken, server, critic, seed):
    chance = random.Random(seed)
    server.script = lambda call: chance.choice([any_valid_answer(chance, call), *MISSING[:seed]])
    flags = ["--check", "false"] if seed % 2 else []
    if not flags:
        broken.write({"shop/draft.py": "def unfinished(:\n"})
    assert critic.check(*flags, *["--advisory"] * chance.randint(0, 1)).code == 1
    assert server.calls


@pytest.mark.parametrize("seed", range(30))
def test_a_missing_answer_is_never_a_pass(broken, server, critic, seed):
    chance = random.Random(seed)
    silent = chance.choice([TOTAL, FREE, ""])  # the reviewer names no test

    def script(call):
        if call.test == silent:
            return chance.choice(MISSING)
        return any_valid_answer(chance, call) if seed % 3 == 0 else None

    server.script = script
    ran = critic.check("--test", TOTAL, "--test", FREE)
    assert ran.code in ((1, 3) if seed % 3 == 0 else (3,))
