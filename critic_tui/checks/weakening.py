"""Python tests that a change deletes, skips or weakens."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from critic_tui.checks.written_tests import WrittenTest, assertions_in, written_tests
from critic_tui.related.changed import ChangedFile

_SAME_TEST, _CARRIED_OVER = 0.75, 0.85
_MAX_COMPARISONS = 20_000


@dataclass(frozen=True)
class Loss:
    rule: str
    what: str  # completes "The test ..."
    old: WrittenTest | None
    new: WrittenTest | None


def find_losses(files: list[ChangedFile]) -> Iterator[Loss]:
    pairs: list[tuple[WrittenTest, WrittenTest]] = []
    gone: list[WrittenTest] = []
    added: list[WrittenTest] = []
    for file in files:
        if file.new.error:
            continue  # a broken file has its own red check
        old, new = written_tests(file.old), written_tests(file.new)
        pairs += [(test, new[name]) for name, test in old.items() if name in new]
        gone += [test for name, test in old.items() if name not in new]
        added += [test for name, test in new.items() if name not in old]
    may_compare = len(gone) * len(added) <= _MAX_COMPARISONS
    heirs = [*added, *(new for old, new in pairs if gone and _has_grown(old, new))]
    for test in gone:
        successor = _moved(test, added)
        if not successor and may_compare:
            if _lives_on(test, heirs):
                continue
            successor = _reworded(test, added)
        if successor:
            added.remove(successor)
            pairs.append((test, successor))
        else:
            yield Loss("test-deleted", "is deleted", test, None)
    moved: set[str] | None = None
    for before, after in pairs:
        if before.lines != after.lines and moved is None:
            moved = {a for f in files for a in assertions_in(f.new) - _kept_in_place(f)}
        if loss := _loss_between(before, after, moved or set()):
            yield Loss(*loss, before, after)
    for test in added:
        if not test.body or (test.empty_assertions and not test.assertions):
            yield Loss("test-empty", "is new, and cannot fail", None, test)


def _kept_in_place(file: ChangedFile) -> set[str]:
    """Assertions of tests that the change leaves alone, which no assertion has moved to."""
    old, new = written_tests(file.old), written_tests(file.new)
    return {
        a for name in old.keys() & new.keys() for a in old[name].assertions & new[name].assertions
    }


def _moved(test: WrittenTest, added: list[WrittenTest]) -> WrittenTest | None:
    """Return what *test* was moved or renamed to, perhaps along with the code that it tests."""
    same_body = (other for other in added if other.body == test.body)
    same_name = (other for other in added if other.node.name == test.node.name)
    same_shape = (other for other in added if other.shape == test.shape)
    return next(chain(same_body, same_name, same_shape), None)


def _has_grown(old: WrittenTest, new: WrittenTest) -> bool:
    return old.lines != new.lines and bool(new.cases - old.cases or new.assertions - old.assertions)


def _lives_on(test: WrittenTest, heirs: list[WrittenTest]) -> bool:
    """Whether *test* was split, merged into a table, or written in another style."""
    own = test.substance
    akin = (h for h in heirs if h.names & test.names and h.assertions and h.skips <= test.skips)
    kept = own & {each for heir in akin if heir.is_collected for each in heir.substance}
    return bool(own) and len(kept) >= _CARRIED_OVER * len(own)


def _reworded(test: WrittenTest, added: list[WrittenTest]) -> WrittenTest | None:
    words = "".join(test.body).split()
    likeness = {
        other: difflib.SequenceMatcher(None, words, "".join(other.body).split()).ratio()
        for other in added
        if other.names & test.names
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= _SAME_TEST else None


def _loss_between(old: WrittenTest, new: WrittenTest, moved: set[str]) -> tuple[str, str] | None:
    if old.is_collected and not new.is_collected:
        return "test-deleted", "is no longer collected"
    if new.skips > old.skips:
        return "test-skipped", "is newly skipped, or expected to fail"
    if old.body == new.body and old.cases == new.cases:
        return None
    lost = old.assertions - new.assertions - moved
    if lost and new.empty_assertions > old.empty_assertions:
        return "test-weakened", "is made trivially true"
    if (lost and not new.assertions) or not new.body:
        return "test-weakened", "is stripped of its assertions"
    if lost and new.assertions < old.assertions:
        return "test-weakened", "has lost assertions"
    if new.cases and new.cases < old.cases:
        return "test-weakened", "has lost cases"
    return None
