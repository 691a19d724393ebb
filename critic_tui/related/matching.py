"""BM25 of a query against the bodies, names and paths of the test suite."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable

from critic_tui.code.index import Index
from critic_tui.code.mentions import KEYWORD, QUOTED
from critic_tui.code.words import phrases
from critic_tui.related.query import Query

_TYPICAL_SIZE = 25
_COMMONEST = 0.3  # a term in more of the suite than this says nothing
Postings = list[tuple[int, float]]


class Matcher:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._files = [
            (f, offset) for f, offset in zip(index.facts, index.offsets, strict=False) if f.words
        ]
        self._count = sum(len(facts.kinds) for facts, _ in self._files)
        self._postings: dict[tuple[str, str], Postings] = {}
        self._paths = defaultdict(list)
        for path, facts, module in zip(index.paths, index.facts, index.offsets, strict=False):
            if facts.words:
                terms = {term for part in path[:-3].split("/") for term in phrases(part)}
                for term in terms:
                    self._paths[term].append((module, 1 / (4 + len(terms)) ** 0.5))

    def bodies(self, query: Query) -> list[float]:
        return self._score(
            query,
            "words",
            lambda term: [o + p for f, o in self._files if term in f.words for p in f.words[term]],
        )

    def titles(self, query: Query) -> list[float]:
        return self._score(
            query,
            "titles",
            lambda term: [
                o + p for f, o in self._files if term in f.titles for p in f.titles[term]
            ],
        )

    def names(self, query: Query) -> list[float]:
        return self._score(query, "names", lambda name: self._users(name, None))

    def keywords(self, query: Query) -> list[float]:
        return self._score(query, KEYWORD, lambda name: self._users(name, KEYWORD))

    def strings(self, query: Query) -> list[float]:
        return self._score(query, QUOTED, lambda name: self._users(name, QUOTED))

    def paths(self, query: Query) -> list[float]:
        scores = [0.0] * len(self._index.kinds)
        for term, weight in query.strongest():
            holders = self._paths.get(term, ())
            for module, share in holders:
                scores[module] += weight * share * _rarity(len(holders), len(self._files))
        return scores

    def _users(self, name: str, only: str | None) -> list[int]:
        index = self._index
        return [
            index.offsets[file] + position
            for file in index.mentioned_in.get(name, ())
            if index.facts[file].words
            for receiver, positions in index.facts[file].uses[name].items()
            if only in (None, receiver)
            for position in positions
        ]

    def _score(self, query: Query, field: str, holders: Callable[[str], list[int]]) -> list[float]:
        scores = [0.0] * len(self._index.kinds)
        for term, weight in query.strongest():
            if (postings := self._postings.get((field, term))) is None:
                postings = self._postings[field, term] = self._weigh(
                    holders(term), field != "titles"
                )
            for unit, value in postings:
                scores[unit] += weight * value
        return scores

    def _weigh(self, holders: list[int], by_size: bool) -> Postings:
        counts, sizes = Counter(holders), self._index.sizes
        if len(counts) > max(_COMMONEST * self._count, 200):
            return []
        rarity = _rarity(len(counts), self._count)
        slope = 0.7 / _TYPICAL_SIZE * by_size
        return [(unit, rarity * n / (n + 0.5 + slope * sizes[unit])) for unit, n in counts.items()]


def _rarity(holders: int, count: int) -> float:
    return math.log(1 + (count - holders + 0.5) / (holders + 0.5))
