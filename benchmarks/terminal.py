"""The app in a real terminal device: its first paint, and its answer to keys under load.

Run as a module, this is the app with 5,000 rows and 200 results a second.
"""

import asyncio
import fcntl
import os
import pty
import random
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROWS, RESULTS_A_SECOND = 5000, 200
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""


class Terminal:
    def __init__(self, device: int) -> None:
        self._device = device

    def seconds_until(self, words: bytes, after: bytes = b"") -> float:
        """Type *after*, and time how long *words* take to reach the screen."""
        started, seen = time.perf_counter(), b""
        os.write(self._device, after)
        while words not in seen:
            if not select.select([self._device], [], [], 60)[0]:
                raise TimeoutError(f"{words!r} never showed")
            seen += os.read(self._device, 1 << 20)
        return time.perf_counter() - started

    def idle(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while select.select([self._device], [], [], max(0, end - time.perf_counter()))[0]:
            os.read(self._device, 1 << 20)


@contextmanager
def terminal(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> Iterator[Terminal]:
    device, inside = pty.openpty()
    fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    with subprocess.Popen(
        command, cwd=folder, env=env, stdin=inside, stdout=inside, stderr=inside
    ) as child:
        try:
            yield Terminal(device)
        finally:
            child.kill()
            os.close(device)
            os.close(inside)


def key_latency(screen: Terminal) -> float:
    """Return the 95th percentile of the time from `j` until the next row's detail shows."""
    screen.seconds_until(b"case_0")
    screen.idle(1)
    waits = []
    for number in range(1, 121):
        screen.idle(random.uniform(0.02, 0.15))
        waits.append(screen.seconds_until(b"reason %d." % number, after=b"j"))
    return statistics.quantiles(waits, n=20)[-1]


def _busy_app() -> None:
    from critic_tui import events
    from critic_tui.cli.main import collect_rarely
    from critic_tui.cli.options import load_job
    from critic_tui.report import AWAITED, Report
    from critic_tui.results import Outcome, RelatedTest, Span
    from critic_tui.tui.app import CriticApp
    from critic_tui.tui.change_screen import ChangeScreen
    from critic_tui.tui.sitting import Sitting

    path = max(Path("tests").rglob("test_*.py"), key=lambda path: path.stat().st_size)
    spans = [Span(str(path), "test", 1 + n % 200, 25 + n % 200) for n in range(ROWS)]
    tests = [RelatedTest(f"t.py::case_{n}", s, 0.5, (f"reason {n}.",)) for n, s in enumerate(spans)]
    report = Report("benchmark", ["a.py"])
    report.apply(events.Ranked(tests, [], [], {}))
    report.apply(events.Judged("predicted", {test.id: AWAITED for test in tests}))
    screen = ChangeScreen(Sitting(load_job, report))
    screen.tests.order = "risk"  # rows keep their places, so the benchmark knows which is next

    async def answer() -> None:
        started = time.monotonic()
        for number, test in enumerate(random.sample(tests, ROWS)):
            await asyncio.sleep(started + number / RESULTS_A_SECOND - time.monotonic())
            outcome = Outcome("pass" if number % 20 else "fail", "predicted", 90, "Because.")
            report.apply(events.Judged("predicted", {test.id: outcome}))

    collect_rarely()
    app = CriticApp(screen)
    app.call_later(lambda: app.run_worker(answer()))
    app.run_to_end()


if __name__ == "__main__":
    _busy_app()
