"""Runs tests and checks on a change. A test that fails is run without the change too."""

import time
from collections.abc import Callable, Container
from dataclasses import replace

from critic_tui.change.change import Change
from critic_tui.process import run_process, shell
from critic_tui.results import CheckResult, Outcome
from critic_tui.runner.suite import Suite
from critic_tui.runner.tally import ASSERTION, Result
from critic_tui.runner.workspace import Workspace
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
        statuses: set[str] = set()

        def on_head(results: dict[str, Result]) -> None:
            outcomes = {test: result.outcome for test, result in results.items()}
            for test, result in results.items():
                statuses.add(status := result.outcome.status)
                is_absent = result.is_dead or result.is_uncollected
                if is_absent or (status == "fail" and test not in must_pass):
                    doubted[test] = result
                    outcomes[test] = replace(result.outcome, pending=True)
            on_outcomes(outcomes)

        def on_base(results: dict[str, Result]) -> None:
            some_pass = "pass" in statuses
            on_outcomes({id_: _compared(doubted[id_], r, some_pass) for id_, r in results.items()})

        await Suite(self._head, self._settings, deadline).run(tests, on_head)
        if doubted:
            await Suite(self._base, self._settings, deadline).run([*doubted], on_base)

    async def run_check(self, command: str, deadline: float) -> CheckResult:
        root = await self._head.root()
        limit = max(0, min(self._settings.check_timeout, deadline - time.monotonic()))
        ended = await run_process(shell(command), root, limit, self._head.environment(root))
        late = f"stopped after {limit:.0f} s"
        ending = late if ended.status is None else f"exit status {ended.status}"
        # The export's name differs from run to run, and means nothing to the reader.
        output = ended.output.replace(f"{root}/", "")[-_KEPT_OUTPUT:]
        return CheckResult(command, ended.status == 0, ending, output)

    def close(self) -> None:
        self._head.close()
        self._base.close()


def _compared(head: Result, base: Result, some_pass: bool) -> Outcome:
    said, ran_before = head.outcome.explanation, base.outcome.status in ("pass", "fail")
    if head.is_uncollected and ran_before:
        return Outcome("unavailable", explanation="The change stops the runner from collecting it.")
    if head.is_dead and base.outcome.status == "pass":
        return replace(head.outcome, status="fail", source="ran", confidence=100)
    # Another error on the base may only mean that its export lacks an ignored file.
    same = all(base.errors.get(case) in (kind, ASSERTION) for case, kind in head.errors.items())
    if not (head.errors and same):
        return head.outcome
    if head.was_called or some_pass:
        reason = f"It fails without the change too. {said}"
        return replace(head.outcome, status="already_failing", explanation=reason)
    cause = f"No test starts, with or without the change ({said}). Check python and test_command."
    return Outcome("unavailable", explanation=cause, output=head.outcome.output)
