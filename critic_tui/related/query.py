"""The words and names of a change, as weighted queries."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from critic_tui.code.index import Index
from critic_tui.code.mentions import is_string, names_in, token_words, tokens
from critic_tui.code.modules import module_stem
from critic_tui.code.statements import IMPORT, MODULE, NAMELESS
from critic_tui.code.words import phrases, words
from critic_tui.related.origins import Origin
from critic_tui.related.walk import Walk

_MAX_TERMS = 120
_MAX_CALLERS = 40


class Query(dict[str, float]):
    def add(self, terms: Iterable[str], weight: float) -> None:
        for term in terms:
            if weight > self.get(term, 0):
                self[term] = weight

    def strongest(self) -> list[tuple[str, float]]:
        return sorted(self.items(), key=lambda item: (-item[1], item[0]))[:_MAX_TERMS]


@dataclass
class Queries:
    name: Query = field(default_factory=Query)  # of the symbols themselves
    owner: Query = field(default_factory=Query)  # of their classes
    place: Query = field(default_factory=Query)  # of their files and folders
    delta: Query = field(default_factory=Query)  # on one side of the edit only
    lines: Query = field(default_factory=Query)  # on the edited lines and in their conditions
    body: Query = field(default_factory=Query)
    callers: Query = field(default_factory=Query)
    # These hold whole names instead of words.
    exact_name: Query = field(default_factory=Query)
    exact_lines: Query = field(default_factory=Query)
    exact_body: Query = field(default_factory=Query)
    literals: Query = field(default_factory=Query)


def build_queries(index: Index, origins: list[Origin], weights: list[float], walk: Walk) -> Queries:
    queries = Queries()
    for origin, weight in zip(origins, weights, strict=True):
        *folders, stem = module_stem(origin.path).split("/")
        queries.place.add(phrases(stem), weight)
        for distance, folder in enumerate(reversed(folders), 1):
            queries.place.add(phrases(folder), weight * 0.7**distance)
        if (symbol := origin.symbol) is None:
            continue
        owner, _, name = symbol.name.rpartition(".")
        if name != NAMELESS:
            queries.name.add(_title(name), weight)
            queries.exact_name.add([name], weight)
        queries.owner.add(_title(owner or name) if name != NAMELESS else (), weight)
        if symbol.kind == IMPORT:
            continue
        removed, added = tokens(symbol.removed), tokens(symbol.added)
        guards, body = tokens(symbol.guards), tokens(symbol.source)
        _add(queries.delta, queries.exact_lines, removed ^ added, weight)
        _add(queries.lines, queries.exact_lines, removed, 0.9 * weight)
        _add(queries.lines, queries.exact_lines, added | guards, 0.6 * weight)
        _add(queries.body, queries.exact_body, body | removed, weight)
        for found, share in ((removed - added, 1.0), (removed | added | guards, 0.5)):
            queries.literals.add(
                (name for token in found if is_string(token) for name in names_in(token)),
                share * weight,
            )
    callers = [unit for unit in walk.visited if unit in walk.via and not index.place(unit)[0].words]
    callers.sort(key=lambda unit: -walk.mass[unit])
    for unit in callers[:_MAX_CALLERS]:
        owner, _, name = index.names[unit].rpartition(".")
        weight = (walk.mass[unit] / walk.mass[callers[0]]) ** 0.5
        queries.callers.add(
            _title(index.short_name(unit) if index.kinds[unit] == MODULE else name), weight
        )
        queries.callers.add(_title(owner), 0.6 * weight)
    return queries


def _title(name: str) -> list[str]:
    return [*phrases(name), *words(name.lower())]


def _add(by_word: Query, by_name: Query, found: set[str], weight: float) -> None:
    for token in found:
        is_prose = token.startswith(("#", '"""', "'''"))
        by_word.add(token_words(token), weight * (0.4 if is_prose else 1))
        if not is_prose:
            by_name.add(names_in(token), weight)
