"""The words that all parts share: places, tests, outcomes and findings."""

import hashlib
from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "fail", "skipped", "already_failing", "unavailable", "unjudged"]
Source = Literal["ran", "proved", "predicted"]
Severity = Literal["required", "advisory"]


def digest(*parts: str) -> str:
    """Return a key that depends on all of *parts* and nothing else."""
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()


@dataclass(frozen=True, slots=True)
class Span:
    """A definition or statement. Lines count from 1 and include both ends."""

    path: str
    name: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class RelatedTest:
    id: str  # the pytest node id, without parameters
    span: Span  # where the body is written, which for an inherited test is another class
    risk: float
    why: tuple[str, ...]
    edited: bool = False  # the change adds or edits it
    skipped: str | None = None  # why it never runs, or is expected to fail
    generated: bool = False  # stands for tests that its class or file makes at run time


@dataclass(frozen=True, slots=True)
class Outcome:
    """What is known about one test."""

    status: Status
    source: Source | None = None
    confidence: int | None = None
    explanation: str = ""
    path: str | None = None  # with `line`, the place that causes a failure
    line: int | None = None
    output: str = ""  # of a real run
    unconfirmed: bool = False  # a second look was due, and did not happen
    pending: bool = False  # an answer, or a better one, is on its way
    evidence_key: str = ""  # changes whenever anything that the critic was shown does
    dismissed: str | None = None  # the reason given for setting this prediction aside


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    source: Literal["check", "reviewer"]
    severity: Severity
    path: str | None
    line: int | None
    title: str
    evidence: str
    rule: str = ""  # the kind of machine check, such as "undefined-name"
    dismissed: str | None = None  # the reason given for setting it aside

    @property
    def blocks(self) -> bool:
        return self.severity == "required" and self.dismissed is None

    @property
    def place(self) -> str:
        return place_of(self.path, self.line) or "the change"


@dataclass(frozen=True, slots=True)
class CheckResult:
    """How one `--check` command ended."""

    command: str
    passed: bool | None = None  # None while it runs, or if the deadline came first
    ending: str = ""  # empty while it runs
    output: str = ""


@dataclass(frozen=True, slots=True)
class Review:
    state: Literal["pending", "done", "unavailable"]
    summary: str = ""  # or why it is unavailable
    round: int = 1
    repeated: tuple[str, ...] = ()  # ids that were required in the round before too
    left_out: tuple[str, ...] = ()  # parts of the change that did not fit


def place_of(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


def finding_id(*parts: str) -> str:
    """Return a short id. Leave line numbers out of *parts*, so that it survives moved lines."""
    return digest(*parts)[:6]
