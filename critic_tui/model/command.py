"""A model behind a command of the user's: the prompt on stdin, JSON on stdout."""

import asyncio
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from critic_tui.model.messages import (
    Broken,
    Json,
    Reply,
    Stalled,
    Tokens,
    Transient,
    count_tokens,
)
from critic_tui.process import run_process, shell
from critic_tui.resources import prompt

_CANNOT_START = (126, 127)
_MOST_AT_ONCE = 6  # each may be a large program
_SILENCES_A_REPLY = 3  # a command prints nothing until it is done


class CommandBackend:
    def __init__(self, command: str, timeout: float) -> None:
        self._command, self._timeout = command, timeout * _SILENCES_A_REPLY
        self._running = asyncio.Semaphore(_MOST_AT_ONCE)

    async def send(self, body: Json, reply: Reply, on_begin: Callable[[], None]) -> None:
        on_begin()  # there is no prompt cache to wait for
        text = as_plain_text(body)
        async with self._running:
            with tempfile.TemporaryDirectory(prefix="critic-") as empty:
                ended = await run_process(
                    shell(self._command),
                    Path(empty),
                    self._timeout,
                    stdin=text,
                    separate_errors=True,
                )
        reply.tokens = Tokens(count_tokens(text), count_tokens(ended.output))
        if ended.status is None:
            raise Stalled(f"The model command gave no answer in {self._timeout:g} s.")
        if ended.status:
            # What it printed may hold its own credentials.
            kind = Broken if ended.status in _CANNOT_START else Transient
            raise kind(f"The model command exited with {ended.status}. Run it by hand to see why.")
        reply.content = [{"type": "text", "text": ended.output}]
        reply.stop_reason = "end_turn"

    async def close(self) -> None:
        """Nothing stays open between requests."""


def as_plain_text(body: Json) -> str:
    schema = json.dumps(body["output_config"]["format"]["schema"])
    blocks = [block["text"] for message in body["messages"] for block in message["content"]]
    return "\n\n".join([body["system"], f"{prompt('schema')}\n{schema}", *blocks]) + "\n"
