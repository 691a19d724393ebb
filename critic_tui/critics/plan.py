"""Which tests fit the budget. It is decided before any request, as if nothing were cached."""

from collections.abc import Container
from dataclasses import dataclass, field

from critic_tui.critics.evidence import Evidence
from critic_tui.critics.judgement import Case
from critic_tui.critics.panel import FIRST_LOOKS
from critic_tui.model.messages import Tokens, Unavailable, count_tokens, worst_case
from critic_tui.model.model import Model
from critic_tui.results import RelatedTest

_USUAL_OUTPUT = 800  # tokens, thinking included


@dataclass
class Plan:
    cases: list[Case] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # planned, and unavailable: the cause
    dropped: int = 0  # within the cap on tests, but not the budget
    estimate: float | None = None  # dollars for the first looks that are not cached


def make_plan(
    tests: list[RelatedTest], must_pass: Container[str], evidence: Evidence, model: Model
) -> Plan:
    plan, budget = Plan(), model.budget
    refusal = str(budget.refusal(model.price))
    room = budget.left(FIRST_LOOKS)
    dropped = []
    evidence.prepare(tests)
    for test in sorted(tests, key=lambda test: test.id not in must_pass):
        try:
            case = Case(test, evidence.dossier(test, test.id in must_pass), test.id in must_pass)
        except Unavailable as cause:
            plan.refused[test.id] = str(cause)
            continue
        question = case.first_look
        # The last request must still be admitted when all before it have been paid for.
        if budget.part(worst_case(question.tokens, question.max_tokens), model.price) <= room:
            room -= budget.part(Tokens(question.tokens, _USUAL_OUTPUT), model.price)
            plan.cases.append(case)
        elif case.must_pass:
            plan.refused[test.id] = refusal
        else:
            dropped.append(test.id)
    if plan.cases:
        plan.dropped = len(dropped)
    else:
        plan.refused |= dict.fromkeys(dropped, refusal)
    plan.estimate = _estimate(plan.cases, model)
    return plan


def _estimate(cases: list[Case], model: Model) -> float | None:
    if model.price is None:
        return None
    total, written = 0.0, set[str]()
    for case in cases:
        question = case.first_look
        if model.recall(question):
            continue
        shared = count_tokens(question.system) + count_tokens(question.blocks[0])
        read = shared if question.blocks[0] in written else 0
        written.add(question.blocks[0])
        total += model.price.of(
            Tokens(question.tokens - shared, _USUAL_OUTPUT, shared - read, read)
        )
    return total
