"""Fills the answer cache through the Message Batches API, at half price."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from critic_tui.cache import Cache
from critic_tui.errors import UsageError
from critic_tui.model.endpoint import Endpoint
from critic_tui.model.link import Link
from critic_tui.model.messages import Json, Reply, Unavailable, worst_of
from critic_tui.model.orders import FaultIn, Order, Request, open_orders
from critic_tui.text import counted

if TYPE_CHECKING:
    from critic_tui.model.batch_api import BatchApi

_MOST_REQUESTS, _MOST_BYTES = 10_000, 100_000_000  # in one batch; well within the API's limits
_FIRST_POLL, _LONGEST_POLL = 0.05, 30.0
_MAX_RECEIPT_BYTES = 100_000_000
Note = Callable[[str], None]


def require_batches(endpoint: Endpoint) -> None:
    if endpoint.provider != "anthropic":
        raise UsageError(
            f"the {endpoint.provider} provider has no Message Batches API. Leave out --batch."
        )


async def answer_in_batch(
    requests: list[Request], share: str, fault_in: FaultIn, note: Note = lambda _: None
) -> None:
    """Remember a valid answer to each request that has none, paying from the budgets' *share*.

    What the budget or the deadline does not cover, or the batch fails to answer, is left for
    `Model.ask`. A batch that is interrupted is taken up by the next call, and not sent again.
    """
    by_link: defaultdict[Link, list[Order]] = defaultdict(list)
    for order in open_orders(requests).values():
        by_link[order.payer.link].append(order)
    for link, orders in by_link.items():
        batches = _Batches(await _connect(link), share, fault_in, note)
        try:
            await batches.answer(orders)
        except TimeoutError:
            note("The batch has not ended by the deadline. The same command takes it up again.")


async def _connect(link: Link) -> "BatchApi":
    require_batches(link.endpoint)
    try:
        backend = await link.open()
    except Unavailable as cause:
        raise UsageError(str(cause)) from None
    from critic_tui.model.batch_api import BatchApi
    from critic_tui.model.sdk import SdkBackend

    assert isinstance(backend, SdkBackend)
    return BatchApi(backend, link.endpoint.location)


class _Batches:
    def __init__(self, api: "BatchApi", share: str, fault_in: FaultIn, note: Note) -> None:
        self._api, self._share, self._fault_in, self._note = api, share, fault_in, note
        self._receipts = Cache("batches", _MAX_RECEIPT_BYTES)  # the batch that holds each order

    async def answer(self, orders: list[Order]) -> None:
        """Work in rounds: what one leaves of the worst case that it held pays for the next."""
        sent = await self._sent_before(orders)
        orders = sorted(orders, key=lambda order: order.id not in sent)
        while orders:
            async with AsyncExitStack() as holds:
                replies = await self._admit(orders, holds)
                if not replies:
                    return
                admitted = [order for order in orders if order.id in replies]
                sent |= await self._send([order for order in admitted if order.id not in sent])
                for batch_id in dict.fromkeys(sent[order.id] for order in admitted):
                    own = {order.id: order for order in admitted if sent[order.id] == batch_id}
                    await self._collect(batch_id, own, replies)
            orders = [order for order in orders if order.id not in replies]

    async def _sent_before(self, orders: list[Order]) -> dict[str, str]:
        stored = self._receipts.get_many(order.id for order in orders)
        sent = {id_: batch.decode(errors="replace") for id_, batch in stored.items() if batch}
        gone = {batch for batch in set(sent.values()) if await self._api.status(batch) == "gone"}
        return {id_: batch for id_, batch in sent.items() if batch not in gone}

    async def _admit(self, orders: list[Order], holds: AsyncExitStack) -> dict[str, Reply]:
        replies = {}
        for order in orders:
            budget, worst = order.payer.budget, worst_of(order.entry()["params"])
            if budget.part(worst, order.price) <= budget.left(self._share):
                hold = budget.admit(self._share, worst, order.price)
                replies[order.id] = await holds.enter_async_context(hold)
        return replies

    async def _send(self, orders: list[Order]) -> dict[str, str]:
        sent: dict[str, str] = {}
        for entries in _split(orders):
            batch_id = await self._api.create(entries)
            ids = [entry["custom_id"] for entry in entries]
            self._receipts.put_many(dict.fromkeys(ids, batch_id.encode()))
            sent |= dict.fromkeys(ids, batch_id)
        return sent

    async def _collect(
        self, batch_id: str, orders: dict[str, Order], replies: dict[str, Reply]
    ) -> None:
        self._note(
            f"Waiting for batch {batch_id}, with {counted(len(orders), 'request')}. "
            "It is safe to stop: the same command takes it up again."
        )
        deadline = max(order.payer.deadline for order in orders.values())
        pause, answered = _FIRST_POLL, 0
        while (status := await self._api.status(batch_id)) not in ("ended", "gone"):
            # Only the wait is cut short: a batch stopped on its way out would leave no receipt.
            if (remaining := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            await asyncio.sleep(min(pause, remaining))
            pause = min(pause * 1.5, _LONGEST_POLL)
        if status == "ended":
            async for entry in self._api.results(batch_id):
                if order := orders.get(entry["custom_id"]):
                    answered += order.fill(entry["result"], replies[order.id], self._fault_in)
        self._receipts.put_many(dict.fromkeys(orders, b""))
        if failed := len(orders) - answered:
            self._note(
                f"The batch has no valid answer to {counted(failed, 'request')}, "
                "to be asked directly at the full price."
            )


def _split(orders: list[Order]) -> Iterator[list[Json]]:
    entries: list[Json] = []
    size = 0
    for order in orders:
        entries.append(order.entry())
        size += len(json.dumps(entries[-1]))
        if len(entries) == _MOST_REQUESTS or size > _MOST_BYTES:
            yield entries
            entries, size = [], 0
    if entries:
        yield entries
