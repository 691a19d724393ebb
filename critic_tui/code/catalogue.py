"""Which files hold each term.

Turning the rows of every file inside out is slow, so the result is kept, and used for later
snapshots too: only the files that differ from it are read again.
"""

import marshal
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from critic_tui.code.facts import Facts
from critic_tui.code.rows import terms
from critic_tui.code.store import facts_cache, version

_STALE_SHARE = 0.03  # of all rows: with more than this out of date, the catalogue is made anew
Entry = tuple[str, int]  # a path, and the checksum of its rows


class _Saved(NamedTuple):
    entries: list[Entry]
    holders: dict[str, str]  # by term: a character for the number of each entry


_memory: dict[str, _Saved] = {}


class Catalogue:
    def __init__(self, project: str, paths: Sequence[str], facts: Sequence[Facts]) -> None:
        entries = [(path, each.checksum) for path, each in zip(paths, facts, strict=True)]
        key = f"{version()}:catalogue:{project!a}"
        saved = _memory.get(key) or _load(key)
        covered = {*saved.entries}
        stale = [file for file, entry in enumerate(entries) if entry not in covered]
        sizes = [len(each.rows) for each in facts]
        if sum(sizes[file] for file in stale) > _STALE_SHARE * sum(sizes) + 100_000 or not covered:
            saved, stale = _Saved(entries, _invert(facts, range(len(facts)))), []
            facts_cache().put(key, marshal.dumps(tuple(saved)))
        _memory.clear()
        _memory[key] = saved
        numbers = {entry: file for file, entry in enumerate(entries)}
        self._current = [numbers.get(entry, -1) for entry in saved.entries]
        self._saved, self._recent = saved.holders, _invert(facts, stale)
        self._found: dict[str, list[int]] = {}

    def files(self, term: str) -> list[int]:
        if (found := self._found.get(term)) is None:
            current = self._current
            found = [
                file for code in self._saved.get(term, "") if (file := current[ord(code)]) >= 0
            ]
            if term in self._recent:
                found = sorted([*found, *map(ord, self._recent[term])])
            self._found[term] = found
        return found


def _invert(facts: Sequence[Facts], files: Sequence[int]) -> dict[str, str]:
    holders = defaultdict(list)
    for file in files:
        code = chr(file)
        for term in terms(facts[file].rows):
            holders[term].append(code)
    return {term: "".join(codes) for term, codes in holders.items()}


def _load(key: str) -> _Saved:
    try:
        return _Saved(*marshal.loads(facts_cache().get(key) or b""))
    except (EOFError, ValueError, TypeError):
        return _Saved([], {})
