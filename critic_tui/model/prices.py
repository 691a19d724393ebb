"""What tokens cost."""

import json
import time
from dataclasses import dataclass

from critic_tui.cache import Cache
from critic_tui.model.endpoint import Endpoint
from critic_tui.model.messages import Tokens

_PRICE_LISTS = {"bedrock": "aws", "bedrock-mantle": "aws", "vertex": "google", "foundry": "azure"}
_KINDS = "input_mtok", "output_mtok", "cache_write_mtok", "cache_read_mtok"
Tiers = list[tuple[int, float]]  # from this many prompt tokens, so many dollars a million


@dataclass(frozen=True)
class Price:
    rates: list[Tiers]  # in the order of `_KINDS`

    def of(self, tokens: Tokens) -> float:
        counts = tokens.input, tokens.output, tokens.cache_write, tokens.cache_read
        return sum(
            count * max(tier for tier in tiers if tier[0] <= tokens.prompt)[1] / 1e6
            for count, tiers in zip(counts, self.rates, strict=True)
        )

    def in_batch(self) -> "Price":
        return Price([[(start, rate / 2) for start, rate in tiers] for tiers in self.rates])


def price_of(endpoint: Endpoint) -> Price | None:
    """Return the list price, or None where it is unknown."""
    if endpoint.provider == "command":
        return None
    # The price list takes longer to import than a cached run takes in all.
    store = Cache("prices", 1_000_000)
    key = f"{time.strftime('%F')} {endpoint.provider} {endpoint.model_id}"
    if (stored := store.get(key)) is None:
        store.put(key, stored := json.dumps(_look_up(endpoint)).encode())
    rates = json.loads(stored)
    return Price(rates) if rates else None


def _look_up(endpoint: Endpoint) -> list[Tiers] | None:
    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    try:
        provider = _PRICE_LISTS.get(endpoint.provider)
        listed = calc_price(Usage(), endpoint.model_id, provider_id=provider).model_price
    except LookupError:
        return None
    rates = []
    for kind in _KINDS:
        rate = getattr(listed, kind, None) or getattr(listed, "input_mtok", None)
        if rate is None:
            return None
        if isinstance(rate, TieredPrices):
            rates.append([(0, float(rate.base)), *((t.start, float(t.price)) for t in rate.tiers)])
        else:
            rates.append([(0, float(rate))])
    return rates
