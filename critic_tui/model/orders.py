"""Questions as entries of a Message Batch, and the results that answer them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from critic_tui.model.answers import BadAnswer
from critic_tui.model.conversation import read_reply
from critic_tui.model.messages import Json, Question, Reply, Tokens, Unavailable
from critic_tui.model.model import Model
from critic_tui.model.prices import Price

Request = tuple[Model, Question[Any]]
FaultIn = Callable[[Any], str | None]


@dataclass
class Order:
    """One question, and each model that waits for it: rival changes are often equal."""

    id: str  # the key of its answer in the cache
    question: Question[Any]
    models: list[Model] = field(default_factory=list)

    @property
    def payer(self) -> Model:
        return self.models[0]

    @property
    def price(self) -> Price | None:
        return self.payer.price and self.payer.price.in_batch()

    def entry(self) -> Json:
        return {"custom_id": self.id, "params": self.payer.conversation(self.question).body()}

    def fill(self, result: Json, reply: Reply, fault_in: FaultIn) -> bool:
        """Read *result* into *reply*, and remember its answer if it has a valid one."""
        if result["type"] != "succeeded":
            return False
        message = result["message"]
        reply.content, reply.stop_reason = message["content"], message.get("stop_reason")
        reply.tokens = Tokens.used(message.get("usage") or {})
        try:
            answer = read_reply(self.question, reply, fault_in)
        except (BadAnswer, Unavailable):
            return False
        for model in self.models:
            model.deliver(self.question, answer)
        return True


def open_orders(requests: Iterable[Request]) -> dict[str, Order]:
    """Return an order for each distinct question that has no stored answer, by id."""
    orders: dict[str, Order] = {}
    for model, question in requests:
        model.expect([question])
        if model.recall(question) is None:
            id_ = model.key(question)
            orders.setdefault(id_, Order(id_, question)).models.append(model)
    return orders
