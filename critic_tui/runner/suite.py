"""Runs chosen tests in one workspace, and streams a result for each."""

import asyncio
import json
import os
import shlex
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from critic_tui.code.settings import Roots
from critic_tui.process import Ended, run_process, shell
from critic_tui.results import Outcome
from critic_tui.runner.invocation import (
    file_of,
    filled,
    import_folder,
    nearest_folder,
    project_folder,
    usual_command,
)
from critic_tui.runner.tally import Result, Tally
from critic_tui.runner.workspace import PROBE, Workspace, clean_environment
from critic_tui.settings import Settings
from critic_tui.text import one_line

_POLL_SECONDS = 0.05
_NO_TESTS_COLLECTED = 5
_KEPT_OUTPUT = 8000
OnResults = Callable[[dict[str, Result]], None]


class Suite:
    def __init__(
        self, workspace: Workspace, settings: Settings, deadline: float, whole_files: bool = False
    ) -> None:
        """With *whole_files* the other tests of each file run too, and are not reported."""
        self._whole_files = whole_files
        self._workspace, self._settings, self._deadline = workspace, settings, deadline
        self._files = workspace.snapshot.files
        self._python = workspace.python(settings.python)

    async def run(self, tests: list[str], on_results: OnResults) -> None:
        if command := self._settings.test_command:
            await self._run_all(command, ".", tests, on_results)
            return
        python = shlex.quote(self._python)
        look = [self._python, "-c", "import importlib.util as u; exit(not u.find_spec('pytest'))"]
        found = await run_process(look, PROBE, 60, clean_environment())
        snapshot, has_pytest = self._workspace.snapshot, found.status == 0
        roots = Roots(snapshot)
        for folder, group in _grouped(tests, lambda id_: project_folder(id_, self._files, roots)):
            command = f"{python} {usual_command(snapshot, folder, has_pytest)}"
            await self._run_all(command, folder, group, on_results)

    async def _run_all(
        self, command: str, folder: str, tests: list[str], on_results: OnResults
    ) -> None:
        """Go on after a crash, so that one test or file cannot take the others' results with it."""
        left = dict.fromkeys(tests)

        def take(results: dict[str, Result]) -> None:
            for test in results:
                del left[test]
            if results:
                on_results(results)

        tally = Tally(tests)
        ended = await self._run_once(command, folder, tests, lambda line: take(tally.add(line)))
        take(tally.close(ended.output[-_KEPT_OUTPUT:], ended.status is None))
        if not left:
            return
        by_file = _grouped(left, file_of)
        if ended.status and len(left) < len(tests):
            await self._run_all(command, folder, [*left], on_results)
        elif ended.status and len(by_file) > 1:
            for _, group in by_file:
                await self._run_all(command, folder, group, on_results)
        else:
            on_results(dict.fromkeys(left, _without_result(ended, tally.has_collected)))

    async def _run_once(
        self, command: str, folder: str, tests: list[str], on_event: Callable[..., None]
    ) -> Ended:
        root = await self._workspace.root()
        tests = [*dict.fromkeys(map(file_of, tests))] if self._whole_files else tests
        with tempfile.TemporaryDirectory(prefix="critic-") as scratch:
            events = Path(scratch, "events")
            events.touch()
            env = self._environment(root, folder, tests, events, "{files}" not in command)
            words = shell(filled(command, tests, self._files, folder))
            timeout = self._deadline - time.monotonic()
            async with asyncio.TaskGroup() as group:
                child = group.create_task(run_process(words, root / folder, timeout, env))
                with events.open("rb") as stream:
                    unread, was_running = b"", True
                    while was_running:
                        await asyncio.wait([child], timeout=_POLL_SECONDS)
                        was_running = not child.done()
                        *lines, unread = (unread + stream.read()).split(b"\n")
                        for line in lines:
                            on_event(json.loads(line))
            return child.result()

    def _environment(
        self, root: Path, folder: str, tests: list[str], events: Path, unittest: bool
    ) -> dict[str, str]:
        folders = []
        for project in dict.fromkeys(
            [folder, *(nearest_folder(id_, self._files) for id_ in tests)]
        ):
            source = root / project / "src"
            is_root = source.is_dir() and not (source / "__init__.py").exists()
            folders += [root / project, source] if is_root else [root / project]
        if unittest and not self._settings.test_command:
            folders += [root / import_folder(test, self._files) for test in tests]
        options = [
            "-p", "critic_probe.pytest_plugin", "--continue-on-collection-errors", "--maxfail=0",
            "--color=no", "--tb=short", "-o", f"cache_dir={events.parent / 'cache'}",
        ]  # fmt: skip
        wanted = events.with_name("wanted")
        wanted.write_text(json.dumps(tests))
        env = self._workspace.environment(
            root, *folders, folder=folder, events=str(events), wanted=str(wanted), unittest=unittest
        )
        beside_python = [str(Path(self._python).parent)] if "/" in self._python else []
        return env | {
            "PATH": os.pathsep.join([*beside_python, env.get("PATH", os.defpath)]),
            "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}",
        }


def _grouped(tests: Iterable[str], key: Callable[[str], str]) -> list[tuple[str, list[str]]]:
    groups = defaultdict(list)
    for test in tests:
        groups[key(test)].append(test)
    return [*groups.items()]


def _without_result(ended: Ended, has_collected: bool) -> Result:
    output = ended.output[-_KEPT_OUTPUT:]
    if ended.status is None:
        cause = "The tests ran out of time. Raise run_timeout or --deadline."
    elif has_collected and ended.status in (0, _NO_TESTS_COLLECTED):
        outcome = Outcome("skipped", "ran", 100, "The test runner does not collect it.")
        return Result(outcome, is_uncollected=True)
    elif ended.status == 0:
        cause = "The test command reported no result for it. It must run pytest or unittest."
    else:
        lines = [line for line in output.splitlines() if "rror" in line] or output.splitlines()
        said = one_line("".join(lines[-1:])).removeprefix("E ")[:200]
        cause = f"The test runner stopped with status {ended.status}: {said}"
    outcome = Outcome("unavailable", explanation=cause, output=output)
    return Result(outcome, is_dead=bool(ended.status))
