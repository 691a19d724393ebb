"""The theme's colours as Rich styles, and the word for each state. Colour never stands alone."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from rich.style import Style
from rich.text import Text
from textual.app import App
from textual.color import Color

from critic_tui.results import Outcome
from critic_tui.text import one_line, printable

DIM, BOLD = Style(dim=True), Style(bold=True)
_STATUSES = {
    "pass": ("✓ pass", "good"),
    "fail": ("✗ fail", "bad"),
    "unavailable": ("? unavailable", "warning"),
    "already_failing": ("≈ old failure", "warning"),
    "skipped": ("– skipped", "dim"),  # noqa: RUF001
    "unjudged": ("· unjudged", "dim"),
}
_VERDICTS = {"pass": "good", "fix": "bad", "escalate": "bad", "unavailable": "warning"}


@dataclass(frozen=True)
class Palette:
    good: Style
    bad: Style
    warning: Style
    accent: Style
    dim: Style = DIM

    def status(self, outcome: Outcome) -> Text:
        if outcome.pending and outcome.status == "unavailable":
            return Text("… waiting", self.accent)
        if outcome.dismissed is not None:
            return Text("· dismissed", DIM)
        words, tone = _STATUSES[outcome.status]
        return Text(words, getattr(self, tone) + Style(bold=outcome.status == "fail"))

    def source(self, outcome: Outcome) -> Text:
        if outcome.pending and outcome.source:
            return Text("checking…", self.accent)
        if outcome.source == "predicted":
            return Text("predicted" + "?" * outcome.unconfirmed, Style(italic=True))
        return Text(
            outcome.source or "", BOLD + (self.accent if outcome.source == "proved" else None)
        )

    def confidence(self, outcome: Outcome) -> Text:
        if outcome.confidence is None:
            return Text()
        tone = getattr(self, _STATUSES[outcome.status][1])
        return bar(outcome.confidence / 100, 6, tone).append(f" {outcome.confidence:>3}")

    def verdict(self, verdict: str) -> Style:
        style: Style = getattr(self, _VERDICTS.get(verdict, "accent"))
        return style + BOLD


def palette_of(app: App[Any]) -> Palette:
    names = "text-success", "text-error", "text-warning", "text-primary"
    return _palette(tuple(app.theme_variables[name] for name in names))


@cache
def _palette(colours: tuple[str, ...]) -> Palette:
    good, bad, warning, accent = (Style(color=Color.parse(c).rich_color) for c in colours)
    return Palette(good, bad, warning, accent)


def bar(share: float, width: int, style: Style) -> Text:
    filled = round(share * width)
    return Text.assemble(("━" * filled, style), ("┄" * (width - filled), DIM))


def label(text: str, style: Style | str = "") -> Text:
    """One line of someone else's text, with nothing in it that a terminal or Rich would obey."""
    return Text(one_line(text), style)


def prose(text: str, style: Style | str = "") -> Text:
    return Text(printable(text).expandtabs(4).rstrip(), style)
