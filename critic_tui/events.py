"""Everything that the engine has to say. Front ends know a run by these alone."""

from dataclasses import dataclass

from critic_tui.results import CheckResult, Finding, Outcome, RelatedTest, Review, Source


@dataclass(frozen=True)
class Opened:
    title: str
    files: list[str]
    omitted: dict[str, str]  # path to reason


@dataclass(frozen=True)
class Indexed:
    """How far the first index of a large repository has come."""

    done: int
    files: int


@dataclass(frozen=True)
class Ranked:
    tests: list[RelatedTest]
    changed: list[str]
    untested: list[str]
    unreadable: dict[str, str]  # path to reason


@dataclass(frozen=True)
class Judged:
    """Outcomes by test id. A planned test is announced with a pending one."""

    source: Source
    outcomes: dict[str, Outcome]


@dataclass(frozen=True)
class Found:
    findings: list[Finding]


@dataclass(frozen=True)
class Checked:
    result: CheckResult


@dataclass(frozen=True)
class Reviewed:
    review: Review


@dataclass(frozen=True)
class Estimated:
    dollars: float | None  # None where the price is unknown


@dataclass(frozen=True)
class Spent:
    """One request."""

    input_tokens: int
    cached_tokens: int  # those of the input that came from the prompt cache
    output_tokens: int
    dollars: float | None


@dataclass(frozen=True)
class Noted:
    text: str


@dataclass(frozen=True)
class Failed:
    """The run cannot go on."""

    cause: str


Event = (
    Opened | Indexed | Ranked | Judged | Found | Checked | Reviewed | Estimated | Spent
    | Noted | Failed
)  # fmt: skip
