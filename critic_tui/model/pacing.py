"""How many requests are in flight at once, and which goes first."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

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


class Prefixes:
    """Holds back requests that share a prefix until the first reply has put it in the cache."""

    def __init__(self) -> None:
        self._written: dict[str, tuple[float, asyncio.Event]] = {}

    @asynccontextmanager
    async def turn(self, prefix: str, patience: float) -> AsyncIterator[Callable[[], None]]:
        """Wait for the first request with *prefix*, or be it. Yields what to call at its reply."""
        now = time.monotonic()
        self._written = {
            key: entry
            for key, entry in self._written.items()
            if now - entry[0] < _PROMPT_CACHE_SECONDS
        }
        first = prefix not in self._written
        _, written = self._written.setdefault(prefix, (now, asyncio.Event()))
        if not first:
            with suppress(TimeoutError):
                await asyncio.wait_for(written.wait(), patience)
        try:
            yield written.set
        finally:
            written.set()
