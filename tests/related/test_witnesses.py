"""Code that runs at import can break tests that use nothing of it."""

import pytest

from tests.support.shop import PRICES, SHIPPING, many_tests

CART = "shop/cart.py"


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (CART, "from collections import Mapping"),
        (CART, "import os; PORT = int(os.environ['NO_PORT'])"),
        (CART, "raise RuntimeError"),
        (CART, "class Odd(bool): ..."),
        (PRICES, "from shop.cart import Cart"),
        ("shop/__init__.py", "import not_installed"),
        ("tests/conftest.py", "import not_installed"),
        ("tests/test_cart.py", "import not_installed"),
        ("pytest.ini", "[pytest]\naddopts = --no-such-flag"),
    ],
)
def test_an_error_at_import_fails_a_real_run(shop, critic, path, line):
    file = shop.path / path
    shop.write({path: f"{line}\n{file.read_text() if file.exists() else ''}"})
    shop.git("add", "--all")
    assert critic.check("--no-model", "--run").verdict == "fix"


@pytest.mark.parametrize("line", ["LIMIT = [1, 2]", "def spare(a=1):\n    return int(a)"])
def test_what_cannot_raise_at_import_needs_no_witness(shop, critic, line):
    shop.replace(CART, "class Cart", f"{line}\nclass Cart")
    assert critic.check("--no-model").tests == {}


def test_a_witness_is_judged_among_many_riskier_tests(shop, server, critic):
    lazy = "def test_other():\n    import other\n"
    shop.commit(many_tests(60) | {"other.py": "", "tests/test_z.py": lazy})
    shop.replace(PRICES, "price - cut", "price + cut")
    shop.write({"other.py": "import not_installed\n"})
    ran = critic.judge()
    (asked,) = (call for call in server.calls if call.test == "tests/test_z.py::test_other")
    assert "+import not_installed" in asked.text
    assert "It likely loads these changed files" in asked.text
    risks = [test["risk"] for test in ran.tests.values()]
    assert (risks, SHIPPING in ran.statuses) == (sorted(risks, reverse=True), False)
