"""BM25 of a query against the bodies, names and paths of the test suite."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable

from critic_tui.code.index import Index
from critic_tui.code.mentions import KEYWORD, QUOTED, names_in
from critic_tui.code.rows import TITLE, WORD
from critic_tui.code.words import phrases
from critic_tui.related.query import Query

Scores = dict[int, float]  # by unit
_TYPICAL_SIZE = 25
_COMMONEST = 0.35  # a term in more of the test files than this says little, and costs much
_ALWAYS_CHEAP = 150  # files
_MAX_LITERALS = 30


class Matcher:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._in_test = [facts.in_test for facts in index.facts]
        files = [file for file, in_test in enumerate(self._in_test) if in_test]
        self._file_count = len(files)
        self._unit_count = sum(len(index.units(file)) for file in files)
        self._mentions: dict[str, list[tuple[str, list[int]]]] = {}
        self._titles: dict[int, Scores] = {}
        self._weighed: dict[tuple[str, str], Scores] = {}
        self._paths: dict[str, Scores] = defaultdict(dict)
        for file in files:
            terms = {term for part in index.paths[file][:-3].split("/") for term in phrases(part)}
            for term in terms:
                self._paths[term][index.offsets[file]] = 1 / math.sqrt(4 + len(terms))

    def bodies(self, query: Query) -> Scores:
        return self._score(query, WORD, lambda word: self._holders(WORD + word))

    def titles(self, query: Query) -> Scores:
        if id(query) not in self._titles:  # asked for tests, and again for classes
            self._titles[id(query)] = self._score(query, TITLE, lambda t: self._holders(TITLE + t))
        return self._titles[id(query)]

    def names(self, query: Query) -> Scores:
        return self._score(query, "", self._users)

    def keywords(self, query: Query) -> Scores:
        return self._score(query, KEYWORD, lambda name: self._users(name, KEYWORD))

    def strings(self, query: Query) -> Scores:
        return self._score(query, QUOTED, lambda name: self._users(name, QUOTED))

    def paths(self, query: Query) -> Scores:
        scores: Scores = defaultdict(float)
        for term, weight in query.strongest():
            holders = self._paths.get(term, {})
            weight *= _rarity(len(holders), self._file_count)
            for module, share in holders.items():
                scores[module] += weight * share
        return scores

    def quotations(self, literals: list[str]) -> Scores:
        """Return how nearly the strings of each unit hold all the words of one of *literals*."""
        best: Scores = defaultdict(float)
        for literal in literals[:_MAX_LITERALS]:
            found: Scores = defaultdict(float)
            whole = 0.0
            for name in dict.fromkeys(names_in(literal)[:_MAX_LITERALS]):
                if holders := {*self._users(name, QUOTED)}:
                    whole += (rarity := _rarity(len(holders), self._unit_count))
                    for unit in holders:
                        found[unit] += rarity
                else:
                    whole += 2
            for unit, part in found.items():
                best[unit] = max(best[unit], (part / whole) ** 2 * min(1.0, part / 10))
        return best

    def _is_common(self, files: list[int]) -> bool:
        return len(files) > max(_COMMONEST * self._file_count, _ALWAYS_CHEAP)

    def _holders(self, term: str) -> list[int]:
        return (
            [] if self._is_common(self._index.catalogue.files(term)) else self._index.holders(term)
        )

    def _users(self, name: str, only: str | None = None) -> list[int]:
        if name not in self._mentions:
            files = [file for file in self._index.catalogue.files(name) if self._in_test[file]]
            rows = () if self._is_common(files) else map(self._index.rows, files)
            self._mentions[name] = [pair for each in rows for pair in each.get(name).items()]
        return [u for label, users in self._mentions[name] if only in (None, label) for u in users]

    def _score(self, query: Query, field: str, holders: Callable[[str], list[int]]) -> Scores:
        scores: Scores = defaultdict(float)
        for term, weight in query.strongest():
            if (field, term) not in self._weighed:
                self._weighed[field, term] = self._weigh(holders(term), by_size=field != TITLE)
            for unit, value in self._weighed[field, term].items():
                scores[unit] += weight * value
        return scores

    def _weigh(self, holders: list[int], by_size: bool) -> Scores:
        counts, sizes = Counter(holders), self._index.sizes
        rarity = _rarity(len(counts), self._unit_count)
        slope = 0.6 / _TYPICAL_SIZE * by_size
        return {unit: rarity * n / (n + 0.5 + slope * sizes[unit]) for unit, n in counts.items()}


def _rarity(holders: int, count: int) -> float:
    return math.log(1 + (count - holders + 0.5) / (holders + 0.5))
