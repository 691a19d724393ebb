"""The hard cap on one change, divided so that no kind of request starves another."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

from critic_tui.model.messages import Exhausted, Reply, Tokens
from critic_tui.model.prices import Price


class Budget:
    """A request with a known price counts against the dollars, any other against the tokens."""

    def __init__(
        self,
        dollars: float,
        token_cap: int,
        weights: Mapping[str, float],
        on_spent: Callable[[Tokens, float | None], None],
    ) -> None:
        self._dollars, self._token_cap, self._on_spent = dollars, token_cap, on_spent
        # Every amount is a fraction of the whole cap.
        self._shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
        self._spare = 0.0
        self._in_flight = 0
        self._freed = asyncio.Event()

    def part(self, tokens: Tokens, price: Price | None) -> float:
        """Return the fraction of the cap that *tokens* take."""
        amount = price.of(tokens) if price else tokens.prompt + tokens.output
        cap = self._dollars if price else self._token_cap
        return amount / cap if cap and self._dollars else math.inf

    def left(self, name: str) -> float:
        return self._shares.get(name, 0.0) + self._spare

    def close(self, name: str) -> None:
        """Let the others use what is left of a share whose work is over."""
        self._spare += self._shares.pop(name, 0.0)
        self._freed.set()

    def refusal(self, price: Price | None) -> Exhausted:
        if price or not self._dollars:
            return Exhausted(f"The budget of ${self._dollars:g} does not cover it. Raise --budget.")
        return Exhausted(
            f"The cap of {self._token_cap:,} tokens, which applies where the price is unknown, "
            "does not cover it. Raise the token_cap setting."
        )

    @asynccontextmanager
    async def admit(self, name: str, worst: Tokens, price: Price | None) -> AsyncIterator[Reply]:
        """Hold the worst-case cost of one request, then charge what its reply used."""
        needed = self.part(worst, price)
        while needed > self.left(name):
            if not self._in_flight:
                raise self.refusal(price)
            self._freed.clear()
            await self._freed.wait()
        borrowed = max(0.0, needed - self._shares.get(name, 0.0))
        self._spare -= borrowed
        self._credit(name, borrowed - needed)
        self._in_flight += 1
        reply = Reply()
        try:
            yield reply
        finally:
            billed = reply.tokens
            if reply.began and reply.stop_reason is None:  # its output was never reported
                billed += Tokens(output=worst.output)
            refund = needed - self.part(billed, price)
            repaid = max(0.0, min(borrowed, refund))
            self._spare += repaid
            self._credit(name, refund - repaid)
            self._in_flight -= 1
            self._freed.set()
            self._on_spent(reply.tokens, price.of(reply.tokens) if price else None)

    def _credit(self, name: str, amount: float) -> None:
        if name in self._shares:
            self._shares[name] += amount
        else:
            self._spare += amount
