"""The evidence that the product gathers on each case, with its labels, kept in a work folder."""

import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from critic_tui.related.impact import Impact
from critic_tui.related.neighbourhood import Columns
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


class _Table:
    """The traits of all tests, since which of them lead depends on the weights being fitted."""

    def __init__(self, columns: Columns) -> None:
        self._columns = {name: np.array(values, np.float16) for name, values in columns.items()}

    def __call__(self, chosen: Sequence[int]) -> Columns:
        return {name: values[[*chosen]].tolist() for name, values in self._columns.items()}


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
    evidence = impact.assessment.evidence
    traits = _Table(evidence.traits(range(len(ids))) if ids else {})
    return Example(case, replace(evidence, traits=traits), fails, known)


def _task(case: Case) -> tuple[str, str]:
    return case.name.partition("/")[0], case.kind
