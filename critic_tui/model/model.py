"""Asks a model about one change, unless the answer is already known."""

import asyncio
import json
import math
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from critic_tui.cache import Cache
from critic_tui.change.change import Change
from critic_tui.model.budget import Budget
from critic_tui.model.link import Link
from critic_tui.model.messages import (
    Answer,
    Exhausted,
    Json,
    Question,
    Reply,
    Tokens,
    worst_of,
)
from critic_tui.model.prices import price_of
from critic_tui.model.tools import Toolbox
from critic_tui.results import digest

if TYPE_CHECKING:
    from critic_tui.model.conversation import Conversation
    from critic_tui.model.masking import Masker

_MAX_CACHE_BYTES = 200_000_000  # an evaluation stores about 15 MB a method
_REQUESTS_KEPT_IN_HAND = 2.5  # one to conclude, and one to correct the conclusion


class Model:
    """What only a request needs is imported late, so that a cached run does not pay for it."""

    def __init__(self, link: Link, change: Change, budget: Budget, use_cache: bool) -> None:
        self.endpoint, self.budget = link.endpoint, budget
        self.price = price_of(link.endpoint)
        self.toolbox = Toolbox(change)
        self.deadline = math.inf  # on the monotonic clock
        self.use_cache = use_cache
        self.link, self._change = link, change
        self._cache = Cache("answers", _MAX_CACHE_BYTES)
        self._expected: list[str] = []
        self._delivered: dict[str, Any] = {}
        self._stored: dict[str, bytes] = {}

    @cached_property
    def masker(self) -> "Masker":
        from critic_tui.model.masking import Masker

        masker = Masker()
        masker.learn_change(self._change)
        return masker

    def expect(self, questions: Iterable[Question[Any]]) -> None:
        """Announce questions, so that a secret found in one is masked in all."""
        self._expected += [block for question in questions for block in question.blocks]

    def conversation(self, question: Question[Answer]) -> "Conversation[Answer]":
        from critic_tui.model.conversation import Conversation

        while self._expected:
            self.masker.learn(self._expected.pop(0))
        return Conversation(question, self.endpoint, self.masker)

    def cost(self, tokens: Tokens) -> float | None:
        return self.price.of(tokens) if self.price else None

    def recall(self, question: Question[Answer]) -> Answer | None:
        """Return a stored answer, if every tool call behind it still gives the same result."""
        key = self.key(question)
        delivered: Answer | None = self._delivered.get(key)
        if delivered:
            return delivered
        if self.use_cache and key not in self._stored and (found := self._cache.get(key)):
            self._stored[key] = found  # the estimate asks for it, and then the run
        stored = self._stored.get(key) if self.use_cache else None
        try:
            check, _, entry = (stored or b"").decode().partition(" ")
            answer, calls = json.loads(entry)
        except ValueError:
            return None
        intact = check == digest(entry) and all(
            digest(self.toolbox.call(name, arguments).text) == result
            for name, arguments, result in calls
        )
        return answer if intact else None

    def remember(self, question: Question[Answer], answer: Answer, calls: object = ()) -> None:
        entry = json.dumps([answer, calls])
        self._stored.pop(key := self.key(question), None)
        self._cache.put(key, f"{digest(entry)} {entry}".encode())

    def deliver(self, question: Question[Answer], answer: Answer) -> None:
        """Take an answer that came in a batch. It counts even if the cache is off or unwritable."""
        self._delivered[self.key(question)] = answer
        self.remember(question, answer)

    async def ask(
        self, question: Question[Answer], share: str, fault_in: Callable[[Answer], str | None]
    ) -> Answer:
        """Return an answer in which *fault_in* finds nothing, or raise `Unavailable`."""

        async def send(body: Json) -> Reply:
            return await self.link.send(
                body,
                conversation.prefix,
                lambda: self.budget.admit(share, worst_of(body), self.price),
                self.deadline,
            )

        def is_last_affordable(body: Json) -> bool:
            needed = self.budget.part(worst_of(body), self.price) * _REQUESTS_KEPT_IN_HAND
            return needed > self.budget.left(share)

        conversation = self.conversation(question)
        remaining = self.deadline - time.monotonic()
        try:
            async with asyncio.timeout(None if remaining == math.inf else remaining):
                answer = await conversation.hold(send, self.toolbox, fault_in, is_last_affordable)
        except TimeoutError:
            raise Exhausted("No answer came before the deadline. Raise --deadline.") from None
        self.remember(question, answer, conversation.calls)
        return answer

    def key(self, question: Question[Any]) -> str:
        shape = f"{[*question.answer_type.__annotations__]} {question.tools}"
        return digest(*self.endpoint.identity, shape, question.system, *question.blocks)
