"""Every sign of a link between the change and a test, its class or its file."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from critic_tui.code.discovery import Test
from critic_tui.code.modules import module_stem
from critic_tui.code.statements import FUNCTION
from critic_tui.code.syntax import is_dunder, last_part
from critic_tui.related.graph import Graph
from critic_tui.related.matching import Matcher, Scores
from critic_tui.related.origins import Origin
from critic_tui.related.query import Queries, Query
from critic_tui.related.walk import Walk

TEST, SCOPE, FILE = range(3)  # what a signal is about
_WALK_BUDGET, _SIDE_WALK_BUDGET = 450, 50  # units whose users are looked up
_MAX_ORIGINS = 100  # whose words are looked for; links are followed from all
_MAX_PLACES = 30
# Where the words of each query are looked for. The other pairs earned no weight.
_SEARCHES = {
    "name": ("body", "title", "class"),
    "owner": ("body", "title"),
    "place": ("path",),
    "delta": ("body", "title"),
    "lines": ("body", "title", "path"),
    "removed": ("body", "title"),
    "guards": ("body", "title"),
    "body": ("title", "class"),
    "prose": ("class", "path"),
    "callers": ("body", "title", "class", "path"),
}


class Signal(NamedTuple):
    level: int
    values: Scores  # by the unit of a test, of its class or of its module
    top: float  # what to divide the values by, to bring them between 0 and 1


class Signals:
    def __init__(self, graph: Graph, tests: list[Test], origins: list[Origin]) -> None:
        self._graph, self._index = graph, graph.index
        origins = sorted((each for each in origins if each.seeds), key=lambda each: -each.weight)
        self._leading = origins[:_MAX_ORIGINS]
        scopes = [test.scope for test in tests]
        # For each level, the unit that stands for each test.
        self.units = [test.unit for test in tests], scopes, [*map(graph.index.module, scopes)]
        self._known = [{*units} for units in self.units]
        seeds: Scores = {}
        for origin in origins:
            seeds |= {u: w for u, w in origin.seeds.items() if w > seeds.get(u, 0)}
        self.walk = Walk(graph, seeds, _WALK_BUDGET)
        self.queries = Queries()
        for origin in self._leading:
            self.queries.add_origin(origin)
        self.queries.add_callers(self._index, self.walk)
        self.all = dict([*self._by_links(), *self._by_words(), *self._by_place()])
        self.context = self._describe_change()

    def _signal(self, level: int, values: Scores, top: float | None = None) -> Signal:
        values = {unit: values[unit] for unit in values.keys() & self._known[level]}
        return Signal(level, values, top or max(values.values(), default=0.0))

    def _by_links(self) -> Iterator[tuple[str, Signal]]:
        index, graph = self._index, self._graph
        owners: Scores = {}
        subjects: Scores = {}
        for origin in reversed(self._leading):
            seed = next(iter(origin.seeds))
            owners[index.owner(seed) or seed] = origin.weight
            subjects |= dict.fromkeys(graph.subjects(seed), origin.weight)
        walks = (
            ("", self.walk, ("strength", "mass", "focus", "ways"), ("strength", "mass", "focus")),
            (
                "class_",
                Walk(graph, owners, _SIDE_WALK_BUDGET),
                ("strength", "focus"),
                ("strength",),
            ),
            ("subject_", Walk(graph, subjects, _SIDE_WALK_BUDGET), ("strength",), ()),
        )
        for name, walk, of_tests, of_scopes in walks:
            for level, prefix, measures in ((TEST, "", of_tests), (SCOPE, "scope_", of_scopes)):
                reached = [*self._known[level].intersection(walk.reached)]
                for measure in measures:
                    values = [*map(getattr(walk, measure).__getitem__, reached)]
                    if measure != "strength":  # these span many orders of magnitude
                        values = [*map(math.cbrt, values)]
                    top = 1.0 if measure == "strength" else max(values, default=0.0)
                    yield (
                        prefix + name + measure,
                        Signal(level, dict(zip(reached, values, strict=True)), top),
                    )

    def _by_words(self) -> Iterator[tuple[str, Signal]]:
        matcher, queries = Matcher(self._index), self.queries
        fields = {
            "body": (TEST, matcher.bodies),
            "title": (TEST, matcher.titles),
            "class": (SCOPE, matcher.titles),
            "path": (FILE, matcher.paths),
        }
        for name, places in _SEARCHES.items():
            for place in places:
                level, search = fields[place]
                yield f"{name}_in_{place}", self._signal(level, search(getattr(queries, name)))
        yield "exact_lost", self._signal(TEST, matcher.names(queries.exact_lost))
        yield "exact_lines", self._signal(TEST, matcher.names(queries.exact_lines))
        yield "keywords", self._signal(TEST, matcher.keywords(queries.exact_lines))
        yield "literals", self._signal(TEST, matcher.strings(queries.literals))
        edits = [origin.symbol.edit for origin in self._leading if origin.symbol]
        lost = [text for edit in edits for text in edit.lost_strings]
        yield "quotation", self._signal(TEST, matcher.quotations(lost), 1.0)

    def _by_place(self) -> Iterator[tuple[str, Signal]]:
        index = self._index
        changed = Query()
        for origin in self._leading:
            changed.add([origin.path], origin.weight)
        places = changed.strongest()[:_MAX_PLACES]
        stems = [([p.strip("_") for p in module_stem(path).split("/")], w) for path, w in places]
        files = {index.files[path]: weight for path, weight in places if path in index.files}
        modules = [index.offsets[file] for file in files]
        names = {name for m in modules for name in (*index.members(m), index.short_name(m))}
        twins: Scores = defaultdict(float)
        nearness: Scores = defaultdict(float)
        importing: Scores = {}
        for module in self._known[FILE]:
            file = index.file_of[module]
            parts = [*filter(None, map(_subject, module_stem(index.paths[file]).split("/")))]
            for stem, weight in stems:
                if shared := {*stem}.intersection(parts):
                    likeness = weight * len(shared) / len({*stem, *parts})
                    nearness[module] = max(nearness[module], likeness)
                    twins[module] = max(twins[module], weight * (parts[-1] == stem[-1]))
            if wanted := names.intersection(index.facts[file].imports):
                found = (index.resolve(file, name) for name in sorted(wanted))
                weights = (files.get(index.file_of[unit], 0) for unit in found if unit is not None)
                importing[module] = math.log1p(sum(weights))
        yield "twin", self._signal(FILE, twins, 1.0)
        yield "nearness", self._signal(FILE, nearness)
        yield "imports", self._signal(FILE, importing)

    def _describe_change(self) -> dict[str, float]:
        pairs = [(origin.symbol, origin.weight) for origin in self._leading if origin.symbol]
        total = sum(weight for _, weight in pairs) or 1
        traits: dict[str, float] = defaultdict(float)
        for symbol, weight in pairs:
            edit = symbol.edit
            for name, value in {
                "methods": "." in symbol.name,
                "functions": symbol.kind == FUNCTION,
                "dunders": is_dunder(last_part(symbol.name)),
                "deleted": symbol.after is None,
                "guarded": bool(edit.guards),
                "signature": "def " in edit.removed,
                "raising": "raise " in edit.removed,
                "warning": "warn" in edit.removed + edit.added,
                "additive": not edit.removed,
                "edited_share": edit.share,
            }.items():
                traits[name] += value * weight / total
        strengths = self.all["strength"].values.values()
        return traits | {
            "suite": math.log1p(len(self.units[TEST])) / 10,
            "symbols": math.log1p(total) / 3,
            "reach": math.log1p(math.fsum(value**2 for value in strengths)) / 6,
            "reach_share": math.fsum(strengths) / (1 + len(self.units[TEST])),
            "top_strength": max(strengths, default=0.0),
        }


@cache
def _subject(name: str) -> str:
    """Return `cart` for `test_cart`, `cart_tests` and the like, and nothing for `tests`."""
    return "_".join(
        w for w in name.split("_") if w not in ("", "test", "tests", "testing", "unittest")
    )
