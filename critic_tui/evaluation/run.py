"""A method on many candidates: prepare all, so that the cost is known, and only then ask."""

import asyncio
from collections import deque
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from critic_tui.change.patch import DoesNotApply
from critic_tui.critics.judgement import fault_in
from critic_tui.critics.panel import FIRST_LOOKS, SECOND_LOOKS
from critic_tui.critics.plan import usual_tokens
from critic_tui.engine.live import new_budget, together
from critic_tui.errors import UsageError
from critic_tui.evaluation.clones import Clones, Stage
from critic_tui.evaluation.dataset import Candidate
from critic_tui.evaluation.methods import Method
from critic_tui.evaluation.records import Entry, Record, unjudged
from critic_tui.evaluation.trial import Advance, Bench, Trial
from critic_tui.model.batches import Note, answer_in_batch
from critic_tui.model.link import Links
from critic_tui.model.orders import Order, Request, open_orders
from critic_tui.report import Report
from critic_tui.settings import Settings

_TRIALS_AT_ONCE = 16  # enough to fill the limit on requests when each has only a few


@dataclass(frozen=True)
class Estimate:
    """Of the first looks that have no stored answer."""

    requests: int
    stored: int
    tokens: int
    cost_usd: float | None
    caps_needed: float  # how many times the cap it takes to cover them


class Run:
    def __init__(self, method: Method, settings: Settings, gold_only: bool) -> None:
        # The confidence rule is applied afterwards, so that one set of answers serves a sweep.
        settings = replace(settings, low_confidence=-1, deadline=None, review=False)
        spending = Report()
        self.usage = spending.usage
        budget = new_budget(settings, spending.apply, with_review=False)
        if method.shows:
            budget.close(SECOND_LOOKS)
        self._bench = Bench(method, settings, Links(settings), budget)
        self._gold_only = gold_only
        self._trials: deque[Trial] = deque()
        self._records: list[Record] = []
        self.skipped: list[tuple[Candidate, str]] = []

    def prepare(self, candidates: list[Candidate], folder: Path | None, advance: Advance) -> None:
        if folder is None:
            self._records = [*map(unjudged, candidates)]
            return
        clones = Clones(folder, (candidate.task for candidate in candidates))
        # Neighbouring commits share most files, which are then indexed once.
        ordered = sorted(candidates, key=lambda c: (c.task.repo, c.task.id))
        for task, rivals in groupby(ordered, key=lambda candidate: candidate.task):
            stage = clones.stage(task)
            for candidate in rivals:
                try:
                    self._prepare_one(stage, candidate)
                except UsageError as error:
                    why = error.problem if isinstance(error, DoesNotApply) else str(error)
                    self.skipped.append((candidate, why))
                advance()

    @property
    def requests(self) -> list[Request]:
        return [request for trial in self._trials for request in trial.requests]

    def orders(self) -> dict[str, Order]:
        return open_orders(self.requests)

    def estimate(self, in_batch: bool) -> Estimate:
        orders = [*self.orders().values()]
        stored = len(self.requests) - sum(len(order.models) for order in orders)
        if not orders:
            return Estimate(0, stored, 0, 0.0, 0.0)
        budget, price = self._bench.budget, orders[0].price if in_batch else orders[0].payer.price
        uses = [*usual_tokens(order.question for order in orders)]
        return Estimate(
            len(orders),
            stored,
            sum(use.prompt + use.output for use in uses),
            sum(map(price.of, uses)) if price else None,
            sum(budget.part(use, price) for use in uses) / budget.left(FIRST_LOOKS),
        )

    def complete(self, in_batch: bool, seed: int, advance: Advance, note: Note) -> list[Record]:
        guesses = self._bench.method.guesses
        if guesses:
            return guesses(self._records, seed) if self._records else []
        asyncio.run(self._answer(in_batch, advance, note))
        return self._records

    def _prepare_one(self, stage: Stage, candidate: Candidate) -> None:
        change, locator = stage.change(candidate.patch, "the patch"), stage.locator
        ids = locator.locate(candidate.labels)
        entries = [
            Entry(label, passed, ids.get(label), ids.get(label) in locator.gold)
            for label, passed in candidate.labels.items()
        ]
        record = Record(candidate, entries)
        if self._gold_only and not (record := record.gold_only()).entries:
            self.skipped.append((candidate, "the test patch adds or edits none of its tests"))
        elif self._bench.method.guesses:
            self._records.append(record)
        else:
            self._trials.append(Trial(self._bench, stage, record, change))

    async def _answer(self, in_batch: bool, advance: Advance, note: Note) -> None:
        async def work() -> None:
            while self._trials:
                self._records.append(await self._trials.popleft().complete(advance))

        try:
            if in_batch:
                await answer_in_batch(self.requests, FIRST_LOOKS, fault_in, note)
            if not self.orders():
                self._bench.budget.close(FIRST_LOOKS)
            await together(*(work() for _ in range(_TRIALS_AT_ONCE)))
        finally:
            await self._bench.links.close()
        self._records.sort(key=lambda record: (record.candidate.name, record.candidate.patch))
