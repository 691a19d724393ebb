"""Runs tests and checks on a change. A test that fails is run without the change too."""

import time
from collections.abc import Callable, Container
from dataclasses import replace

from critic_tui.change.change import Change
from critic_tui.process import run_process, shell
from critic_tui.results import CheckResult, Outcome
from critic_tui.runner.suite import Suite
from critic_tui.runner.tally import Result
from critic_tui.runner.workspace import Workspace, clean_environment
from critic_tui.settings import Settings

_KEPT_OUTPUT = 50_000


class Runner:
    def __init__(self, change: Change, settings: Settings) -> None:
        self._settings = settings
        self._head = Workspace(change.head, change.on_disk)
        self._base = Workspace(change.base, on_disk=False)

    async def run_tests(
        self,
        tests: list[str],
        must_pass: Container[str],
        deadline: float,
        on_outcomes: Callable[[dict[str, Outcome]], None],
    ) -> None:
        deadline = min(deadline, time.monotonic() + self._settings.run_timeout)
        doubted: dict[str, Result] = {}

        def on_head(results: dict[str, Result]) -> None:
            outcomes = {test: result.outcome for test, result in results.items()}
            for test, result in results.items():
                if result.is_dead or (result.outcome.status == "fail" and test not in must_pass):
                    doubted[test] = result
                    outcomes[test] = replace(result.outcome, pending=True)
            on_outcomes(outcomes)

        def on_base(results: dict[str, Result]) -> None:
            on_outcomes({test: _compared(doubted[test], base) for test, base in results.items()})

        await Suite(self._head, self._settings, deadline).run(tests, on_head)
        if doubted:
            await Suite(self._base, self._settings, deadline).run([*doubted], on_base)

    async def run_check(self, command: str, deadline: float) -> CheckResult:
        root = await self._head.root()
        limit = max(0, min(self._settings.check_timeout, deadline - time.monotonic()))
        ended = await run_process(shell(command), root, limit, clean_environment())
        late = f"stopped after {limit:.0f} s"
        ending = late if ended.status is None else f"exit status {ended.status}"
        # The export's name differs from run to run, and means nothing to the reader.
        output = ended.output.replace(f"{root}/", "")[-_KEPT_OUTPUT:]
        return CheckResult(command, ended.status == 0, ending, output)

    def close(self) -> None:
        self._head.close()
        self._base.close()


def _compared(head: Result, base: Result) -> Outcome:
    if head.is_dead:
        starts_without_change = base.outcome.status == "pass"
        failed = replace(head.outcome, status="fail", source="ran", confidence=100)
        return failed if starts_without_change else head.outcome
    # A parameter that fails only now, or a base that cannot even be imported, excuses nothing.
    if head.failed_items <= base.failed_items:
        reason = f"It fails without the change too. {head.outcome.explanation}"
        return replace(head.outcome, status="already_failing", explanation=reason)
    return head.outcome
