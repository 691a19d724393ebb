import random

import pytest
from sklearn import metrics

from critic_tui.evaluation.calibration import Claim, measure_calibration
from critic_tui.evaluation.dataset import Candidate, Task
from critic_tui.evaluation.measures import measure
from critic_tui.evaluation.records import Entry, Record, guess
from critic_tui.evaluation.rivals import measure_order


@pytest.mark.parametrize("answers", [(True, False), (True, True, False, None), (True,)])
def test_the_figures_are_scikit_learns(answers):
    chance = random.Random(1)
    calls = [(f"t{n % 9}", chance.random() < 0.7, chance.choice(answers)) for n in range(200)]
    true, said = ([str(call[at]) for call in calls] for at in (1, 2))
    scores = metrics.precision_recall_fscore_support(
        true, said, labels=["True", "False"], average=None, zero_division=0
    )
    expected = {
        f"{name}_{side}": value
        for name, pair in zip(("precision", "recall", "f1"), scores, strict=False)
        for side, value in zip(("pass", "fail"), pair, strict=True)
    }
    expected |= {
        "accuracy": metrics.accuracy_score(true, said),
        "mcc": metrics.matthews_corrcoef(true, said),
        "specificity": expected["recall_fail"],
    }
    figures = measure(calls, seed=0)
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_intervals_resample_tasks_and_not_tests():
    def interval(tasks):
        calls = [(str(n % tasks), True, n % 2 == 0) for n in range(400)]
        return measure(calls, seed=0)["intervals"]["accuracy"]

    assert interval(tasks=2) == [0, 1]
    assert interval(tasks=400) == pytest.approx([0.451, 0.549], abs=0.01)


def rivals(task_id, *passing):
    """Records of three tests each, from how many passed and how many were said to."""
    task = Task(instance_id=task_id, repo="r", base_commit="c", patch="", test_patch="")
    return [
        Record(
            Candidate(task, "", "", true == 3, {}),
            [Entry(str(n), n < true, outcome=guess(n < said)) for n in range(3)],
        )
        for true, said in passing
    ]


def test_order_is_measured_where_rivals_really_differ():
    records = [
        *rivals("exact", (0, 1), (2, 2), (3, 3)),
        *rivals("one swap", (0, 0), (1, 3), (3, 2)),
        *rivals("blind", (0, 3), (3, 3)),
        *rivals("tied", (1, 0), (1, 3)),
        *rivals("alone", (1, 1)),
    ]
    order = measure_order(records, seed=0)
    assert (order["tasks"], order["tied_tasks"]) == (3, 1)
    assert (order["spearman"], order["exact"]) == pytest.approx(((1 + 0.5 + 0) / 3, 1 / 3))


def test_calibration_compares_confidence_with_being_right():
    sure = [Claim(100, True, True, "")] * 2
    doubtful = [Claim(60, True, True, ""), Claim(60, False, False, "")]
    found = measure_calibration(sure + doubtful)
    assert [(b["from"], b["to"], b["accuracy"]) for b in found["bands"]] == [
        (51, 65, 0.5), (96, 100, 1),
    ]  # fmt: skip
    scores = found["expected_error"], found["brier"], found["always_pass_brier"]
    assert scores == pytest.approx((0.05, (0.16 + 0.36) / 4, 0.25))
