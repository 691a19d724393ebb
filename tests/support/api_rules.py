"""What the Messages API rejects, and how its prompt cache counts tokens."""

import hashlib
import json
import re
import time

FIELDS = {
    "model", "max_tokens", "messages", "system", "stream", "output_config", "tools",
    "tool_choice", "metadata", "cache_control", "stop_sequences",
}  # fmt: skip
BLOCK_FIELDS = {
    "text": {"text", "citations"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input"},
    "tool_result": {"tool_use_id", "content", "is_error"},
}
SCHEMA_KEYWORDS = {
    "type", "enum", "anyOf", "items", "properties", "required", "additionalProperties",
    "description", "title",
}  # fmt: skip
SHORTEST_CACHED_PREFIX = 512
CACHE_SECONDS = 300


class Rejected(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Rejected(message)


def validate(body):
    require(body.keys() <= FIELDS, f"unsupported fields: {body.keys() - FIELDS}")
    require(body.get("max_tokens", 0) > 0, "max_tokens is required")
    choice = body.get("tool_choice", {"type": "auto"})["type"]
    require(choice in ("auto", "none"), "forced tool use is not supported")
    messages = body["messages"]
    roles = [message["role"] for message in messages]
    require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "prefill or bad roles")
    awaited = []
    for at, message in enumerate(messages):
        blocks = message["content"]
        require(blocks, "empty content")
        answered = [block.get("tool_use_id") for block in blocks[: len(awaited)]]
        require(answered == awaited, "each tool_use needs its tool_result, first in the next turn")
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
        require(not awaited or "tools" in body, "tool_use without tools")
        for block in blocks:
            extra = block.keys() - BLOCK_FIELDS[block["type"]] - {"type", "cache_control"}
            require(not extra, f"extra inputs are not permitted: {extra}")
            require(block.get("text", "x").strip(), "text blocks must not be empty")
            if block["type"] == "thinking":
                earlier = body | {"messages": messages[:at]}
                require(block["signature"] == signature(earlier), "the history was edited")
    require(sum(is_marked for _, is_marked in _pieces(body)) <= 4, "too many cache breakpoints")
    if form := body.get("output_config", {}).get("format"):
        _validate_schema(form["schema"])


def validate_batch(entries):
    ids = [entry["custom_id"] for entry in entries]
    require(0 < len(ids) == len(set(ids)), "a batch needs requests, each with its own custom_id")
    for entry in entries:
        require(entry.keys() == {"custom_id", "params"}, f"unsupported fields: {entry.keys()}")
        require(re.fullmatch(r"[\w-]{1,64}", entry["custom_id"], re.ASCII), "bad custom_id")
        require("stream" not in entry["params"], "a batch cannot stream")
        validate(entry["params"])


def _validate_schema(schema):
    require(schema.keys() <= SCHEMA_KEYWORDS, f"unsupported: {schema.keys() - SCHEMA_KEYWORDS}")
    if schema.get("type") == "object":
        require(schema.get("additionalProperties") is False, "objects must be closed")
        require(not {"reasoning", "thinking", "trace"} & schema["properties"].keys(), "refused")
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for each in [*inner, schema["items"]] if "items" in schema else inner:
        _validate_schema(each)


def _pieces(body):
    """Yield the prompt in the order in which it is cached, each piece with its breakpoint."""
    yield json.dumps([body["model"], body.get("tools"), body.get("output_config")]), False
    yield json.dumps(body.get("system")), False
    for message in body["messages"]:
        for block in message["content"]:
            plain = {key: value for key, value in block.items() if key != "cache_control"}
            yield block.get("text") or json.dumps(plain), "cache_control" in block


def signature(body):
    return hashlib.sha256("".join(text for text, _ in _pieces(body)).encode()).hexdigest()


class PromptCache:
    """An entry is written at a breakpoint, and can be read once that reply has begun."""

    def __init__(self):
        self._written = {}

    def usage(self, body):
        """Return the input counts of a request, and the entries that it writes."""
        running, total, read, written_up_to, entries = hashlib.sha256(), 0, 0, 0, []
        pieces = list(_pieces(body))
        last_mark = max((at for at, (_, marked) in enumerate(pieces) if marked), default=-1)
        for at, (text, is_marked) in enumerate(pieces):
            running.update(text.encode())
            total += len(text) // 3
            age = time.monotonic() - self._written.get(running.hexdigest(), -CACHE_SECONDS * 2)
            if at <= last_mark and age < CACHE_SECONDS:
                read = total
            if is_marked and total >= SHORTEST_CACHED_PREFIX:
                written_up_to = total
                entries.append(running.hexdigest())
        write = max(0, written_up_to - read)
        counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
        return counts | {"input_tokens": total - read - write}, entries

    def publish(self, entries):
        self._written |= dict.fromkeys(entries, time.monotonic())
