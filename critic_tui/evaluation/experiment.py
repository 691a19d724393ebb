"""What `critic eval` was asked to do, checked before any work starts."""

import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from critic_tui.errors import UsageError, missing_extra
from critic_tui.evaluation.methods import ALWAYS_PASS, BY_NAME, Method
from critic_tui.evaluation.thresholds import USUAL_SIMILARITY, Cutoff
from critic_tui.model.batches import require_batches
from critic_tui.model.endpoint import critics_endpoint
from critic_tui.settings import Settings

_FOR_MODELS = "batch", "export_requests", "import_results", "plots", "estimate"


@dataclass(frozen=True)
class Experiment:
    """Its fields are named as the command's flags are."""

    settings: Settings
    instances: Path
    candidates: Path
    clones: Path | None
    method_name: str
    gold_only: bool
    sample: int | None
    balanced: bool
    seed: int
    confidence_rule: Literal["on", "off", "characters", "lines"] | None
    long_test: int | None
    threshold: int | None
    sweep: bool
    estimate: bool
    batch: bool
    export_requests: Path | None
    import_results: tuple[Path, ...]
    predictions: Path | None
    plots: Path | None

    def __post_init__(self) -> None:
        self._check_flags()
        self._check_outputs()
        needed = ["sklearn", "scipy"] * self.measures + ["matplotlib"] * bool(self.plots)
        if not all(map(find_spec, needed)):
            raise missing_extra("eval")
        if self.batch and self.measures:
            require_batches(critics_endpoint(self.settings))

    @property
    def method(self) -> Method:
        return BY_NAME[self.method_name]

    @property
    def measures(self) -> bool:
        return not (self.estimate or self.export_requests)

    @property
    def clones_to_read(self) -> Path | None:
        """`always-pass` is in every other method's tables, so alone it can stay quick."""
        return None if self.method is ALWAYS_PASS and not self.gold_only else self.clones

    @cached_property
    def cutoff(self) -> Cutoff:
        method, settings, rule = self.method, self.settings, self.confidence_rule
        if rule == "characters" or rule == "lines":
            settings = replace(settings, long_test_unit=rule)
        if self.long_test is not None:
            settings = replace(settings, long_test=self.long_test)
        usual = USUAL_SIMILARITY if method.is_graded else settings.low_confidence
        threshold = usual if self.threshold is None else self.threshold
        is_on = method.is_graded or (method.has_confidence_rule and rule != "off")
        return Cutoff(method, settings, threshold if is_on and threshold >= 0 else None)

    def _check_flags(self) -> None:
        method, name = self.method, f"--method {self.method_name}"
        if self.clones is None and (method.needs_clones or self.gold_only):
            needs = name if method.needs_clones else "--gold-only"
            raise UsageError(f"{needs} reads the projects' code. Name their folder with --clones.")
        if math.isnan(self.settings.budget):
            raise UsageError("--budget is not a number. Give an amount in dollars.")
        if not method.asks:
            self._refuse(_FOR_MODELS, f"{name} asks no model")
        if not method.has_confidence_rule and self.confidence_rule != "off":
            self._refuse(("confidence_rule", "long_test"), f"{name} has no confidence rule")
        if not (method.has_confidence_rule or method.is_graded):
            self._refuse(("threshold", "sweep"), f"{name} has no threshold")
        if method.has_confidence_rule and self.confidence_rule == "off":
            self._refuse(("threshold", "sweep", "long_test"), "the confidence rule is off")
        if self.sweep:
            self._refuse(("threshold",), "--sweep chooses the threshold")
        if not self.measures:
            self._refuse(("predictions", "plots"), "nothing is judged in an estimate or an export")

    def _refuse(self, fields: tuple[str, ...], reason: str) -> None:
        for field in fields:
            value = getattr(self, field)
            if value is not None and value is not False and value != ():
                raise UsageError(f"{reason}. Leave out --{field.replace('_', '-')}.")

    def _check_outputs(self) -> None:
        inputs = {
            path.resolve() for path in (self.instances, self.candidates, *self.import_results)
        }
        for path in filter(None, (self.export_requests, self.predictions)):
            if path.resolve() in inputs:
                raise UsageError(f"{path} is an input, and would be lost. Name another file.")
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise UsageError(f"cannot write {path}. Check that its folder exists.")
        if self.plots:
            try:
                self.plots.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UsageError(
                    f"cannot make {self.plots}: {error.strerror}. Check the path."
                ) from error
