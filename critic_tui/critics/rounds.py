"""Rounds of review on one piece of work, and ids that last across them."""

import difflib
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from critic_tui.change.change import Change
from critic_tui.change.hunks import find_hunks
from critic_tui.critics.quotes import shared_lines
from critic_tui.model.messages import Json
from critic_tui.results import Finding, finding_id

_SAME_TITLE, _LIKE_TITLE = 0.85, 0.6


@dataclass(frozen=True)
class Round:
    number: int
    content: str  # the fingerprint of the change
    task: str  # a digest of the task, where one was given
    findings: list[Finding]
    lines: dict[str, list[int]]  # a checksum of each line of each changed file

    @classmethod
    def from_json(cls, data: Json) -> "Round":
        return replace(cls(**data), findings=[Finding(**finding) for finding in data["findings"]])

    def to_json(self) -> Json:
        return asdict(self)

    @property
    def required(self) -> set[str]:
        return {f.id for f in self.findings if f.blocks}


def checksums(lines: list[str]) -> list[int]:
    return [zlib.crc32(line.encode(errors="replace")) for line in lines]


def round_before(stored: list[Round], change: Change, task: str) -> Round | None:
    """Return the round that a review of *change* follows, if it continues the same work."""
    if stored and stored[-1].content == change.fingerprint:
        stored = stored[:-1]  # unchanged content repeats its round
    if not stored or stored[-1].task != task:
        return None
    last = stored[-1]
    touches_same_files = any(file.path in last.lines for file in change.files)
    # With nothing to fix, that work was finished, and what follows gets a whole review.
    return last if last.required and touches_same_files else None


def lines_changed_since(earlier: Round, change: Change) -> dict[str, set[int]]:
    changed = {}
    for file in change.files:
        then = earlier.lines.get(file.path, checksums(file.old_lines))
        hunks = find_hunks(then, checksums(file.new_lines))
        # A removal is marked by the lines on both sides of it.
        around = (
            hunk.new or range(max(1, hunk.new.start - 1), hunk.new.start + 1) for hunk in hunks
        )
        if lines := {line for span in around for line in span}:
            changed[file.path] = lines
    return changed


def with_lasting_ids(found: list[Finding], known: Iterable[Finding]) -> list[Finding]:
    """Give each finding the id of the known one that it repeats, or else a new one.

    A finding arrives with the id that the reviewer claims for it, which may be empty.
    """
    pairs = [
        (likeness, at, old.id)
        for old in known
        for at, new in enumerate(found)
        if (likeness := _likeness(new, old))
    ]
    ids: dict[int, str] = {}
    for _, at, old_id in sorted(pairs, reverse=True):
        if at not in ids and old_id not in ids.values():
            ids[at] = old_id
    for at, new in enumerate(found):
        if at not in ids:
            place = new.path or "", " ".join(new.evidence.split())
            plain = finding_id(*place)
            ids[at] = finding_id(*place, new.title) if plain in ids.values() else plain
    return [replace(finding, id=ids[at]) for at, finding in enumerate(found)]


def _likeness(new: Finding, old: Finding) -> float:
    title = difflib.SequenceMatcher(None, new.title.lower(), old.title.lower()).ratio()
    if new.id == old.id:
        return 4 + title
    if new.path != old.path:
        return 0
    shared = shared_lines(new.evidence, old.evidence)
    # A dismissal is of one objection to one piece of code, and must not swallow another.
    if old.dismissed:
        return 2 + title if shared == 1 or (shared and title >= _LIKE_TITLE) else 0
    return 2 + title if shared else title * (title >= _SAME_TITLE)
