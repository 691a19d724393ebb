"""Everything that speaks for a link between the change and each test, a column for each sign."""

import math
from collections import defaultdict
from collections.abc import Iterator

from critic_tui.code.discovery import Test
from critic_tui.code.modules import module_stem
from critic_tui.code.statements import FUNCTION
from critic_tui.code.syntax import is_dunder
from critic_tui.related.graph import Graph
from critic_tui.related.matching import Matcher
from critic_tui.related.origins import Origin
from critic_tui.related.query import build_queries
from critic_tui.related.walk import Walk

Column = list[float]
_WALK_BUDGET, _SIDE_WALK_BUDGET = 1200, 150
_THROUGH_SCOPE = 0.8


class Signals:
    """`columns` run parallel to the tests and lie between 0 and 1; `context` is about the change."""

    def __init__(self, graph: Graph, tests: list[Test], origins: list[Origin]) -> None:
        self._graph, self._index = graph, graph.index
        self._origins = origins = [origin for origin in origins if origin.seeds]
        self._units = [test.unit for test in tests]
        self._scopes = [test.scope for test in tests]
        self.modules = [*map(graph.index.module, self._scopes)]
        self._weights = [*map(self._weight, origins)]
        seeds: dict[int, float] = {}
        for origin in origins:
            seeds |= {u: w for u, w in origin.seeds.items() if w > seeds.get(u, 0)}
        self.walk = Walk(graph, seeds, _WALK_BUDGET)
        self.context: dict[str, float] = {}
        self.columns: dict[str, Column] = {}
        for name, column in (*self._by_links(), *self._by_words(), *self._by_place()):
            top = max(column, default=0.0)
            self.context[f"top_{name}"] = top
            self.columns[name] = [value / top for value in column] if top else column
        self.columns["size"] = [min(1.0, math.log1p(self._index.sizes[u]) / 6) for u in self._units]
        self._describe_change()

    def _weight(self, origin: Origin) -> float:
        """Code that nothing uses, such as a scratch script, must not lead the search astray."""
        weight, symbol = max(origin.seeds.values()), origin.symbol
        if symbol and symbol.before is None:
            links = (link for seed in origin.seeds for link in self._graph.links(seed))
            if not any(link.weight > 0.35 for link in links):
                return 0.2 * weight
        return weight

    def _of_tests(self, values: list[float]) -> Column:
        return [*map(values.__getitem__, self._units)]

    def _of_scopes(self, values: list[float]) -> Column:
        return [*map(values.__getitem__, self._scopes)]

    def _of_both(self, values: list[float], power: float = 1.0) -> Column:
        pairs = zip(self._units, self._scopes, strict=True)
        return [(values[unit] + 0.5 * values[scope]) ** power for unit, scope in pairs]

    def _by_links(self) -> Iterator[tuple[str, Column]]:
        index, walk = self._index, self.walk
        yield "strength", self._of_tests(walk.strength)
        yield "scope_strength", self._of_scopes(walk.strength)
        yield "mass", self._of_both(walk.mass, 0.33)
        yield "focus", self._of_both(walk.focus, 0.33)
        classes: dict[int, float] = {}
        neighbours: dict[int, float] = {}
        for origin, weight in zip(self._origins, self._weights, strict=True):
            for seed in [*origin.seeds][:1]:
                owner = index.owner(seed)
                classes[seed if owner is None else owner] = weight
                module = index.module(seed)
                if module not in neighbours:
                    neighbours |= dict.fromkeys(
                        [module, *index.members(module).values()][:200], weight
                    )
        by_class = Walk(self._graph, classes, _SIDE_WALK_BUDGET)
        yield "class_strength", self._of_both(by_class.strength)
        yield "class_mass", self._of_both(by_class.mass, 0.33)
        by_module = Walk(self._graph, neighbours, _SIDE_WALK_BUDGET // 3)
        yield "module_mass", self._of_both(by_module.mass, 0.33)
        yield "module_focus", self._of_both(by_module.focus, 0.33)

    def _by_words(self) -> Iterator[tuple[str, Column]]:
        matcher = Matcher(self._index)
        self.queries = queries = build_queries(self._index, self._origins, self._weights, self.walk)
        for name in ("name", "owner", "place", "delta", "lines", "body", "callers"):
            query = getattr(queries, name)
            titles = matcher.titles(query)
            yield f"{name}_in_body", self._of_tests(matcher.bodies(query))
            yield f"{name}_in_title", self._of_tests(titles)
            yield f"{name}_in_class", self._of_scopes(titles)
            yield f"{name}_in_path", [*map(matcher.paths(query).__getitem__, self.modules)]
        yield "exact_name", self._of_tests(matcher.names(queries.exact_name))
        yield "exact_lines", self._of_tests(matcher.names(queries.exact_lines))
        yield "exact_body", self._of_tests(matcher.names(queries.exact_body))
        yield "keywords", self._of_tests(matcher.keywords(queries.exact_lines))
        yield "literals", self._of_tests(matcher.strings(queries.literals))

    def _by_place(self) -> Iterator[tuple[str, Column]]:
        index = self._index
        changed: dict[str, float] = defaultdict(float)
        for origin, weight in zip(self._origins, self._weights, strict=True):
            changed[origin.path] = max(weight, changed[origin.path])
        twins, nearness, importing = {}, {}, {}
        files = {
            index.files[path]: weight for path, weight in changed.items() if path in index.files
        }
        names = {
            name
            for file in files
            for name in (*index.members(index.offsets[file]), index.short_name(index.offsets[file]))
        }
        stems = [(module_stem(path).split("/"), weight) for path, weight in changed.items()][:50]
        for module in dict.fromkeys(self.modules):
            file = index.file_of[module]
            parts = [_untested(part) for part in module_stem(index.paths[file]).split("/")]
            parts = [part for part in parts if part]
            twins[module] = max(
                (w for stem, w in stems if parts[-1:] == [stem[-1].strip("_")]), default=0.0
            )
            nearness[module] = max(
                (w * len({*stem} & {*parts}) / len({*stem} | {*parts}) for stem, w in stems),
                default=0.0,
            )
            targets = (
                index.resolve(file, name) for name in names & index.facts[file].imports.keys()
            )
            importing[module] = math.log1p(
                sum(sorted(files.get(index.file_of[t], 0) for t in targets if t is not None))
            )
        for name, values in (("twin", twins), ("nearness", nearness), ("imports", importing)):
            yield name, [*map(values.__getitem__, self.modules)]

    def _describe_change(self) -> None:
        symbols = [origin.symbol for origin in self._origins if origin.symbol]
        count = max(len(symbols), 1)
        self.context |= {
            "suite": len(self._units),
            "symbols": len(symbols),
            "methods": sum("." in symbol.name for symbol in symbols) / count,
            "functions": sum(symbol.kind == FUNCTION for symbol in symbols) / count,
            "dunders": sum(is_dunder(s.name.rpartition(".")[2]) for s in symbols) / count,
            "deleted": sum(symbol.after is None for symbol in symbols) / count,
            "edited_share": sum(len(s.removed) + len(s.added) for s in symbols)
            / (1 + 2 * sum(len(s.source) for s in symbols)),
            "guarded": sum(bool(symbol.guards) for symbol in symbols) / count,
            "signature": sum("def " in symbol.removed for symbol in symbols) / count,
        }


def _untested(name: str) -> str:
    """Return `cart` for `test_cart`, `cart_tests` and the like, and nothing for `tests`."""
    return "_".join(
        w for w in name.split("_") if w not in ("", "test", "tests", "testing", "unittest")
    )
