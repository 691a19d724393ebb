"""The evidence that the product gathers on each case, with its labels, kept in a work folder."""

import pickle
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from critic_tui.related.impact import Impact
from critic_tui.related.ranking import Evidence
from training.cases import AGENT, RELEASED, UNDONE_FIX, Case

# Agents' regressions are closest to real use. An undone fix breaks a test written for it.
_WEIGHTS = {AGENT: 1.5, RELEASED: 0.6, UNDONE_FIX: 0.7}


@dataclass
class Example:
    case: Case
    evidence: Evidence
    fails: np.ndarray  # by test
    # A test that did not pass before is unknown. One that was not run counts as passing, as it
    # does for the scorer.
    known: np.ndarray
    weight: float = 1.0


def load_examples(cases: list[Case], folder: Path) -> list[Example]:
    """Return an example for each case. Empty *folder* after any change to the signals."""
    folder.mkdir(parents=True, exist_ok=True)
    repeats = Counter(map(_task, cases))
    examples = []
    for case in sorted(cases, key=lambda case: (case.project, case.name)):
        saved = folder / f"{case.name.replace('/', '@')}.pickle"
        if not saved.exists():
            saved.write_bytes(pickle.dumps(_gather(case)))
        example = pickle.loads(saved.read_bytes())
        example.weight = _WEIGHTS[case.kind] / repeats[_task(case)] ** 0.5
        examples.append(example)
    return examples


def _gather(case: Case) -> Example:
    impact = Impact(case.change())
    ids = [test.id for test in impact.project.tests]
    failing, suite = set(case.failing), set(case.suite or ids)
    fails, known = (np.array([each in group for each in ids], bool) for group in (failing, suite))
    return Example(case, impact.assessment.evidence, fails, known)


def _task(case: Case) -> tuple[str, str]:
    return case.name.partition("/")[0], case.kind
