"""Follow links outward from changed code, the surest first."""

import heapq
import math
from collections.abc import Mapping

from critic_tui.related.graph import Graph

_DECAY = 0.85
_FAINTEST = 0.002
_MAX_WORK = 50_000  # links followed; beyond this the change reaches nearly everything anyway


class Walk:
    """Four measures, by unit, of how far it depends on the seeds.

    `strength` is that of the best chain, and `ways` adds up all chains. `mass` is shared out
    among the users of a unit, so it is high where few others lead. `focus` is shared among all
    that a user mentions, so it is high where the seeds are much of what the user does.
    """

    def __init__(self, graph: Graph, seeds: Mapping[int, float], budget: int) -> None:
        blank = [0.0] * len(graph.index.kinds)
        for unit, weight in seeds.items():
            blank[unit] = weight
        self.strength, self.ways, self.mass, self.focus = blank, [*blank], [*blank], [*blank]
        self.via: dict[int, tuple[int, str]] = {}  # the next unit toward a seed, and the verb
        self._seeds = seeds
        self._seed_of = {unit: unit for unit in seeds}  # for the visited units
        self.visited: list[int] = []  # the units whose users were looked up, in order
        self._spread(graph, budget + len(seeds))
        self.reached = [*seeds, *self.via]

    def chain(self, unit: int) -> list[int]:
        """Return the units from *unit* to the seed that it depends on most."""
        units = [unit]
        while units[-1] in self.via:
            units.append(self.via[units[-1]][0])
        return units

    def seed(self, unit: int) -> int:
        """Return the end of the chain from a unit that is reached."""
        return self._seed_of[self.via[unit][0] if unit in self.via else unit]

    def _spread(self, graph: Graph, budget: int) -> None:
        strength, ways, mass, focus = self.strength, self.ways, self.mass, self.focus
        via, leaves, attention = self.via, graph.test_units, graph.attention
        queue = [(-strength[unit], unit) for unit in self._seed_of]
        heapq.heapify(queue)
        done: set[int] = set()
        work = 0
        while queue and len(done) < budget and (work < _MAX_WORK or len(done) < len(self._seeds)):
            unit = heapq.heappop(queue)[1]
            if unit in done:
                continue
            done.add(unit)
            self.visited.append(unit)
            if unit in via:
                self._seed_of[unit] = self._seed_of[via[unit][0]]
            links = graph.links(unit)
            crowd = (1 + sum([weight * len(users) for weight, _, users in links])) ** 0.75
            chance = 1 - math.exp(-2 * ways[unit])
            for weight, verb, users in links:
                if (reach := strength[unit] * weight * _DECAY) < _FAINTEST:
                    continue
                way, share, pull = (
                    chance * weight,
                    mass[unit] * weight / crowd,
                    focus[unit] * weight,
                )
                step, work = (unit, verb), work + len(users)
                for user in users:
                    if user not in done:
                        ways[user] += way
                        mass[user] += share
                        focus[user] += pull * attention[user]
                        if reach > strength[user]:
                            strength[user], via[user] = reach, step
                            if user not in leaves:
                                heapq.heappush(queue, (-reach, user))
