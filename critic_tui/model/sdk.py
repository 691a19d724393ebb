"""Requests through the Anthropic SDK, and what each of its errors means for us."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

import anthropic

from critic_tui.errors import missing_extra
from critic_tui.model.endpoint import NO_MODEL, Endpoint
from critic_tui.model.messages import (
    Broken,
    Json,
    Reply,
    Stalled,
    Throttled,
    Tokens,
    Transient,
    Unavailable,
    Unreachable,
)
from critic_tui.text import one_line

_CLIENTS: dict[str, Any] = {
    "anthropic": anthropic.AsyncAnthropic,
    "bedrock": anthropic.AsyncAnthropicBedrock,
    "bedrock-mantle": anthropic.AsyncAnthropicBedrockMantle,
    "vertex": anthropic.AsyncAnthropicVertex,
    "foundry": anthropic.AsyncAnthropicFoundry,
}
_HUNG_UP = "RemoteProtocolError", "ReadError", "WriteError"
_CONNECT_SECONDS = 2.5
_SILENCES_A_REPLY = 10  # a stream that only trickles is given up on too


class SdkBackend:
    def __init__(self, endpoint: Endpoint, key: str | None, timeout: float) -> None:
        self._endpoint, self._timeout = endpoint, timeout
        self._keys = {key, *(v for k, v in os.environ.items() if k.endswith(("_KEY", "_TOKEN")))}
        options: Json = {
            "max_retries": 0,  # ours count against the budget
            "timeout": anthropic.Timeout(timeout, connect=_CONNECT_SECONDS),
            "open_telemetry": False,
        }
        if endpoint.base_url:
            # What the environment holds is meant for another endpoint.
            key = key or "none"
            ambient = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")
            omitted = {line.partition(":")[0].strip(): anthropic.omit for line in ambient if line}
            omitted = {name: omit for name, omit in omitted.items() if name}
            options |= {"base_url": endpoint.base_url, "default_headers": omitted}
        if key:
            options["access_token" if endpoint.provider == "vertex" else "api_key"] = key
        try:
            self.client = _CLIENTS[endpoint.provider](**options)
        except Exception as error:
            raise self._not_set_up(error) from None

    async def send(self, body: Json, reply: Reply, on_begin: Callable[[], None]) -> None:
        try:
            async with asyncio.timeout(self._timeout * _SILENCES_A_REPLY):
                try:
                    await self._stream(body, reply, on_begin)
                except anthropic.APIConnectionError as error:
                    if reply.began or type(error.__cause__).__name__ not in _HUNG_UP:
                        raise
                    # llama.cpp closes a connection that it has promised to keep. Going to the
                    # back of the queue would only meet the next one that it has just closed.
                    await self._stream(body, reply, on_begin)
        except Exception as error:
            raise self.explain(error, reply) from None
        if reply.stop_reason is None:
            raise Transient("The reply ended early.")

    async def close(self) -> None:
        await self.client.close()

    async def _stream(self, body: Json, reply: Reply, on_begin: Callable[[], None]) -> None:
        async with self.client.messages.stream(**body) as stream:
            async for event in stream:
                if event.type in ("message_start", "message_delta"):
                    reply.began = True
                    reply.tokens = Tokens.used(dict(stream.current_message_snapshot.usage))
                    on_begin()
            if reply.began:
                message = stream.current_message_snapshot
                reply.content = [block.to_dict(exclude_none=True) for block in message.content]
                reply.stop_reason = message.stop_reason

    def explain(self, error: Exception, reply: Reply) -> Unavailable:
        place = self._endpoint.location
        if isinstance(error, anthropic.APIStatusError):
            return self._explain_status(error)
        never_connected = type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")
        if isinstance(error, anthropic.APITimeoutError | TimeoutError) and not never_connected:
            return Stalled(f"{place} went silent for {self._timeout:g} s (request_timeout).")
        if isinstance(error, anthropic.APIConnectionError):
            if reply.began:
                return Transient("The connection broke in the middle of the reply.")
            cause = self._quote(error.__cause__ or error)
            kind = Unreachable if never_connected else Transient
            return kind(f"Cannot reach {place} ({cause}). Check the URL and the network.")
        if isinstance(error, TypeError) and "authentication" in str(error):
            return Broken(NO_MODEL)
        if isinstance(error, anthropic.AnthropicError | ImportError):
            return self._not_set_up(error)
        return Transient(f"The exchange with {place} failed: {self._quote(error)}.")

    def _explain_status(self, error: anthropic.APIStatusError) -> Unavailable:
        status, place = error.status_code, self._endpoint.location
        said = self._quote(error.api_message or error.message)
        if status in (401, 403):
            return Broken(f"{place} refused the key ({status}: {said}). See `critic doctor`.")
        if status == 404:
            return Broken(
                f"{place} has no model {self._endpoint.model_id} (404: {said}). Check --model."
            )
        if status == 400 and "inference profile" in said.lower():
            profile = f"us.{self._endpoint.model_id}"
            return Broken(
                f"Bedrock wants an inference profile. Give --model one, such as {profile}."
            )
        capped = status == 400 and any(w in said for w in ("usage limit", "spend", "credit bal"))
        if capped or status == 402 or "spend_limit" in (error.error_code or ""):
            return Broken(f"The account's spend limit is reached ({said}). Raise it, or wait.")
        if status == 429 or error.type == "rate_limit_error":
            return Throttled(f"The rate limit is reached (429: {said}).", _retry_after(error))
        if status == 529:
            return Throttled(f"The model is overloaded (529: {said}).", _retry_after(error))
        if status == 200:
            return Transient(f"An error came in the middle of the reply ({said}).")
        kind = Transient if status in (408, 409) or status >= 500 else Unavailable
        return kind(f"{place} answered {status}: {said}.")

    def _not_set_up(self, error: Exception) -> Broken:
        provider = self._endpoint.provider
        if isinstance(error, ImportError):
            return Broken(f"For {provider}, {missing_extra(provider.removesuffix('-mantle'))}")
        return Broken(f"Cannot set up {provider}: {self._quote(error)}. See `critic doctor`.")

    def _quote(self, message: object) -> str:
        """Shorten someone else's words, which may repeat the key."""
        text = str(message) or type(message).__name__
        for key in self._keys:
            if key and len(key.strip()) > 4:
                text = text.replace(key.strip(), "[key]")
        return one_line(text)[:200].rstrip(".")


def _retry_after(error: anthropic.APIStatusError) -> float | None:
    try:
        return float(error.response.headers.get("retry-after", ""))
    except ValueError:
        return None
