"""One endpoint, shared by all requests to it: pacing, retries, and giving up once for all."""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from critic_tui.model.endpoint import NO_MODEL, Endpoint
from critic_tui.model.messages import (
    Backend,
    Broken,
    Json,
    Reply,
    Stalled,
    Throttled,
    Transient,
    Unavailable,
    Unreachable,
)
from critic_tui.model.pacing import Prefixes, Throttle, Turn
from critic_tui.process import run_process, shell
from critic_tui.settings import Settings
from critic_tui.threads import in_background

_ATTEMPTS = {Throttled: 5, Stalled: 2}
_USUAL_ATTEMPTS = 3
_LONGEST_WAIT = 60.0
_PREFIX_PATIENCE = 5.0
_DEAD_AFTER = 2.0  # seconds without a connection, where there has never been one
_KEY_COMMAND_SECONDS = 30


class Link:
    def __init__(self, endpoint: Endpoint, throttle: Throttle, timeout: float) -> None:
        self.endpoint, self._throttle, self._timeout = endpoint, throttle, timeout
        self._prefixes = Prefixes()
        self._opening = asyncio.Lock()
        self._backend: Backend | None = None
        self._broken: Broken | None = None
        self._has_answered = False

    async def send(
        self,
        body: Json,
        prefix: str,
        admit: Callable[[], AbstractAsyncContextManager[Reply]],
        deadline: float,
    ) -> Reply:
        """Return a complete reply. Each attempt is paid for through *admit*."""
        try:
            backend = await self.open()
            patience = min(_PREFIX_PATIENCE, (deadline - time.monotonic()) / 3)
            async with self._prefixes.turn(prefix, patience) as turn:
                return await self._retry(backend, body, admit, turn, deadline)
        except Broken as error:
            self._broken = self._broken or error
            raise self._broken from None

    async def _retry(
        self,
        backend: Backend,
        body: Json,
        admit: Callable[[], AbstractAsyncContextManager[Reply]],
        turn: Turn,
        deadline: float,
    ) -> Reply:
        started, attempts = time.monotonic(), 0
        while True:
            attempts += 1
            try:
                async with self._throttle.slot():
                    if self._broken:
                        raise self._broken
                    async with admit() as reply:
                        turn.sent.set()
                        await backend.send(body, reply, turn.answered.set)
                self._has_answered = True
                return reply
            except Transient as error:
                wait = self._wait_before_retry(error, attempts, started, deadline)
            await asyncio.sleep(wait)

    def _wait_before_retry(
        self, error: Transient, attempts: int, started: float, deadline: float
    ) -> float:
        now = time.monotonic()
        spent = attempts >= _ATTEMPTS.get(type(error), _USUAL_ATTEMPTS)
        never_reached = isinstance(error, Unreachable) and not self._has_answered
        if never_reached and (spent or now - started > _DEAD_AFTER):
            raise Broken(str(error))
        wait: float = 0.2 * 2 ** (attempts - 1) * random.uniform(1, 1.5)
        if isinstance(error, Throttled) and error.wait is not None:
            if error.wait > min(_LONGEST_WAIT, deadline - now):
                raise Unavailable(f"{error} It asks for a wait of {error.wait:g} s: try later.")
            self._throttle.pause(error.wait)
        if spent or now + wait > deadline:
            raise error
        return wait

    async def open(self) -> Backend:
        async with self._opening:
            if self._broken:
                raise self._broken
            if self._backend is None:
                self._backend = await self._connect()
            return self._backend

    async def _connect(self) -> Backend:
        if self.endpoint.command and self.endpoint.provider == "command":
            from critic_tui.model.command import CommandBackend

            return CommandBackend(self.endpoint.command, self._timeout)
        if not self.endpoint.credentials:
            raise Broken(NO_MODEL)
        key = await self._key()

        def set_up() -> Backend:
            from critic_tui.model.sdk import SdkBackend

            return SdkBackend(self.endpoint, key, self._timeout)

        # Importing the SDK and loading certificates take a second, which must not freeze the app.
        return await in_background(set_up)

    async def _key(self) -> str | None:
        if self.endpoint.api_key or not self.endpoint.key_command:
            return self.endpoint.api_key
        command = shell(self.endpoint.key_command)
        # Not in the repository, whose files the command might otherwise load.
        ended = await run_process(command, Path("/"), _KEY_COMMAND_SECONDS, separate_errors=True)
        if ended.status != 0 or not ended.output.strip():
            raise Broken("The key_command gave no key. Run it by hand to see why.")
        return ended.output.strip().splitlines()[0]

    async def close(self) -> None:
        if self._backend:
            await self._backend.close()


class Links:
    """The links of one process, under one limit on concurrency."""

    def __init__(self, settings: Settings) -> None:
        self._throttle = Throttle(settings.concurrency)
        self._timeout = settings.request_timeout
        self._links: dict[Endpoint, Link] = {}

    def to(self, endpoint: Endpoint) -> Link:
        if endpoint not in self._links:
            self._links[endpoint] = Link(endpoint, self._throttle, self._timeout)
        return self._links[endpoint]

    async def close(self) -> None:
        while self._links:
            await self._links.popitem()[1].close()
