"""The main states, as text. To accept a new look, delete its file and run the test twice."""

import re
from pathlib import Path

import pytest

from critic_tui import events
from critic_tui.report import AWAITED, Report
from critic_tui.results import Finding, Outcome, RelatedTest, Review, Span
from tests.support.app import change_screen, showing
from tests.support.shop import DISCOUNT, FREE, GUILTY_LINE, PRICES, SHIPPING, TOTAL

SPANS = {
    TOTAL: Span("tests/test_cart.py", "test_total", 1, 2),
    DISCOUNT: Span("tests/test_prices.py", "test_discount", 6, 8),
    FREE: Span("tests/test_prices.py", "test_free_stays_free", 11, 12),
    SHIPPING: Span("tests/test_prices.py", "test_shipping", 15, 16),
}
TESTS = [
    RelatedTest(id_, span, 0.8 / (at + 1), ("calls discount",))
    for at, (id_, span) in enumerate(SPANS.items())
]
OPENED = events.Opened("work tree against HEAD", [PRICES], {})
RANKED = events.Ranked(TESTS, [f"{PRICES}::discount"], [], {})
FAILS = Outcome("fail", "predicted", 95, "It expects 270 and gets 330.", PRICES, GUILTY_LINE)
FINDING = Finding("3f9a1c", "reviewer", "required", PRICES, GUILTY_LINE, "Wrong sign.", "+ cut")
JUDGED = [
    OPENED,
    RANKED,
    events.Judged("predicted", {TOTAL: FAILS, DISCOUNT: FAILS}),
    events.Judged("ran", {FREE: Outcome("pass", "ran", 100)}),
    events.Found([FINDING]),
    events.Reviewed(Review("done", "One input refutes it.")),
    events.Spent(9000, 6000, 900, 0.04),
]
NO_MONEY = Outcome("unavailable", explanation="The budget of $0 does not cover it. Raise --budget.")
STATES = {
    "working": ([OPENED, RANKED, events.Judged("predicted", {TOTAL: AWAITED})], "", (80, 24)),
    "fix": (JUDGED, "", (80, 24)),
    "fix_wide": (JUDGED, "", (160, 24)),
    "findings": (JUDGED, "2", (80, 24)),
    "changes": (JUDGED, "3", (80, 24)),
    "help": (JUDGED, "question_mark", (80, 24)),
    "no_model": ([OPENED, RANKED], "", (80, 24)),
    "no_budget": ([OPENED, RANKED, events.Judged("predicted", {TOTAL: NO_MONEY})], "", (80, 24)),
    "no_change": ([events.Opened("staged", [], {}), events.Ranked([], [], [], {})], "", (80, 14)),
    "no_tests": ([OPENED, events.Ranked([], ["a.py::f"], ["a.py::f"], {})], "", (80, 14)),
}


@pytest.mark.parametrize("name", STATES)
async def test_state(broken, request, name):
    if name != "no_model":
        request.getfixturevalue("server")
    happenings, keys, size = STATES[name]
    report = Report()
    for event in happenings:
        report.apply(event)
    async with showing(change_screen(report), size) as user:
        await user.until(lambda: user.screen.sitting.can_act)
        await user.settles()
        await user.press(*keys.split())
        text = re.sub(r"  +(\S+ \S+  )?\d+\.\ds", r"  \1(time)", user.text) + "\n"
    stored = Path(__file__).with_name("snapshots") / f"{name}.txt"
    if not stored.exists():
        stored.write_text(text, "utf-8")
        pytest.fail(f"Wrote {stored.name}. Look at it, then run again.")
    assert text == stored.read_text("utf-8")
