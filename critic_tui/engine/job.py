"""What the engine is asked to do."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from critic_tui.change.change import Change
from critic_tui.events import Event
from critic_tui.settings import Settings

Emit = Callable[[Event], None]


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
    started: float = field(default_factory=time.monotonic)

    @property
    def deadline(self) -> float:
        return self.started + (self.settings.deadline or math.inf)
