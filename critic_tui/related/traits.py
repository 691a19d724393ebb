"""What kind of test it is, and of what kind its link to the change is.

None of this is a sign of a link, so it is worked out only for the tests that lead already.
"""

import math
from collections import Counter
from collections.abc import Sequence

from critic_tui.code.discovery import Test
from critic_tui.code.index import Index
from critic_tui.code.rows import WORD
from critic_tui.code.words import words
from critic_tui.related.graph import HAS, HOLDS, MAY_USE, NAMES, NEEDS
from critic_tui.related.neighbourhood import Columns
from critic_tui.related.signals import Signals


class Traits:
    def __init__(
        self, index: Index, tests: list[Test], signals: Signals, starts: list[int | None]
    ) -> None:
        """*starts* holds the unit at which each test's chain begins, if it has one."""
        self._index, self._tests, self._starts, self._walk = index, tests, starts, signals.walk
        self._crowds = Counter(map(self._walk.via.get, filter(None, starts)))
        queries = signals.queries
        self._name = {*queries.name}
        self._subject = {*queries.name, *queries.owner}
        self._edit = {*queries.lines, *queries.delta}
        self._around = self._subject.union(self._edit, queries.body, queries.prose, queries.callers)

    def __call__(self, chosen: Sequence[int]) -> Columns:
        pairs = ((self._tests[number], self._starts[number]) for number in chosen)
        rows = [self._of_chain(t, at) | self._of_title(t) | self._of_body(t) for t, at in pairs]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def _of_chain(self, test: Test, start: int | None) -> dict[str, float]:
        via = self._walk.via
        chain = [] if start is None else self._walk.chain(start)
        verbs = [via[unit][1] for unit in chain[:-1]]
        helpers = sum(map(self._index.in_test, chain[1:]))
        return {
            "unlinked": not chain,
            "direct": len(verbs) == 1,
            "by_scope": start not in (None, test.unit),
            "helper_steps": min(helpers, 4) / 2,
            "code_steps": math.log1p(len(verbs) - helpers) / 2,
            "guesses": min(verbs.count(MAY_USE), 3) / 3,
            # The tests that take the same first step: one of many is likely to be ordinary.
            "crowd": math.log1p(self._crowds[via.get(chain[0])]) / 6 if chain else 0,
            **{verb: verb in verbs for verb in (HAS, HOLDS, NAMES, NEEDS)},
        }

    def _of_title(self, test: Test) -> dict[str, float]:
        """How much of its name is about the change: `test_sort` beats `test_sort_cache_key`."""
        title = {*words(self._index.short_name(test.unit))}
        length = len(title) or 1
        return {
            "title_length": math.log1p(len(title)) / 2,
            "title_is_subject": len(title & self._subject) / length,
            "title_is_edit": len(title & self._edit) / length,
            "title_is_around": len(title & self._around) / length,
            "title_has_name": len(title & self._name) / (len(self._name) or 1),
        }

    def _of_body(self, test: Test) -> dict[str, float]:
        index, unit = self._index, test.unit
        facts, position = index.place(unit)
        rows = index.rows(index.file_of[unit])
        return {
            "size": min(1.0, math.log1p(index.sizes[unit]) / 6),
            "length": math.log1p(facts.ends[position] - facts.starts[position]) / 5,
            "lateness": math.log1p(max(0, unit - test.scope)) / 5,
            "has_cases": any("param" in name for name in index.decorators(unit)),
            "raises": unit in rows.get(f"{WORD}rais").get("", ()),
            "warns": unit in rows.get(f"{WORD}warn").get("", ()),
        }
