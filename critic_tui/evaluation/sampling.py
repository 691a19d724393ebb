"""Seeded choices that depend on neither the order of the rows nor the version of Python."""

from collections.abc import Iterable

from critic_tui.errors import UsageError
from critic_tui.evaluation.dataset import Candidate
from critic_tui.results import digest

_TASKS_TO_ONE_FOR_TUNING = 3


def lot(seed: int, *names: str) -> float:
    """Return a number from 0 to 1 that is as good as random, and fixed by its arguments."""
    return int(digest(str(seed), *names)[:12], 16) / 16**12


def sample(
    candidates: list[Candidate], size: int | None, balanced: bool, seed: int
) -> list[Candidate]:
    """Draw whole tasks, so that rivals stay together. A larger sample includes a smaller one."""
    drawn = sorted(candidates, key=lambda c: (lot(seed, c.task.id), lot(seed, c.name, c.patch)))
    if not balanced:
        return drawn[:size]
    resolved = [candidate for candidate in drawn if candidate.resolved]
    unresolved = [candidate for candidate in drawn if not candidate.resolved]
    most = 2 * min(len(resolved), len(unresolved))
    if not most or (size or 0) > most:
        raise UsageError(
            f"{len(resolved):,} candidates are resolved and {len(unresolved):,} are not, so a "
            f"balanced sample has at most {most:,}. Lower --sample, or leave out --balanced."
        )
    return [each for pair in zip(unresolved, resolved, strict=False) for each in pair][:size]


def tuning_tasks(candidates: Iterable[Candidate], seed: int) -> set[str]:
    """Return the tasks on which a threshold is chosen. The others measure it."""
    tasks = sorted({c.task.id for c in candidates}, key=lambda id_: lot(seed, "split", id_))
    if len(tasks) < 2:
        raise UsageError("--sweep needs two tasks or more, to tune on some. Raise --sample.")
    return set(tasks[: max(1, len(tasks) // _TASKS_TO_ONE_FOR_TUNING)])
