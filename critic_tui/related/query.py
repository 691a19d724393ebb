"""The words and names of a change, as weighted queries."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from critic_tui.code.index import Index
from critic_tui.code.mentions import is_string, names_in, token_words, tokens
from critic_tui.code.modules import module_stem
from critic_tui.code.operators import signs_of
from critic_tui.code.statements import IMPORT, NAMELESS
from critic_tui.code.syntax import is_dunder
from critic_tui.code.words import phrases, words
from critic_tui.related.edit import Edit
from critic_tui.related.origins import Origin
from critic_tui.related.walk import Walk

_MAX_TERMS = 60
_MAX_CALLERS = 30
_MAX_SOURCE = 12_000  # characters
_PROSE = ("#", '"""', "'''")
_CONSTRUCTORS = ("__init__", "__new__", "__call__")


class Query(dict[str, float]):
    def add(self, terms: Iterable[str], weight: float) -> None:
        for term in terms:
            if weight > self.get(term, 0):
                self[term] = weight

    def strongest(self) -> list[tuple[str, float]]:
        return sorted(self.items(), key=lambda item: (-item[1], -len(item[0]), item[0]))[
            :_MAX_TERMS
        ]


@dataclass
class Queries:
    name: Query = field(default_factory=Query)  # of the symbols themselves
    owner: Query = field(default_factory=Query)  # of their classes
    place: Query = field(default_factory=Query)  # of their files and folders
    delta: Query = field(default_factory=Query)  # on one side of the edit only
    lines: Query = field(default_factory=Query)  # on the edited lines and in their conditions
    removed: Query = field(default_factory=Query)  # on the lines that go
    guards: Query = field(default_factory=Query)  # in the conditions alone
    body: Query = field(default_factory=Query)
    prose: Query = field(default_factory=Query)  # in their comments and docstrings
    callers: Query = field(default_factory=Query)
    # These hold whole names instead of words.
    exact_lost: Query = field(default_factory=Query)
    exact_lines: Query = field(default_factory=Query)
    literals: Query = field(default_factory=Query)

    def add_origin(self, origin: Origin) -> None:
        weight = origin.weight
        *folders, stem = module_stem(origin.path).split("/")
        self.place.add(phrases(stem), weight)
        for distance, folder in enumerate(reversed(folders), 1):
            self.place.add(phrases(folder), weight * 0.7**distance)
        if (symbol := origin.symbol) is None:
            return
        owner, _, name = symbol.name.rpartition(".")
        if name != NAMELESS:
            self.name.add(_title(owner if name in _CONSTRUCTORS else name), weight)
            self.owner.add(_title(owner or name), weight)
        if symbol.kind != IMPORT:
            self._add_edit(symbol.edit, weight)

    def add_callers(self, index: Index, walk: Walk) -> None:
        callers = [unit for unit in walk.visited if unit in walk.via and not index.in_test(unit)]
        callers.sort(key=lambda unit: -walk.mass[unit])
        for unit in callers[:_MAX_CALLERS]:
            weight = (walk.mass[unit] / walk.mass[callers[0]]) ** 0.5
            self.callers.add(_title(index.short_name(unit)), weight)
            self.callers.add(_title(index.names[unit].rpartition(".")[0]), 0.6 * weight)

    def _add_edit(self, edit: Edit, weight: float) -> None:
        for texts, share in (
            (edit.lost + edit.lost_strings, 1),
            (edit.gained + edit.gained_strings, 0.7),
        ):
            self.delta.add((term for text in texts for term in phrases(text[:200])), share * weight)
        self.exact_lost.add(edit.lost, weight)
        self.literals.add((name for text in edit.lost_strings for name in names_in(text)), weight)
        for text, share in ((edit.removed, 1), (edit.guards, 0.8), (edit.added, 0.6)):
            for token in tokens(text):
                if not token.startswith(_PROSE):
                    self.lines.add(token_words(token), share * weight)
                    self.exact_lines.add(names_in(token), share * weight)
                if is_string(token):
                    self.literals.add(names_in(token), 0.5 * share * weight)
        self.removed.add(words(edit.removed[:_MAX_SOURCE]), weight)
        self.guards.add(words(edit.guards), weight)
        for token in tokens(f"{edit.removed}\n{edit.source[:_MAX_SOURCE]}"):
            (self.prose if token.startswith(_PROSE) else self.body).add(token_words(token), weight)


def _title(name: str) -> list[str]:
    if is_dunder(name):
        return [] if name in _CONSTRUCTORS else signs_of(name)
    return [*phrases(name), *words(name.lower())]
