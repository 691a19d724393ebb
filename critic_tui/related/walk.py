"""Follow links outward from changed code, the surest first."""

import heapq
from collections.abc import Mapping

from critic_tui.related.graph import Graph

_DECAY = 0.85
_FAINTEST = 0.002


class Walk:
    """Three measures of how far each unit depends on the seeds.

    `strength` is that of the best chain. `mass` is shared out among the users of a unit, so it
    is high where few others lead. `focus` is shared among all that a user mentions, so it is
    high where the seeds are much of what the user does.
    """

    def __init__(self, graph: Graph, seeds: Mapping[int, float], budget: int) -> None:
        count = len(graph.index.kinds)
        self.strength, self.mass, self.focus = [0.0] * count, [0.0] * count, [0.0] * count
        self.via: dict[int, tuple[int, str]] = {}  # the next unit toward a seed, and the verb
        self.visited: list[int] = []
        for unit, weight in seeds.items():
            self.strength[unit] = self.mass[unit] = self.focus[unit] = weight
        self._spread(graph, seeds, budget + len(seeds))

    def _spread(self, graph: Graph, seeds: Mapping[int, float], budget: int) -> None:
        strength, mass, focus, via = self.strength, self.mass, self.focus, self.via
        sizes, leaves = graph.index.sizes, graph.test_units
        queue = [(-weight, unit) for unit, weight in seeds.items()]
        heapq.heapify(queue)
        done: set[int] = set()
        while queue and len(done) < budget:
            unit = heapq.heappop(queue)[1]
            if unit in done:
                continue
            done.add(unit)
            self.visited.append(unit)
            links = graph.links(unit)
            crowd = (1 + sum(link.weight * len(link.users) for link in links)) ** 0.75
            for weight, verb, users in links:
                reach = strength[unit] * weight * _DECAY
                if reach < _FAINTEST:
                    continue
                share, pull, step = mass[unit] * weight / crowd, focus[unit] * weight, (unit, verb)
                for user in users:
                    if user in done:
                        continue
                    mass[user] += share
                    focus[user] += pull * 2 / (sizes[user] + 8) ** 0.6
                    if reach > strength[user]:
                        strength[user], via[user] = reach, step
                        if user not in leaves:
                            heapq.heappush(queue, (-reach, user))

    def chain(self, unit: int) -> list[int]:
        """Return the units from *unit* to the seed that it depends on most."""
        units = [unit]
        while units[-1] in self.via:
            units.append(self.via[units[-1]][0])
        return units
