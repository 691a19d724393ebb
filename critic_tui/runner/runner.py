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
        self._is_own = change.kind in ("work tree", "staged")  # its author may mark a test as slow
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
        head: dict[str, Result] = {}

        def on_head(results: dict[str, Result]) -> None:
            head.update(results)
            on_outcomes(
                {id_: replace(r.outcome, pending=r.is_in_doubt) for id_, r in results.items()}
            )

        async def settle(results: dict[str, Result], whole_files: bool) -> dict[str, Outcome]:
            doubted = {id_: result for id_, result in results.items() if result.is_in_doubt}
            old = [id_ for id_, r in doubted.items() if id_ not in must_pass or not r.errors]
            base = await self._results(self._base, old, deadline, whole_files)
            some_pass = any(result.outcome.status == "pass" for result in head.values())
            return {id_: result.outcome for id_, result in results.items()} | {
                id_: _compared(results[id_], before, some_pass, self._is_own and id_ in must_pass)
                for id_, before in base.items()
            }

        await Suite(self._head, self._settings, deadline).run(tests, on_head)
        settled = await settle({id_: r for id_, r in head.items() if r.is_in_doubt}, False)
        # A test may need what the earlier ones of its file leave behind.
        lonely = {
            id_: outcome
            for id_, outcome in settled.items()
            if head[id_].was_called and (id_ in must_pass or outcome.status == "already_failing")
        }
        on_outcomes({id_: outcome for id_, outcome in settled.items() if id_ not in lonely})
        again = await self._results(self._head, [*lonely], deadline, whole_files=True)
        ran = {id_: r for id_, r in again.items() if r.outcome.status in ("pass", "fail")}
        on_outcomes(lonely | await settle(ran, whole_files=True))

    async def run_check(self, command: str, deadline: float) -> CheckResult:
        root = await self._head.root()
        own_limit, left = self._settings.check_timeout, max(0, deadline - time.monotonic())
        env = self._head.environment(root)
        ended = await run_process(shell(command), root, min(own_limit, left), env)
        # The export's name differs from run to run, and means nothing to the reader.
        output = ended.output.replace(f"{root}/", "")[-_KEPT_OUTPUT:]
        if ended.status is not None:
            return CheckResult(command, ended.status == 0, f"exit status {ended.status}", output)
        if own_limit <= left:
            return CheckResult(command, False, f"stopped after {own_limit:.0f} s", output)
        return CheckResult(
            command, None, "It did not end by the deadline. Raise --deadline.", output
        )

    def close(self) -> None:
        self._head.close()
        self._base.close()

    async def _results(
        self, workspace: Workspace, tests: list[str], deadline: float, whole_files: bool
    ) -> dict[str, Result]:
        results: dict[str, Result] = {}
        if tests:
            await Suite(workspace, self._settings, deadline, whole_files).run(tests, results.update)
        return results


def _compared(head: Result, base: Result, some_pass: bool, may_opt_out: bool) -> Outcome:
    said, ran_before = head.outcome.explanation, base.outcome.status in ("pass", "fail")
    if head.is_uncollected and ran_before and not may_opt_out:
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
    cause = (
        f"No test starts, with or without the change ({said}). Check python and test_command, "
        "and whether the tests need .git, which an export lacks."
    )
    return Outcome("unavailable", explanation=cause, output=head.outcome.output)
