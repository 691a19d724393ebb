"""The smallest question that proves an endpoint, its key, its model and structured output."""

import math
from contextlib import nullcontext

from typing_extensions import TypedDict

from critic_tui.model.conversation import Conversation
from critic_tui.model.link import Link
from critic_tui.model.masking import Masker
from critic_tui.model.messages import Json, Question, Reply
from critic_tui.resources import prompt

_MAX_TOKENS = 300


class Pong(TypedDict, total=False):
    ok: bool


async def ping(link: Link) -> None:
    """Raise `Unavailable` unless a valid answer comes."""

    async def send(body: Json) -> Reply:
        return await link.send(body, conversation.prefix, lambda: nullcontext(Reply()), math.inf)

    question = Question(prompt("doctor"), ("Are you there?",), Pong, _MAX_TOKENS)
    conversation = Conversation(question, link.endpoint, Masker())
    await conversation.hold(send, None, lambda _: None, lambda _: False)
