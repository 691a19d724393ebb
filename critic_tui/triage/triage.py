"""Plans every branch, so that the total cost is known, and then judges them all at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from critic_tui import events
from critic_tui.change.branches import last_author, merges_cleanly
from critic_tui.change.change import Change
from critic_tui.change.repository import Repository
from critic_tui.change.selection import load_change
from critic_tui.change.snapshot import Snapshot
from critic_tui.engine.analysis import Analysis
from critic_tui.engine.engine import Engine
from critic_tui.engine.job import Job
from critic_tui.engine.live import Live, together
from critic_tui.errors import UsageError
from critic_tui.model.link import Links
from critic_tui.text import counted
from critic_tui.triage.branch import Branch, standings
from critic_tui.triage.candidates import find_branches

_CONFIRM_ABOVE_USD = 5.0


class Triage:
    def __init__(
        self,
        repository: Repository,
        wanted: tuple[str, ...],
        base: str | None,
        compare: bool,
        make_job: Callable[[Change], Job],
    ) -> None:
        self._repository, self.base = repository, base or repository.default_base()
        self._target = Snapshot.of_commit(repository, repository.commit(self.base))
        # Settings come from the base as it is now, so that they are the same for every branch.
        self._template = make_job(Change(self._target, self._target, "branch", self.base))
        self.compares = compare or self._template.tests_from is not None
        self.branches = find_branches(repository, wanted, self.base)
        self._links = Links(self._template.settings)
        self._planned: list[tuple[Engine, Live]] = []
        self._twins: set[Engine] = set()

    @property
    def question(self) -> str | None:
        """What the user must agree to before anything is sent, if the total is high."""
        estimate = sum(engine.report.usage.estimate_usd or 0 for engine, _ in self._planned)
        if estimate <= _CONFIRM_ABOVE_USD:
            return None
        branches = counted(len(self._planned), "branch", "es")
        return f"Judging {branches} will cost about ${estimate:.2f}."

    def exit_code(self) -> int:
        best = standings(self.branches)[:1]
        return best[0].decision.exit_code(self._template.settings.advisory) if best else 0

    @property
    def cost(self) -> float | None:
        costs = [branch.report.usage.cost_usd for branch in self.branches if not branch.same_as]
        return None if None in costs else sum(filter(None, costs))

    def plan(self) -> None:
        """Rank, prove and plan each branch. It blocks, and sends nothing."""
        common = self._common_tests() if self.compares else None
        seen: dict[tuple[str | None, str], dict[str, Branch]] = {}
        for branch in self.branches:
            with _failing_alone(branch):
                job = branch.job or self._load(branch)
                if job.change.files or self._template.tests_from:
                    job = replace(job, common_tests=common)
                branch.job = job
                twins = seen.setdefault((job.change.base_commit, job.change.fingerprint), {})
                is_reviewed = job.use_model and job.settings.review
                first = twins.setdefault(job.stated_task() if is_reviewed else "", branch)
                if first is branch:
                    self._plan(branch, job, is_twin=len(twins) > 1)
                else:
                    branch.same_as, branch.report = first.ref, first.report
                    branch.budget = first.budget

    async def complete(self, batch: bool, note: Callable[[str], None]) -> None:
        try:
            if batch:
                from critic_tui.critics.judgement import fault_in
                from critic_tui.critics.panel import FIRST_LOOKS
                from critic_tui.model.batches import answer_in_batch

                requests = [request for _, live in self._planned for request in live.first_looks()]
                await answer_in_batch(requests, FIRST_LOOKS, fault_in, note)
            # The same patch under another task needs its own review, and finds the rest cached.
            for wave in (False, True):
                runs = [run for run in self._planned if (run[0] in self._twins) == wave]
                if runs:
                    await together(*(self._complete(*run) for run in runs))
        finally:
            await self._links.close()

    async def _complete(self, engine: Engine, live: Live) -> None:
        live.restart_clock()
        await live.complete()
        engine.remember()

    def _plan(self, branch: Branch, job: Job, is_twin: bool) -> None:
        engine = Engine(job)
        if is_twin:
            self._twins.add(engine)
        engine.analyse()
        live = engine.plan(self._links)
        live.release()
        branch.report, branch.budget = engine.report, live.budget
        self._planned.append((engine, live))

    def _load(self, branch: Branch) -> Job:
        selection = branch.selection
        if not selection.directory.is_dir():
            raise UsageError("this worktree has vanished. Run `git worktree prune`.")
        change = load_change(selection, self._repository if selection.head else None)
        hunks = [hunk for file in change.files for hunk in file.hunks]
        branch.added = sum(len(hunk.new) for hunk in hunks)
        branch.removed = sum(len(hunk.old) for hunk in hunks)
        if change.head_commit:
            branch.author, branch.committed_at = last_author(self._repository, change.head_commit)
        branch.merges_cleanly = merges_cleanly(change, self._target)
        tests_from = self._template.tests_from or (change.base_commit if self.compares else None)
        return replace(self._template, change=change, tests_from=tests_from)

    def _common_tests(self) -> tuple[str, ...]:
        """Return the union of the tests that each branch would be judged by."""
        union: set[str] = set()
        for branch in self.branches:
            with _failing_alone(branch):
                branch.job = self._load(branch)
                analysis = Analysis(branch.job, lambda _: None)
                analysis.check()
                proved = (id_ for id_, known in analysis.settled.items() if known.status == "fail")
                union.update(proved, (test.id for test in analysis.chosen(analysis.settled)))
        return tuple(sorted(union))


@contextmanager
def _failing_alone(branch: Branch) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        branch.report.apply(events.Failed(str(error)))
