"""Real source, mangled at random, through everything that reads it before a request."""

import random
import re
from pathlib import Path

import pytest

from critic_tui.change.change import Change
from critic_tui.change.repository import Repository
from critic_tui.change.snapshot import FILE, Snapshot
from critic_tui.engine.engine import Engine
from critic_tui.engine.job import Job
from critic_tui.gate import decide
from critic_tui.settings import Settings

ROOT = Path(__file__).parents[2]
SAMPLES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for pattern in ("critic_tui/__init__.py", "critic_tui/change/*.py", "tests/change/*.py")
    for path in sorted(ROOT.glob(pattern))
}
NOISE = [
    "class A[T](B): x: int", "from . import *", "from .... import a", "import critic_tui.no.more",
    "@pytest.mark.skip", "@fixture(name=1)", "pytestmark = skip", "__test__ = False", "del a",
    "if x: a = b = c, *d = 1", "try: import a", "except* A: pass", "match a:", "global a", "\f",
    "def test_a(): ...", "lambda: (yield)", "type A = B", "<<<<<<< a", "'''", "a: b", "\\", "\0",
]  # fmt: skip


def mangle(chance, files):
    path = chance.choice(sorted(files))
    lines = files[path].split("\n")
    at, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    indent = re.match(" *", lines[at])[0]
    match chance.randrange(8):
        case 0:
            del lines[at : at + chance.choice([1, 3, 30])]
        case 1:
            lines.insert(at, indent + chance.choice(NOISE))
        case 2:
            lines.insert(at, indent + lines[other].strip())
        case 3:
            word = chance.choice(re.findall(r"\w+", lines[at]) or ["self"])
            lines = [line.replace(word, f"{word}_2") for line in lines]
        case 4:
            lines[at] = re.sub(r"\w+", chance.choice(["self", "cls", "test"]), lines[at], count=1)
        case 5:
            lines = [line for line in lines if not line.startswith(lines[at][:8] or "@")]
        case 6:
            del files[path]
            path = path.replace(".py", chance.choice(["_2.py", "/__init__.py", ".txt"]))
        case 7:
            del files[path]
            return
    files[path] = "\n".join(lines)


def snapshot_of(repository, files):
    snapshot = Snapshot(repository)
    for path, text in files.items():
        snapshot.add_content(path, FILE, text.encode())
    return snapshot


@pytest.mark.parametrize("start", range(2))
def test_any_change_is_analysed_and_nothing_unjudged_passes(repo, effort, start):
    repository = Repository(repo.path)
    for seed in range(start, 24 * effort, 2):
        chance, sides = random.Random(seed), [dict(SAMPLES)]
        for edits in (chance.randrange(2), chance.randint(1, 4)):
            sides.append(dict(sides[-1]))
            for _ in range(edits):
                mangle(chance, sides[-1])
        base, head = (snapshot_of(repository, files) for files in sides[1:])
        engine = Engine(Job(Change(base, head, "branch", f"seed {seed}"), Settings(max_tests=3)))
        engine.analyse()
        engine.preview()
        risks = [test.risk for test in engine.report.tests.values()]
        assert risks == sorted(risks, reverse=True), seed
        assert decide(engine.report).verdict != "pass", seed
