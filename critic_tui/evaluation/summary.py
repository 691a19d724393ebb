"""Every figure of a run, as the data that both the JSON and the tables show."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from critic_tui.evaluation.baselines import always_pass
from critic_tui.evaluation.calibration import claims_of, measure_calibration
from critic_tui.evaluation.measures import calls_on_builds, calls_on_tests, figures_of, measure
from critic_tui.evaluation.records import Record, says_pass
from critic_tui.evaluation.rivals import measure_order
from critic_tui.evaluation.thresholds import TRIED, Cutoff
from critic_tui.model.messages import Json

_WORDS = {True: "pass", False: "fail", None: None}


def sweep(records: list[Record], cutoff: Cutoff) -> tuple[Cutoff, Json]:
    """Return the threshold with the best MCC on *records*: per test, if the method judges tests."""

    def figures(judged: list[Record]) -> Json:
        calls = {"tests": calls_on_tests(judged), "builds": calls_on_builds(judged)}
        return {level: figures_of(made) for level, made in calls.items()}

    tried = [
        {"threshold": threshold, **figures(replace(cutoff, threshold=threshold).applied(records))}
        for threshold in TRIED
    ]
    level = "builds" if cutoff.method.is_whole or not calls_on_tests(records) else "tests"
    usual = cutoff.threshold or 0
    best = max(tried, key=lambda row: (row[level]["mcc"], -abs(row["threshold"] - usual)))
    return replace(cutoff, threshold=best["threshold"]), {
        "tasks": len({record.candidate.task.id for record in records}),
        "candidates": len(records),
        "unavailable": _counts(records, cutoff.method.is_whole, True)["unavailable"],
        "chosen_by": level,
        "thresholds": tried,
        "always_pass": figures(always_pass(records)),
    }


def summarise(records: list[Record], cutoff: Cutoff, were_located: bool, seed: int) -> Json:
    judged = cutoff.applied(records)
    return {
        "counts": _counts(records, cutoff.method.is_whole, were_located),
        **_tables(judged, seed),
        "calibration": measure_calibration(claims_of(records)),
        "always_pass": _tables(always_pass(records), seed),
    }


def predictions(records: list[Record]) -> Iterator[Json]:
    for record in records:
        candidate = record.candidate
        tests = [
            {
                "label": entry.label,
                "id": entry.node_id,
                "gold": entry.is_gold,
                "truth": _WORDS[entry.passed],
                "predicted": _WORDS[says_pass(entry.outcome)],
                "status": entry.outcome.status,
                "source": entry.outcome.source,
                "confidence": entry.outcome.confidence,
                "explanation": entry.outcome.explanation,
            }
            for entry in record.entries
        ]
        yield {
            "instance_id": candidate.task.id,
            "agent": candidate.agent,
            "resolved": candidate.resolved,
            "build": _WORDS[record.build],
            "score": record.score,
            "tests": tests,
        }


def _tables(records: list[Record], seed: int) -> Json:
    gold = [record for record in map(Record.gold_only, records) if record.entries]
    return {
        "tests": measure(calls_on_tests(records), seed),
        "builds": measure(calls_on_builds(records), seed),
        "gold_tests": measure(calls_on_tests(gold), seed) if gold else None,
        "gold_builds": measure(calls_on_builds(gold), seed) if gold else None,
        "order": measure_order(records, seed),
    }


def _counts(records: list[Record], is_whole: bool, were_located: bool) -> Json:
    entries = [entry for record in records for entry in record.entries]
    labelled = [entry for entry in entries if entry.passed is not None]
    wholes = [record.whole for record in records if record.whole]
    outcomes = wholes if is_whole else [entry.outcome for entry in entries]
    causes = Counter(o.explanation for o in outcomes if o.status == "unavailable")
    return {
        "tasks": len({record.candidate.task.id for record in records}),
        "candidates": len(records),
        "labelled_tests": len(labelled),
        "no_verdict": len(entries) - len(labelled),
        "not_found": sum(not entry.node_id for entry in labelled) if were_located else None,
        "unavailable": causes.total(),
        "unavailable_causes": dict(causes.most_common()),
        "proved": sum(o.source == "proved" and o.status == "fail" for o in outcomes),
        "marked_skip": sum(outcome.status == "skipped" for outcome in outcomes),
        "unconfirmed": sum(outcome.unconfirmed for outcome in outcomes),
    }
