"""Each method, as a choice among the product's own parts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from critic_tui.evaluation import baselines, dossiers, views
from critic_tui.evaluation.records import Record


@dataclass(frozen=True)
class Method:
    proves: bool = False
    asks: bool = False
    shows: type[dossiers.PaperDossiers] | None = None  # None for the product's own evidence
    view: views.View = views.function_patch
    is_whole: bool = False  # it has one answer for the build, and none for a single test
    guesses: Callable[[list[Record], int], list[Record]] | None = None  # given the seed
    is_graded: bool = False  # it gives a score, which a threshold turns into a verdict

    @property
    def needs_clones(self) -> bool:
        return self.guesses is None

    @property
    def has_confidence_rule(self) -> bool:
        return self.asks and not self.is_whole


def _compared(records: list[Record], _: int) -> list[Record]:
    return [
        replace(r, score=baselines.similarity(r.candidate.patch, r.candidate.task.patch))
        for r in records
    ]


def _of_the_build(shows: type[dossiers.PaperDossiers]) -> Method:
    return Method(asks=True, shows=shows, is_whole=True)


_ISOLATED = Method(asks=True, shows=dossiers.Isolated)
ALWAYS_PASS = Method(is_whole=True, guesses=lambda records, _: baselines.always_pass(records))
BY_NAME = {
    "critic": Method(proves=True, asks=True),
    "isolated-patch": replace(_ISOLATED, view=views.plain_patch),
    "isolated-function": _ISOLATED,
    "isolated-source": replace(_ISOLATED, view=views.new_source),
    "holistic": _of_the_build(dossiers.Holistic),
    "holistic-source": replace(_of_the_build(dossiers.Holistic), view=views.new_source),
    "change-aware": _of_the_build(dossiers.ChangeAware),
    "reference-free": _of_the_build(dossiers.ReferenceFree),
    "reference-free-hints": _of_the_build(dossiers.WithHints),
    "static": Method(proves=True),
    "similarity": Method(is_whole=True, guesses=_compared, is_graded=True),
    "random": Method(guesses=baselines.weighted_random),
    "always-pass": ALWAYS_PASS,
}
