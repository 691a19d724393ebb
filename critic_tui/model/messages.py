"""What goes to a model and what comes back."""

import json
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from typing import Any, Generic, Protocol, TypeVar

Json = dict[str, Any]
Answer = TypeVar("Answer")
_BYTES_A_TOKEN = 3  # code is denser than prose


def count_tokens(text: str) -> int:
    """Estimate, without a request."""
    return len(text.encode(errors="replace")) // _BYTES_A_TOKEN + 1


@dataclass(frozen=True)
class Question(Generic[Answer]):
    system: str
    blocks: tuple[str, ...]  # the first is the prefix that other questions share
    answer_type: type[Answer]  # a TypedDict
    max_tokens: int
    turns: int = 2  # requests at most; the last is kept for correcting a bad answer
    tools: bool = False

    @property
    def tokens(self) -> int:
        return sum(map(count_tokens, (self.system, *self.blocks)))


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @classmethod
    def used(cls, usage: Json) -> "Tokens":
        """Read the `usage` of a message."""
        kinds = "input", "output", "cache_creation_input", "cache_read_input"
        return cls(*(max(0, usage.get(f"{kind}_tokens") or 0) for kind in kinds))

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_read


def worst_case(prompt_tokens: int, max_tokens: int) -> Tokens:
    """The most that a request can use: denser than estimated, and all written to the cache."""
    return Tokens(cache_write=prompt_tokens * 3 // 2 + 500, output=max_tokens)


def body_tokens(body: Json) -> int:
    return count_tokens(json.dumps(body, ensure_ascii=False))


def worst_of(body: Json) -> Tokens:
    return worst_case(body_tokens(body), body["max_tokens"])


@dataclass
class Reply:
    """Filled in as it streams, so that one cut short still shows what it cost."""

    content: list[Json] = field(default_factory=list)
    stop_reason: str | None = None
    tokens: Tokens = field(default_factory=Tokens)
    began: bool = False

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")


class Backend(Protocol):
    async def send(self, body: Json, reply: Reply, on_begin: Callable[[], None]) -> None:
        """Make one request, or raise `Unavailable`."""

    async def close(self) -> None: ...


class Unavailable(Exception):
    """There is no usable answer. The message is the cause, with a remedy where one exists."""


class Exhausted(Unavailable):
    """Time, turns or money ran out."""


class Broken(Unavailable):
    """No request to this endpoint can work."""


class Transient(Unavailable):
    """Another attempt may work."""


class Unreachable(Transient):
    """No connection: the endpoint is broken if this goes on."""


class Stalled(Transient):
    """The endpoint went silent."""


class Throttled(Transient):
    def __init__(self, cause: str, wait: float | None) -> None:
        super().__init__(cause)
        self.wait = wait
