"""Gather the evidence on every test, rank them, and put the result into words."""

import math
from functools import cached_property
from operator import itemgetter

from critic_tui.change.change import Change
from critic_tui.code.discovery import Test
from critic_tui.related.changed import ChangedFile
from critic_tui.related.explain import Explainer
from critic_tui.related.graph import Graph
from critic_tui.related.history import changed_together
from critic_tui.related.model import shipped_model
from critic_tui.related.origins import UNUSED, Origin
from critic_tui.related.project import Project
from critic_tui.related.ranking import NO_ORIGIN, Evidence, rank
from critic_tui.related.recorded import Recorded, read_recorded
from critic_tui.related.signals import FILE, Signals
from critic_tui.related.traits import Traits
from critic_tui.related.witnesses import Witnesses
from critic_tui.results import RelatedTest

# Log-odds for what a coverage database says. They are set by hand: the corpus has no such data.
_RAN_THE_LINES, _RAN_THE_FUNCTION, _RAN_NEITHER = 5.0, 2.0, -2.0
_EDITED_RISK, _WITNESS_RISK = 0.5, 0.02
_WITNESS_PLACE, _MOST_PROMOTED = 24, 6  # so that they are among the usual 30
_DETAILED = 200  # tests whose reasons are worth some work
_OFTEN = 0.3
_WORTH_A_PLACE = 0.5  # the weight of a changed symbol that should have a test near the top


class Assessment:
    def __init__(
        self,
        change: Change,
        files: list[ChangedFile],
        project: Project,
        graph: Graph,
        origins: list[Origin],
    ) -> None:
        self._change, self._project, self._origins = change, project, origins
        self._files = files
        self.witnesses: dict[str, list[str]] = {}  # by test id: the changed files that it loads
        self.signals = Signals(graph, project.tests, origins)
        self.explainer = Explainer(project.index, self.signals, origins)
        self.recorded: Recorded = read_recorded(change.repository.root, files, project.tests)

    @cached_property
    def evidence(self) -> Evidence:
        tests, index, signals = self._project.tests, self._project.index, self.signals
        past = {
            index.offsets[index.files[path]]: math.sqrt(share)
            for path, share in self._together.items()
            if path in index.files
        }
        odds = dict.fromkeys(self.recorded.elsewhere, _RAN_NEITHER)
        for ids in self.recorded.in_symbols.values():
            odds |= dict.fromkeys(ids, _RAN_THE_FUNCTION)
        odds |= dict.fromkeys(self.recorded.on_lines, _RAN_THE_LINES)
        starts = [*map(self.explainer.start, tests)]
        return Evidence(
            signals.all,
            Traits(index, tests, signals, starts),
            signals.context,
            signals.units,
            self._nearest_origins(starts),
            [past.get(module, 0.0) for module in signals.units[FILE]],
            [odds.get(test.id, 0.0) for test in tests] if odds else [0.0] * len(tests),
            [bool(test.skipped) for test in tests],
            has_words=any(origin.weight > UNUSED for origin in self._origins),
        )

    def related_tests(self) -> list[RelatedTest]:
        tests, edited = self._project.tests, self._project.edited
        risks = dict(rank(self.evidence, shipped_model()))
        for number, test in enumerate(tests) if edited else ():
            if test.id in edited:
                risks[number] = max(risks.get(number, 0.0), _EDITED_RISK)
        risks = self._with_witnesses(dict(sorted(risks.items(), key=itemgetter(1), reverse=True)))
        return [
            self._project.describe(tests[number], risk, self._why(tests[number], place))
            for place, (number, risk) in enumerate(risks.items())
        ]

    def _with_witnesses(self, risks: dict[int, float]) -> dict[int, float]:
        """Add them to the ordered *risks*, each with the risk of the place that it takes."""
        ranked, tests = [*risks], self._project.tests
        found = Witnesses(self._change, self._files, self._project, ranked).paths
        self.witnesses = {tests[number].id: paths for number, paths in found.items()}
        top = {number: risks[number] for number in ranked[:_WITNESS_PLACE]}
        others = [number for number in found if number not in top]
        lowest = min([_WITNESS_RISK, *risks.values()])
        level = min(top.values()) if len(risks) > len(top) else lowest
        ordered = top | dict.fromkeys(others[:_MOST_PROMOTED], level)
        for number in (*ranked, *others):
            ordered.setdefault(number, risks.get(number, lowest))
        return ordered

    @cached_property
    def _together(self) -> dict[str, float]:
        return changed_together(self._change)

    def _nearest_origins(self, starts: list[int | None]) -> list[int]:
        numbers = {
            seed: number
            for number, origin in enumerate(self._origins)
            if origin.weight >= _WORTH_A_PLACE
            for seed in origin.seeds
        }
        seed = self.signals.walk.seed
        return [
            NO_ORIGIN if unit is None else numbers.get(seed(unit), NO_ORIGIN) for unit in starts
        ]

    def _why(self, test: Test, place: int) -> list[str]:
        if test.id in self._project.edited:
            return ["the change adds or edits it"]
        reasons = self.explainer.reasons(test, in_detail=place < _DETAILED)
        if test.id in self.witnesses and self.explainer.start(test) is None:
            reasons = [f"may load {self.witnesses[test.id][0]}, where an error would stop it"]
        if test.id in self.recorded.on_lines:
            reasons.append("ran the changed lines when coverage was recorded")
        elif any(test.id in ids for ids in self.recorded.in_symbols.values()):
            reasons.append("ran a changed function when coverage was recorded")
        if place < _DETAILED and self._together.get(test.id.partition("::")[0], 0) > _OFTEN:
            reasons.append("its file is often committed with a changed file")
        return reasons
