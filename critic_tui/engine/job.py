"""What the engine is asked to do."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from critic_tui.change.change import Change
from critic_tui.events import Event
from critic_tui.settings import Settings

if TYPE_CHECKING:
    from critic_tui.critics.evidence import Dossiers
    from critic_tui.model.tools import Toolbox

Emit = Callable[[Event], None]


@dataclass(frozen=True)
class Variation:
    """How an evaluation departs from an ordinary run."""

    dossiers: "Callable[[Toolbox], Dossiers] | None" = None  # in place of the usual evidence
    looks_twice: bool = True
    plans_all: bool = False  # whether or not the budget seems to cover them


@dataclass(frozen=True)
class Job:
    change: Change
    settings: Settings
    tests_from: str | None = None
    named_tests: tuple[str, ...] = ()
    common_tests: tuple[str, ...] | None = None  # what rival branches are all judged by
    task: str = ""
    use_model: bool = True
    run: bool = False
    checks: tuple[str, ...] = ()
    is_round: bool = True  # false for a refresh, which must not move a review toward escalation
    variation: Variation = field(default_factory=Variation)
    started: float = field(default_factory=time.monotonic)

    def stated_task(self) -> str:
        """Return the task that was given, or else a branch's commit messages."""
        change = self.change
        if self.task or not (change.base_commit and change.head_commit):
            return self.task
        return change.repository.messages(change.base_commit, change.head_commit)

    @property
    def deadline(self) -> float:
        return self.started + (self.settings.deadline or math.inf)
