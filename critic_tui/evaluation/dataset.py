"""Tasks in SWE-bench's format, and candidate patches with their real results."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, StringConstraints

from critic_tui.errors import UsageError
from critic_tui.evaluation.rows import read_rows


def _as_list(value: object) -> object:
    """SWE-bench's own files hold each list as JSON within a string."""
    is_encoded = isinstance(value, str) and value.startswith("[")
    return json.loads(str(value)) if is_encoded else value or []


Labels = Annotated[list[str], BeforeValidator(_as_list)]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Task(BaseModel, frozen=True):
    id: Name = Field(alias="instance_id")
    repo: Name
    base_commit: Name
    patch: Text
    test_patch: Text
    problem_statement: Text = ""
    hints_text: Text = ""
    clone_of: Text = ""  # another repository that holds the commit
    fail_to_pass: Labels = Field([], alias="FAIL_TO_PASS")
    pass_to_pass: Labels = Field([], alias="PASS_TO_PASS")


class _CandidateRow(BaseModel):
    instance_id: Name
    agent: Text = Field("", validation_alias=AliasChoices("agent", "model_name_or_path"))
    model_patch: Text
    resolved: bool
    tests_passed: Labels = []
    tests_failed: Labels = []
    tests_no_verdict: Labels = []


@dataclass(frozen=True, eq=False)
class Candidate:
    task: Task
    agent: str
    patch: str
    resolved: bool
    labels: dict[str, bool | None]  # by the id that the runner printed: whether it passed

    @property
    def name(self) -> str:
        return f"{self.task.id} by {self.agent}" if self.agent else self.task.id


def load_candidates(instances: Path, candidates: Path) -> list[Candidate]:
    tasks: dict[str, Task] = {}
    for place, task in read_rows(instances, "instances file", Task):
        if tasks.setdefault(task.id, task) != task:
            raise UsageError(f"{place}: an earlier line describes {task.id} otherwise. Keep one.")
    loaded = []
    for place, row in read_rows(candidates, "candidates file", _CandidateRow):
        if row.instance_id not in tasks:
            raise UsageError(
                f"{place}: {row.instance_id} is not in {instances}. Add it, or remove this line."
            )
        if both := set(row.tests_passed).intersection(row.tests_failed):
            raise UsageError(f"{place}: {min(both)} has both passed and failed. Keep one result.")
        task = tasks[row.instance_id]
        loaded.append(Candidate(task, row.agent, row.model_patch, row.resolved, _labels(row, task)))
    if not loaded:
        raise UsageError(f"{candidates} holds no candidates. Check the path.")
    return loaded


def _labels(row: _CandidateRow, task: Task) -> dict[str, bool | None]:
    labels: dict[str, bool | None] = dict.fromkeys(row.tests_no_verdict)
    labels |= dict.fromkeys(row.tests_passed, True) | dict.fromkeys(row.tests_failed, False)
    labels = labels or dict.fromkeys([*task.fail_to_pass, *task.pass_to_pass])
    # Sorted, so that the order in which a model sees them says nothing of their results.
    return dict(sorted(labels.items()))
