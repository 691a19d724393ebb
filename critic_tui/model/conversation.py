"""One question, from its first request to a valid answer. Messages are only ever appended."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic

from critic_tui.model.answers import BadAnswer, read_answer, schema_of
from critic_tui.model.endpoint import Endpoint
from critic_tui.model.fence import fenced
from critic_tui.model.masking import Masker
from critic_tui.model.messages import Answer, Exhausted, Json, Question, Reply, Unavailable
from critic_tui.model.tools import DEFINITIONS, Toolbox
from critic_tui.resources import prompt
from critic_tui.results import digest

_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_MAX_CALLS_A_TURN = 8
_CUT_SHORT = {
    "max_tokens": "it was cut off at max_tokens",
    "schema_enforcement_failed": "it did not follow the schema",
}


class Conversation(Generic[Answer]):
    def __init__(self, question: Question[Answer], endpoint: Endpoint, masker: Masker) -> None:
        self._question, self._endpoint, self._masker = question, endpoint, masker
        for block in question.blocks:
            masker.learn(block)
        first, *rest = (self._text(block) for block in question.blocks)
        self.prefix = digest(question.system, str(question.tools), first["text"])
        self._messages: list[Json] = [{"role": "user", "content": [first | _BREAKPOINT, *rest]}]
        self._max_tokens = question.max_tokens
        self._concluding = False
        self.calls: list[tuple[str, object, str]] = []  # name, arguments, digest of the result

    def body(self) -> Json:
        """Return the next request."""
        answer_type: type = self._question.answer_type
        output: Json = {"format": {"type": "json_schema", "schema": schema_of(answer_type)}}
        if self._endpoint.effort:
            output["effort"] = self._endpoint.effort
        *earlier, last = self._messages
        if self._question.tools and earlier:
            *blocks, final = last["content"]
            last = last | {"content": [*blocks, final | _BREAKPOINT]}
        body = {
            "model": self._endpoint.model_id,
            "max_tokens": self._max_tokens,
            "system": self._question.system,
            "messages": [*earlier, last],
            "output_config": output,
        }
        if self._question.tools:
            body["tools"] = DEFINITIONS
            if self._concluding:
                body["tool_choice"] = {"type": "none"}
        return body

    async def hold(
        self,
        send: Callable[[Json], Awaitable[Reply]],
        toolbox: Toolbox | None,
        fault_in: Callable[[Answer], str | None],
        is_last_affordable: Callable[[Json], bool],
    ) -> Answer:
        corrected = False
        for turns_left in reversed(range(self._question.turns)):
            reply = await send(self.body())
            if reply.stop_reason == "tool_use" and self._question.tools and toolbox:
                if self._concluding:
                    break
                await self._answer_calls(reply, toolbox)
                if turns_left <= 2 or is_last_affordable(self.body()):
                    self._messages[-1]["content"].append(self._text(prompt("conclude")))
                    self._concluding = True
                continue
            try:
                return read_reply(self._question, reply, fault_in)
            except BadAnswer as fault:
                if corrected:
                    raise Unavailable(f"The model's answer is invalid: {fault}.") from None
                corrected = True
                self._ask_again(reply, str(fault))
        raise Exhausted("The model ran out of turns without an answer.")

    def _ask_again(self, reply: Reply, fault: str) -> None:
        if reply.stop_reason == "max_tokens":
            self._max_tokens *= 2
        elif reply.stop_reason == "end_turn" and reply.text.strip():
            said = [block for block in reply.content if block["type"] != "tool_use"]
            self._append(said, [self._text(f"{prompt('correct')}\n{fenced('fault', fault)}")])

    async def _answer_calls(self, reply: Reply, toolbox: Toolbox) -> None:
        results = []
        for count, call in enumerate(b for b in reply.content if b["type"] == "tool_use"):
            text, is_error = f"At most {_MAX_CALLS_A_TURN} calls a turn.", True
            if count < _MAX_CALLS_A_TURN:
                result = await asyncio.to_thread(toolbox.call, call["name"], call["input"])
                self.calls.append((call["name"], call["input"], digest(result.text)))
                for path, whole in result.sources:
                    self._masker.learn(whole, path)
                is_error = result.is_error
                text = result.text if is_error else fenced("tool result", result.text)
            block = {"type": "tool_result", "tool_use_id": call["id"], "is_error": is_error}
            results.append(block | {"content": self._text(text)["text"]})
        if not results:
            raise Unavailable("The model's answer is invalid: it asked for tools and named none.")
        self._append(reply.content, results)

    def _append(self, said: list[Json], answered: list[Json]) -> None:
        said = [block for block in said if block.get("text") != ""]  # the API rejects empty text
        self._messages += [
            {"role": "assistant", "content": said},
            {"role": "user", "content": answered},
        ]

    def _text(self, text: str) -> Json:
        """Every word of ours passes through here, and is masked."""
        masked = self._masker.mask(text).encode(errors="backslashreplace").decode()
        return {"type": "text", "text": masked}


def read_reply(
    question: Question[Answer], reply: Reply, fault_in: Callable[[Answer], str | None]
) -> Answer:
    """Raise `BadAnswer` where asking again may help, and `Unavailable` where it cannot."""
    if reply.stop_reason == "refusal":
        raise Unavailable("The model refused to answer. Run the test, or try another --model.")
    if reply.stop_reason == "model_context_window_exceeded":
        raise Unavailable("The model's context window is full. Lower evidence_tokens.")
    if reply.stop_reason != "end_turn":
        stop = str(reply.stop_reason)
        raise BadAnswer(_CUT_SHORT.get(stop, f"it stopped at {stop}"))
    answer = read_answer(question.answer_type, reply.text)
    if fault := fault_in(answer):
        raise BadAnswer(fault)
    return answer
