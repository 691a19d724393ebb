"""The lines at the top: what is judged, the verdict and what it rests on, progress and cost."""

from rich.console import Group, RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from critic_tui.gate import Decision
from critic_tui.output.wording import dollars, gaps, sentence
from critic_tui.report import Report, Usage
from critic_tui.tui.palette import BOLD, DIM, Palette, bar, label

_BAR_WIDTH = 10


def banner(chip: Text, title: str, meter: Text, lines: list[Text]) -> RenderableType:
    top = Table.grid(expand=True, padding=(0, 1))
    top.add_column(no_wrap=True)
    top.add_column(no_wrap=True, ratio=1, overflow="ellipsis")
    top.add_column(no_wrap=True)
    top.add_row(chip, label(title, BOLD), meter)
    return Group(top, *lines)


def chip(verdict: str, palette: Palette) -> Text:
    return Text(f" {verdict.upper()} ", palette.verdict(verdict) + Style(reverse=True))


def meter(done: int, total: int, seconds: float | None, cost: str, palette: Palette) -> Text:
    progress = (
        [bar(done / total, _BAR_WIDTH, palette.accent).append(f" {done}/{total}")] if total else []
    )
    time = [Text(f"{seconds:.1f}s", DIM)] if seconds is not None else []
    return Text("  ").join([*progress, *time, *[Text(cost)] * bool(cost)])


def cost_of(usage: Usage, is_busy: bool) -> str:
    if is_busy and usage.estimate_usd and usage.cost_usd is not None:
        return f"${usage.cost_usd:.2f} of ~${max(usage.estimate_usd, usage.cost_usd):.2f}"
    return dollars(usage.cost_usd) if usage.requests else ""


def shown_verdict(decision: Decision, is_busy: bool) -> str:
    """While answers are due, only a verdict that none of them can improve is shown."""
    return (
        "working" if is_busy and decision.verdict not in ("fix", "escalate") else decision.verdict
    )


def remarks(report: Report, decision: Decision, is_busy: bool, palette: Palette) -> list[Text]:
    lines = [label(sentence(decision.basis), palette.bad if report.failure else "")]
    missing = [] if is_busy else [*gaps(report)]
    return lines + [label(text, palette.warning) for text in [*missing, *report.notes][:1]]
