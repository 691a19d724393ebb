"""Extract facts from many files, on several cores where that pays.

Workers are fresh interpreters that start in our own folder. A fork is unsafe in a thread, and
`multiprocessing` would put the user's repository on the import path.
"""

import gc
import marshal
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from critic_tui.code.facts import extract, unreadable
from critic_tui.code.syntax import Unparsable, source_text

Job = tuple[bytes, bool]  # the content of a file, and whether it is part of a test suite
_BYTES_PER_WORKER = 1_000_000  # less than this is done before a worker would have started
_MAX_WORKERS = 8


def extract_all(jobs: list[Job]) -> list[bytes]:
    """Return the marshalled facts of each job."""
    size = sum(len(content) for content, _ in jobs)
    count = min(_cores(), _MAX_WORKERS, size // _BYTES_PER_WORKER)
    if count < 2:
        return _extract_here(jobs)
    order = sorted(range(len(jobs)), key=lambda number: len(jobs[number][0]))
    shares = [[jobs[number] for number in order[start::count]] for start in range(count)]
    with ThreadPoolExecutor(count) as pool:
        answers = [*pool.map(_extract_elsewhere, shares)]
    results = {number: answers[place % count][place // count] for place, number in enumerate(order)}
    return [results[number] for number in range(len(jobs))]


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _extract_here(jobs: list[Job]) -> list[bytes]:
    results = []
    for content, in_test in jobs:
        try:
            facts = extract(source_text(content), in_test)
        except Unparsable as error:
            facts = unreadable(error.reason)
        results.append(marshal.dumps(tuple(facts)))
    return results


def _extract_elsewhere(jobs: list[Job]) -> list[bytes]:
    try:
        done = subprocess.run(
            [sys.executable, "-E", "-m", __name__],
            cwd=Path(__file__).parents[2],
            input=marshal.dumps(jobs),
            capture_output=True,
            check=True,
        )
        return list(marshal.loads(done.stdout))
    except (OSError, subprocess.CalledProcessError, EOFError, ValueError, TypeError):
        return _extract_here(jobs)


if __name__ == "__main__":
    gc.disable()  # trees hold no cycles, and looking for them takes a third of the time
    sys.stdout.buffer.write(marshal.dumps(_extract_here(marshal.loads(sys.stdin.buffer.read()))))
