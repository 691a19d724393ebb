import pytest

from tests.support.server import fails, objection, reviews
from tests.support.shop import DISCOUNT, GUILTY_LINE, PRICES, TOTAL

SIGN = objection("return price + cut", PRICES, "The cut is added.")


@pytest.fixture
def strict(server):
    def script(call):
        if call.kind == "review":
            return reviews(SIGN) if "price + cut" in call.text else None
        is_broken = "price + cut" in call.text and call.test in (TOTAL, DISCOUNT)
        return fails(PRICES, GUILTY_LINE) if is_broken else None

    server.script = script
    return server


@pytest.fixture(autouse=True)
def no_desktop_clipboard(monkeypatch):
    monkeypatch.setattr("pyperclip.copy", lambda text: None)
