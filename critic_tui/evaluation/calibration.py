"""Whether a critic is right as often as it says that it is."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from critic_tui.evaluation.records import Entry, Record, says_pass
from critic_tui.model.messages import Json

_TOPS = 50, 65, 80, 90, 95, 100  # of the bands; 65 and 90 are where the engine acts


@dataclass(frozen=True, slots=True)
class Claim:
    """A model's own answer, before the confidence rule."""

    confidence: int
    passed: bool
    is_right: bool
    source: str


def claims_of(records: Iterable[Record]) -> list[Claim]:
    return [
        Claim(e.outcome.confidence, e.passed, says_pass(e.outcome) == e.passed, e.source)
        for record in records
        for e in _answered(record)
        if e.outcome.source == "predicted"
        and e.outcome.confidence is not None
        and e.passed is not None
    ]


def measure_calibration(claims: list[Claim]) -> Json | None:
    if not claims:
        return None
    from sklearn.metrics import brier_score_loss, roc_auc_score  # slow to import

    banded = defaultdict(list)
    for claim in claims:
        banded[bisect_left(_TOPS, claim.confidence)].append(claim)
    bands = [
        {
            "from": _TOPS[at - 1] + 1 if at else 0,
            "to": _TOPS[at],
            "count": len(band),
            "confidence": fmean(claim.confidence for claim in band) / 100,
            "accuracy": fmean(claim.is_right for claim in band),
            "always_pass_accuracy": fmean(claim.passed for claim in band),
        }
        for at, band in sorted(banded.items())
    ]
    gaps = (band["count"] * abs(band["accuracy"] - band["confidence"]) for band in bands)
    are_right, chances = [c.is_right for c in claims], [c.confidence / 100 for c in claims]
    return {
        "count": len(claims),
        "expected_error": sum(gaps) / len(claims),
        "brier": float(brier_score_loss(are_right, chances, pos_label=True)),
        "auc": float(roc_auc_score(are_right, chances)) if len(set(are_right)) > 1 else None,
        "always_pass_brier": fmean(not claim.passed for claim in claims),
        "bands": bands,
    }


def _answered(record: Record) -> list[Entry]:
    if record.whole:
        return [Entry("", record.candidate.resolved, outcome=record.whole)]
    return record.entries
