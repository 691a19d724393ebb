"""The figures as tables, each with `always-pass` beside the method."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from critic_tui.model.messages import Json
from critic_tui.output.wording import dollars
from critic_tui.text import counted, one_line

_BASELINE = "always-pass"
_MEASURES = {
    "accuracy": "Accuracy",
    "precision_pass": "Precision, pass",
    "recall_pass": "Recall, pass",
    "f1_pass": "F1, pass",
    "precision_fail": "Precision, fail",
    "recall_fail": "Recall, fail",
    "f1_fail": "F1, fail",
    "specificity": "Specificity",
    "mcc": "MCC",
    "unanswered": "No answer",
}
_LEVELS = {
    "tests": "Per test",
    "builds": "Per build",
    "gold_tests": "Per test, gold tests only",
    "gold_builds": "Per build, gold tests only",
}
_ORDER = {"spearman": "Spearman, mean", "exact": "Exactly right"}
_COEFFICIENTS = "mcc", "spearman"
_MOST_LISTED = 5


def render(data: Json) -> Iterator[RenderableType]:
    def sides(key: str) -> dict[str, Json]:
        return {data["method"]: data[key], _BASELINE: data["always_pass"][key]}

    yield from (Text(one_line(line)) for line in _opening(data))
    for level, title in _LEVELS.items():
        is_repeated = data["gold_only"] and not level.startswith("gold")
        if (own := data[level]) and own["count"] and not is_repeated:
            failed = sum(own["confusion"]["failed"].values())
            heading = f"{title}: {own['count']:,}, of which {failed:,} failed"
            yield _compared(heading, _MEASURES, sides(level))
    if (order := data["order"])["tasks"]:
        heading = (
            f"Order of rival patches: {counted(order['tasks'], 'task')}, "
            f"leaving out {order['tied_tasks']:,} whose rivals tie"
        )
        yield _compared(heading, _ORDER, sides("order"))
    if data["calibration"]:
        yield _calibration(data["method"], data["calibration"])
    if data["sweep"]:
        yield _sweep(data["sweep"], data["threshold"])
    yield Text()
    yield from (Text(one_line(line)) for line in _closing(data))


def _opening(data: Json) -> Iterator[str]:
    counts = data["counts"]
    yield (
        f"{data['method']}{f' with {model}' if (model := data['model']) else ''}: "
        f"{counted(counts['candidates'], 'candidate')} for {counted(counts['tasks'], 'task')}, "
        f"{counted(counts['labelled_tests'], 'labelled test')}."
    )
    if rule := data["confidence_rule"]:
        yield (
            f"A pass at confidence {data['threshold']} or less, on a test longer than "
            f"{rule['long_test']} {rule['unit']}, counts as a failure."
        )
    elif data["threshold"] is not None:
        yield f"A patch passes at a similarity of {data['threshold']}% or more."
    if data["judges"] == "builds" and data["method"] != _BASELINE:
        yield "This method judges the build, and each test takes the build's verdict."
    yield "Shares are in percent, with 95% intervals from resampling tasks."


def _closing(data: Json) -> Iterator[str]:
    counts, usage, skipped = data["counts"], data["usage"], data["skipped"]
    lost = counts["not_found"]
    yield f"Tests not found: {'not looked for' if lost is None else f'{lost:,}'}."
    yield f"Tests with no real verdict, which count toward builds only: {counts['no_verdict']:,}."
    yield f"Unavailable answers, which count as wrong: {counts['unavailable']:,}."
    yield from _some(f"{n:,}: {cause}" for cause, n in counts["unavailable_causes"].items())
    yield f"Candidates skipped: {len(skipped):,}."
    yield from _some(f"{each['candidate']}: {each['reason']}" for each in skipped)
    for name, meaning in (
        ("proved", "Tests proved to fail"),
        ("marked_skip", "Tests marked to be skipped or to fail, which count as a pass"),
        ("unconfirmed", "First answers whose second look did not happen"),
    ):
        if counts[name]:
            yield f"{meaning}: {counts[name]:,}."
    if imported := data["imported"]:
        yield (
            f"Imported: {counted(imported['answers'], 'answer')}, {dollars(imported['cost_usd'])} "
            f"at the batch price; {imported['invalid']:,} invalid, "
            f"{imported['unmatched']:,} for no request of this run."
        )
    stored = f", {counted(usage['stored_answers'], 'stored answer')}" * bool(data["model"])
    yield (
        f"{counted(usage['requests'], 'request')}{stored}, {dollars(usage['cost_usd'])}, "
        f"{data['seconds']:,.1f} s."
    )


def _some(lines: Iterable[str]) -> Iterator[str]:
    listed = [*lines]
    yield from (f"- {line}" for line in listed[:_MOST_LISTED])
    if len(listed) > _MOST_LISTED:
        yield f"- and {len(listed) - _MOST_LISTED:,} more, in --format json"


def _table(title: str, headers: list[str], rows: Iterable[list[str]]) -> Group:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for at, header in enumerate(headers):
        table.add_column(Text(header), justify="right" if at else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return Group(Text(f"\n{title}", "bold"), table)


def _number(name: str, value: float) -> str:
    if name == "unanswered":
        return f"{value:,}"
    return f"{value:.2f}" if name in _COEFFICIENTS else f"{100 * value:.1f}"


def _compared(title: str, names: dict[str, str], sides: dict[str, Json]) -> Group:
    def cells(side: Json, name: str) -> tuple[str, str]:
        low_and_high = (side["intervals"] or {}).get(name, ())
        return _number(name, side[name]), " to ".join(_number(name, b) for b in low_and_high)

    headers = ["", *(header for method in sides for header in (method, ""))]
    rows = (
        [label, *(cell for side in sides.values() for cell in cells(side, name))]
        for name, label in names.items()
    )
    return _table(title, headers, rows)


def _calibration(method: str, calibration: Json) -> Group:
    shares = "confidence", "accuracy", "always_pass_accuracy"
    rows = [
        [f"{band['from']} to {band['to']}", f"{band['count']:,}"]
        + [_number(name, band[name]) for name in shares]
        for band in calibration["bands"]
    ]
    scores = (f"{calibration[name]:.3f}" for name in ("brier", "always_pass_brier"))
    rows.append(["Brier score", "", "", *scores])
    if calibration["auc"] is not None:
        rows.append(["AUC, right from wrong", "", "", f"{calibration['auc']:.3f}", "0.500"])
    heading = f"Calibration: confidence is off by {100 * calibration['expected_error']:.1f} points"
    return _table(heading, ["Confidence", "Answers", "Claimed", method, _BASELINE], rows)


def _sweep(sweep: Json, chosen: int) -> Group:
    def cells(title: str, figures: Json) -> list[str]:
        pairs = ((level, name) for level in ("tests", "builds") for name in ("f1_fail", "mcc"))
        return [title, *(_number(name, figures[level][name]) for level, name in pairs)]

    rows = [
        cells(f"{row['threshold']}{', chosen' * (row['threshold'] == chosen)}", row)
        for row in sweep["thresholds"]
    ]
    heading = (
        f"Sweep on {counted(sweep['tasks'], 'other task')}, "
        f"with {counted(sweep['unavailable'], 'unavailable answer')}"
    )
    headers = ["Threshold", "Test F1, fail", "Test MCC", "Build F1, fail", "Build MCC"]
    return _table(heading, headers, [*rows, cells(_BASELINE, sweep["always_pass"])])
