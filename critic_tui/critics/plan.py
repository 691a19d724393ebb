"""Which tests fit the budget. It is decided before any request, as if nothing were cached."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from critic_tui.critics.evidence import Dossiers, Withheld
from critic_tui.critics.judgement import Case, Prediction
from critic_tui.critics.panel import FIRST_LOOKS
from critic_tui.model.messages import Question, Tokens, Unavailable, count_tokens, worst_case
from critic_tui.model.model import Model
from critic_tui.results import RelatedTest

_EDITED_FIRST = 30
_USUAL_OUTPUT = 800  # tokens, thinking included


@dataclass
class Plan:
    cases: list[Case] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # planned, and unavailable: the cause
    dropped: int = 0  # within the cap on tests, but not the budget
    withheld: int = 0  # reach only files that are never sent
    estimate: float | None = None  # dollars for the first looks that are not cached


def make_plan(
    tests: list[RelatedTest],
    must_pass: Container[str],
    evidence: Dossiers,
    model: Model,
    is_whole: bool = False,
) -> Plan:
    """With *is_whole*, no test is left out for the budget, which then only caps the requests."""
    plan, budget = Plan(), model.budget
    refusal = str(budget.refusal(model.price))
    room = budget.left(FIRST_LOOKS)
    dropped: list[str] = []
    written: set[str] = set()
    # Hundreds of edited tests must not use up the budget before any old test is looked at.
    surplus = {test.id for test in [test for test in tests if test.edited][_EDITED_FIRST:]}
    evidence.prepare([test for test in tests if test.id not in surplus])
    for test in sorted(tests, key=lambda test: (test.id in surplus, test.id not in must_pass)):
        # Once the plan is full or lost, evidence for thousands more would be wasted time.
        if test.id in surplus and not is_whole and (dropped or len(plan.refused) > _EDITED_FIRST):
            dropped.append(test.id)
            continue
        try:
            case = Case(test, evidence.dossier(test, test.id in must_pass), test.id in must_pass)
        except Unavailable as cause:
            plan.refused[test.id] = str(cause)
            continue
        except Withheld:
            plan.withheld += 1
            continue
        question = case.first_look
        # The last request must still be admitted when all before it have been paid for.
        worst = worst_case(question.tokens, question.max_tokens)
        if is_whole or budget.part(worst, model.price) <= room:
            room -= budget.part(_usual(question, written), model.price)
            plan.cases.append(case)
        elif case.must_pass and test.id not in surplus:
            plan.refused[test.id] = refusal
        else:
            dropped.append(test.id)
    if plan.cases or len(plan.refused) > _EDITED_FIRST:
        plan.dropped = len(dropped)
    else:
        plan.refused |= dict.fromkeys(dropped, refusal)
    plan.estimate = _estimate(plan.cases, model)
    return plan


def usual_tokens(questions: Iterable[Question[Prediction]]) -> Iterator[Tokens]:
    """Yield what each first look is likely to use, when a shared prefix is written once."""
    written = set[str]()
    return (_usual(question, written) for question in questions)


def _usual(question: Question[Prediction], written: set[str]) -> Tokens:
    shared = count_tokens(question.system) + count_tokens(question.blocks[0])
    read = shared if question.blocks[0] in written else 0
    written.add(question.blocks[0])
    return Tokens(question.tokens - shared, _USUAL_OUTPUT, shared - read, read)


def _estimate(cases: list[Case], model: Model) -> float | None:
    if model.price is None:
        return None
    unanswered = (case.first_look for case in cases if not model.recall(case.first_look))
    return sum(map(model.price.of, usual_tokens(unanswered)), 0.0)
