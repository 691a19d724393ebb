"""One line on a terminal's stderr, while a headless run waits for answers."""

import os
import sys
from typing import Self

from critic_tui import events
from critic_tui.output.wording import dollars, progress_of, search_of
from critic_tui.report import Report

_CLEAR_LINE = "\r\x1b[K"


class Progress:
    def __init__(self) -> None:
        # pre-commit keeps output until the end, so a redrawn line would only litter it.
        self._is_seen = sys.stderr.isatty() and not os.environ.get("PRE_COMMIT")
        self._report = Report()

    def __enter__(self) -> Self:
        self._draw(f"critic: {search_of(self._report)}")
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def show(self, event: events.Event) -> None:
        if self._is_seen:
            self._report.apply(event)
            usage = self._report.usage
            if isinstance(event, events.Indexed):
                self._draw(f"critic: {search_of(self._report)}")
            elif waiting := progress_of(self._report):
                cost = f", {dollars(usage.cost_usd)} of about {dollars(usage.estimate_usd)}"
                self._draw(f"critic: {waiting}{cost * bool(usage.estimate_usd)}")

    def _draw(self, text: str) -> None:
        if self._is_seen:
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)
