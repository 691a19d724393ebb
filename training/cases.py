"""Labelled changes as pairs of commits, made once from the corpus and kept in a work folder."""

import importlib
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from types import ModuleType

from critic_tui.change.change import Change
from critic_tui.change.selection import Selection, load_change

RELEASED, AGENT, UNDONE_FIX = "released", "agent", "undone fix"
_UNITTEST_ID = re.compile(r"(\w+) \(([\w.]+?)\.([A-Z]\w*)(?:\.\w+)?\)")
_PATCHED_FILE = re.compile(r"^\+\+\+ b/(\S+\.py)$", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    name: str
    project: str
    kind: str
    repository: str
    base: str
    head: str
    failing: list[str]
    suite: list[str] | None  # None where only a part of the suite was run
    history: str | None = None  # the real commit that base was made from

    def change(self) -> Change:
        change = load_change(Selection(Path(self.repository), base=self.base, head=self.head))
        return replace(change, base_commit=self.history or change.base_commit)


def load_cases(corpus: Path, projects: list[Path], clones: Path | None, work: Path) -> list[Case]:
    """Return the cases of each project file in *projects*, and those that need *clones*."""
    sys.path.insert(0, str(corpus))
    score = importlib.import_module("score")
    makers = {
        path.stem: _released(score, path, work / "released")
        for folder in projects
        for path in sorted(folder.glob("*.json"))
    }
    if clones:
        makers |= {"patches": _patches(score, clones.resolve(), work / "patches")}
    cases = []
    for name, maker in makers.items():
        saved = work / f"{name}.cases.json"
        if not saved.exists():
            saved.write_text(json.dumps([*map(asdict, maker)]))
        cases += [Case(**row) for row in json.loads(saved.read_text())]
    return cases


def _released(score: ModuleType, project: Path, scratch: Path) -> Iterator[Case]:
    scratch.mkdir(parents=True, exist_ok=True)
    for case in score.released_cases(project.parent, scratch, f"{project.stem}-", 1):
        yield _pinned(score, case, RELEASED)


def _patches(score: ModuleType, clones: Path, scratch: Path) -> Iterator[Case]:
    """Yield the agents' regressions, then each task's own fix taken back."""
    scratch.mkdir(parents=True, exist_ok=True)
    tasks = {task["instance_id"]: task for task in score.read_rows(score.SWE / "instances.jsonl")}

    def pinned(case, kind: str) -> Case:
        task = tasks[case.name.partition("/")[0]]
        return replace(_pinned(score, case, kind), history=task["base_commit"])

    for case in score.agent_cases(score.regression_rows(), clones, scratch):
        yield pinned(case, AGENT)
    fixes = [
        task | {"agent": "fix", "model_patch": task["patch"], "failing": [*_node_ids(task)]}
        for task in tasks.values()
    ]
    for case in score.agent_cases(fixes, clones, scratch):
        unfixed = score.git(case.repo, "rev-parse", "base^{tree}").strip()
        score.git(case.repo, "update-ref", "refs/heads/base", "change")
        score.git(case.repo, "read-tree", unfixed)
        score.commit_index(case.repo, "change", "base")
        yield pinned(case, UNDONE_FIX)


def _node_ids(task: dict) -> Iterator[str]:
    """Yield the node ids that the names printed by a task's own runner could mean."""
    for name in task["FAIL_TO_PASS"]:
        if "::" in name:
            yield name.partition("[")[0]
        elif match := _UNITTEST_ID.fullmatch(name):
            yield f"tests/{match[2].replace('.', '/')}.py::{match[3]}::{match[1]}"
        else:
            yield from (f"{path}::{name}" for path in _PATCHED_FILE.findall(task["test_patch"]))


def _pinned(score: ModuleType, case, kind: str) -> Case:
    base, head = score.git(case.repo, "rev-parse", "base", "change").split()
    suite = sorted(case.suite) if case.suite else None
    return Case(
        case.name, case.group, kind, str(case.repo), base, head, sorted(case.failing), suite
    )
