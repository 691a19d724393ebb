"""How many requests are in flight at once, and which goes first."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from critic_tui.model.messages import Throttled

_PROMPT_CACHE_SECONDS = 290


class Throttle:
    """Halves the concurrency at a rate limit, and wins it back one reply at a time."""

    def __init__(self, most: int) -> None:
        self._most = self._allowed = most
        self._running = self._cuts = 0
        self._resume_at = 0.0
        self._freed = asyncio.Event()

    def pause(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        while (pause := self._resume_at - time.monotonic()) > 0 or self._running >= self._allowed:
            self._freed.clear()
            await (asyncio.sleep(pause) if pause > 0 else self._freed.wait())
        self._running += 1
        cuts_before = self._cuts
        try:
            yield
            self._allowed = min(self._most, self._allowed + 1)
        except Throttled:
            if self._cuts == cuts_before:  # one burst of refusals is one cut
                self._allowed = max(1, min(self._allowed, self._running) // 2)
                self._cuts += 1
            raise
        finally:
            self._running -= 1
            self._freed.set()


@dataclass
class Turn:
    """How far the first request with a prefix has come."""

    at: float = field(default_factory=time.monotonic)
    sent: asyncio.Event = field(default_factory=asyncio.Event)
    answered: asyncio.Event = field(default_factory=asyncio.Event)


class Prefixes:
    """Holds back requests that share a prefix until the first reply has put it in the cache."""

    def __init__(self) -> None:
        self._turns: dict[str, Turn] = {}

    @asynccontextmanager
    async def turn(self, prefix: str, patience: float) -> AsyncIterator[Turn]:
        """Wait for the first request with *prefix*, or be it."""
        oldest = time.monotonic() - _PROMPT_CACHE_SECONDS
        self._turns = {key: turn for key, turn in self._turns.items() if turn.at > oldest}
        is_first = prefix not in self._turns
        turn = self._turns.setdefault(prefix, Turn())
        if not is_first:
            await turn.sent.wait()  # its time in the queue does not try their patience
            with suppress(TimeoutError):
                await asyncio.wait_for(turn.answered.wait(), patience)
        try:
            yield turn
        finally:
            turn.sent.set()
            turn.answered.set()
