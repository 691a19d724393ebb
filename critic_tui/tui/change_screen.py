"""The keys that act on a change: run, judge, dismiss, edit, copy, switch and watch."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from critic_tui.errors import UsageError
from critic_tui.gate import decide
from critic_tui.text import counted
from critic_tui.tui.change_browser import VIEW_KEYS, ChangeBrowser
from critic_tui.tui.sitting import Sitting

if TYPE_CHECKING:
    from critic_tui.engine.job import Job

_RUNS = "runs"  # the group of workers that a new run makes pointless
_NEEDS_ENGINE = {"run_suspects", "run_one", "ask_again", "judge_next", "set_aside", "edit"}
_NEEDS_TEST = {"run_one", "ask_again", "sort"}
_NEXT_KIND = {"work tree": "staged", "staged": "branch"}  # after any other comes the work tree


class ChangeScreen(ChangeBrowser):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "run_suspects", "Run", tooltip="Run the suspects, or else the top tests"),
        Binding("t", "run_one", "Run this", show=False, tooltip="Really run this test"),
        Binding("a", "ask_again", "Re-judge", show=False, tooltip="Ask about this test again"),
        Binding("n", "judge_next", "Next 30", tooltip="Judge the next tests in the ranking"),
        Binding("e", "edit", "Edit", tooltip="Open $EDITOR at the line"),
        Binding("d", "set_aside", "Dismiss", tooltip="Dismiss a finding or prediction; undo"),
        Binding("y", "copy_command", "Copy command", show=False, tooltip="Copy a pytest command"),
        Binding("b", "copy_brief", "Copy brief", show=False, tooltip="Copy a brief of what to fix"),
        Binding("c", "switch", "Change", tooltip="Switch between work tree, staged and branch"),
        Binding("u,f5", "update", "Update", show=False, tooltip="Judge the files as they are now"),
        *VIEW_KEYS,
    ]  # fmt: skip

    def __init__(
        self,
        sitting: Sitting,
        content: str | None = None,
        watch: bool = False,
        can_switch: bool = True,
    ) -> None:
        """*content* is what a stored report was about."""
        super().__init__(sitting)
        self._content, self._watches, self._can_switch = content, watch, can_switch
        self._switched_to: str | None = None

    def on_mount(self) -> None:
        self.call_after_refresh(self._begin)

    def _begin(self) -> None:
        sitting = self.sitting
        self._work(sitting.resume(self._content) if sitting.is_planned else sitting.start())
        if self._watches:
            self._work(self._follow_edits(), "watching")

    async def on_unmount(self) -> None:
        await self.sitting.close()

    async def _follow_edits(self) -> None:
        await self.sitting.has_job.wait()
        from critic_tui.tui.watching import edits

        assert self.sitting.job
        async for edited in edits(self.sitting, self.sitting.job.change.repository):
            self.action_update(edited)

    def _work(self, work: Awaitable[None], group: str = _RUNS) -> None:
        async def telling() -> None:
            try:
                await work
            except UsageError as error:
                self.tell(str(error))

        self.run_worker(telling(), group=group)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """None shows a key as unavailable for now, and False hides it."""
        if action == "switch":
            return self._can_switch
        if action in _NEEDS_ENGINE and not self.sitting.can_act:
            return None
        if action in _NEEDS_TEST and not (self.view is self.tests and self.table.selected):
            return None
        return True

    def action_update(self, job: "Job | None" = None) -> None:
        self.workers.cancel_group(self, _RUNS)
        self._work(self.sitting.start(job))

    def action_switch(self) -> None:
        change = self.sitting.job.change if self.sitting.job else None
        kind = _NEXT_KIND.get(self._switched_to or (change.kind if change else ""), "work tree")
        base = None
        if change and kind == "branch":
            try:
                base = change.repository.default_base()
            except UsageError as error:
                self.tell(f"No branch view: {error}")
        self._switched_to = "work tree" if kind == "branch" and not base else kind
        selection = {"staged": kind == "staged", "base": base, "head": None, "patch": None}
        self.sitting.selection = selection
        self.action_update()

    def action_run_suspects(self) -> None:
        if tests := self.sitting.suspects():
            self._work(self.sitting.run(tests))
        else:
            self.tell("There is no test to run.")

    def action_run_one(self) -> None:
        self._work(self.sitting.run([self.sitting.report.tests[self.table.selected or ""]]))

    def action_ask_again(self) -> None:
        if self._has_model():
            test = self.sitting.report.tests[self.table.selected or ""]
            self._work(self.sitting.judge([test], afresh=True))

    def action_judge_next(self) -> None:
        if not (tests := self.sitting.next_unjudged()):
            self.tell("Every related test has been judged.")
        elif self._has_model():
            self.tell(f"Judging {counted(len(tests), 'more test')}.")
            self._work(self.sitting.judge(tests, afresh=False))

    def _has_model(self) -> bool:
        if not self.sitting.has_model:
            self.tell("That needs a model: see `critic doctor`. Press r or t to run tests instead.")
        return self.sitting.has_model

    def action_set_aside(self) -> None:
        from critic_tui.tui.dialogs import Reason

        key, report = self.table.selected or "", self.sitting.report
        finding, outcome = report.findings.get(key), report.outcome(key)

        def dismiss(reason: str | None) -> None:
            if reason and self.sitting.report is not report:
                self.tell("The files changed meanwhile, so nothing was dismissed.")
            elif reason:
                self._work(self._set_dismissed(key, reason))

        if (finding or outcome).dismissed is not None:
            self._work(self._set_dismissed(key, None))
        elif finding and finding.rule == "command":
            self.tell("A command that failed cannot be dismissed. Mend it instead.")
        elif not finding and (outcome.status, outcome.source) != ("fail", "predicted"):
            self.tell("Only a finding or a predicted failure can be dismissed.")
        elif outcome.pending:
            self.tell("This failure is still being checked.")
        else:
            self.app.push_screen(Reason(finding.title if finding else key), dismiss)

    async def _set_dismissed(self, key: str, reason: str | None) -> None:
        self.sitting.set_dismissed(key, reason)
        if test := self.sitting.report.tests.get(key):
            await self.sitting.judge([test], afresh=False)

    def action_edit(self) -> None:
        from critic_tui.tui.desktop import edit

        path, line = self.view.place(key) if (key := self.table.selected) else (None, None)
        try:
            if not (path and self.sitting.engine):
                raise UsageError("This row has no place in a file.")
            edit(self.app, self.sitting.engine.job.change.repository.root / path, line or 1)
        except UsageError as error:
            self.tell(str(error))

    def action_copy_command(self) -> None:
        from critic_tui.runner.invocation import pytest_command

        report, key = self.sitting.report, self.table.selected
        failing = [id_ for id_, outcome in report.outcomes().items() if outcome.status == "fail"]
        if tests := [key] if key in report.tests and key else failing:
            self.copy_out(
                pytest_command(tests), f"a pytest command for {counted(len(tests), 'test')}"
            )
        else:
            self.tell("No test is selected, and none fails.")

    def action_copy_brief(self) -> None:
        from critic_tui.output.markdown import render_markdown

        report = self.sitting.report
        self.copy_out(render_markdown(report, decide(report)), "the brief")
