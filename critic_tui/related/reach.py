"""Yes-or-no reachability, over the links that rest on something written in the code."""

from collections import defaultdict
from collections.abc import Iterable

from critic_tui.related.graph import HOLDS, Graph
from critic_tui.related.origins import Origin

_WEAKEST_LINK = 0.05
_MAX_SEARCH = 3000


class Reach:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tested = graph.test_units | graph.test_scopes
        self._untested: set[int] = set()

    def is_tested(self, origin: Origin) -> bool:
        """Whether any test leads to *origin*. A search that grows too wide counts as a yes."""
        seen, queue = {*origin.seeds}, [*origin.seeds]
        for unit in queue:
            if unit in self._tested or len(seen) > _MAX_SEARCH:
                return True
            if unit not in self._untested:
                fresh = [user for user in self._users(unit) if user not in seen]
                if not self._tested.isdisjoint(fresh):
                    return True
                seen.update(fresh)
                queue += fresh
        self._untested |= seen
        return False

    def origins_by_unit(self, origins: list[Origin], visited: list[int]) -> dict[int, int]:
        """Return a bit for each origin that a unit leads to by way of *visited* units."""
        bits: dict[int, int] = defaultdict(int)
        for number, origin in enumerate(origins):
            for seed in origin.seeds:
                bits[seed] |= 1 << number
        stale = {*bits}
        while stale := stale.intersection(visited):
            for unit in visited:
                if unit in stale:
                    stale.remove(unit)
                    for user in self._users(unit):
                        if bits[unit] & ~bits[user]:
                            bits[user] |= bits[unit]
                            stale.add(user)
        return bits

    def _users(self, unit: int) -> Iterable[int]:
        links = self._graph.links(unit)
        return (
            u
            for link in links
            if link.verb != HOLDS and link.weight >= _WEAKEST_LINK
            for u in link.users
        )
