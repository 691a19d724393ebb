"""The Message Batches endpoints, through the SDK."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import anthropic

from critic_tui.errors import UsageError
from critic_tui.model.messages import Json, Reply
from critic_tui.model.sdk import SdkBackend

_READ_RETRIES = 6


class BatchApi:
    def __init__(self, backend: SdkBackend, place: str) -> None:
        self._backend, self._place = backend, place
        # Creating is never retried: a batch whose receipt was lost would be paid for twice.
        self._writer = backend.client.messages.batches
        self._reader = backend.client.with_options(max_retries=_READ_RETRIES).messages.batches

    async def create(self, entries: list[Json]) -> str:
        with self._explained():
            return str((await self._writer.create(requests=entries)).id)

    async def status(self, batch_id: str) -> str:
        """Return "ended" if there are results to read, and "gone" if there never will be."""
        with self._explained():
            try:
                batch = await self._reader.retrieve(batch_id)
            except anthropic.NotFoundError:
                return "gone"
            return "gone" if batch.archived_at else str(batch.processing_status)

    async def results(self, batch_id: str) -> AsyncIterator[Json]:
        with self._explained():
            async for entry in await self._reader.results(batch_id):
                yield entry.to_dict(warnings=False)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except anthropic.NotFoundError:
            raise UsageError(
                f"{self._place} has no Message Batches API. Leave out --batch."
            ) from None
        except Exception as error:
            cause = self._backend.explain(error, Reply())
            raise UsageError(
                f"the batch stopped. {cause} The same command takes up what was already sent."
            ) from None
