"""A small shop, and a tidy-up that looks harmless: `round` sends half a cent to the even side."""

import os
import subprocess
from pathlib import Path

from critic_tui.errors import UsageError

TASK = "Simplify percent_of. Prices must stay as they are."
_BEFORE = """\
    whole, rest = divmod(cents * percent, 100)
    return whole + 1 if rest >= 50 else whole
"""
_AFTER = """\
    return round(cents * percent / 100)
"""
_MONEY = '''\
"""Amounts are whole cents."""


def percent_of(cents, percent):
{body}

def as_text(cents):
    return f"${{cents // 100}}.{{cents % 100:02}}"
'''
_CART = """\
from shop.money import as_text, percent_of

TAX_PERCENT = 10
COUPONS = {"WELCOME": 15, "HALF": 50}


class Cart:
    def __init__(self, *prices, coupon=None):
        self.prices = list(prices)
        self.coupon = coupon

    def subtotal(self):
        return sum(self.prices)

    def discount(self):
        return percent_of(self.subtotal(), COUPONS.get(self.coupon, 0))

    def tax(self):
        return percent_of(self.subtotal() - self.discount(), TAX_PERCENT)

    def total(self):
        return self.subtotal() - self.discount() + self.tax()

    def receipt(self):
        return f"{len(self.prices)} items, {as_text(self.total())}"
"""
_MONEY_TESTS = """\
import unittest

from shop.money import as_text, percent_of


class MoneyTest(unittest.TestCase):
    def test_exact_percentage(self):
        self.assertEqual(percent_of(2000, 15), 300)

    def test_rounds_down(self):
        self.assertEqual(percent_of(1002, 10), 100)

    def test_rounds_half_up(self):
        self.assertEqual(percent_of(1015, 10), 102)

    def test_text(self):
        self.assertEqual(as_text(1205), "$12.05")
"""
_CART_TESTS = """\
import unittest

from shop.cart import Cart


class CartTest(unittest.TestCase):
    def test_empty_cart_is_free(self):
        self.assertEqual(Cart().total(), 0)

    def test_subtotal(self):
        self.assertEqual(Cart(1200, 350).subtotal(), 1550)

    def test_total_includes_tax(self):
        self.assertEqual(Cart(1200, 800).total(), 2200)

    def test_welcome_coupon(self):
        self.assertEqual(Cart(4000, coupon="WELCOME").total(), 3740)

    def test_half_price_coupon(self):
        self.assertEqual(Cart(1001, coupon="HALF").discount(), 501)

    def test_unknown_coupon_is_ignored(self):
        self.assertEqual(Cart(1000, coupon="FREE").discount(), 0)

    def test_receipt(self):
        self.assertEqual(Cart(1200, 45).receipt(), "2 items, $13.70")
"""
_FILES = {
    "shop/__init__.py": "",
    "shop/money.py": _MONEY.format(body=_BEFORE),
    "shop/cart.py": _CART,
    "tests/__init__.py": "",
    "tests/test_money.py": _MONEY_TESTS,
    "tests/test_cart.py": _CART_TESTS,
}


def make_project(folder: Path) -> None:
    """Commit the shop in *folder*, and leave the tidy-up uncommitted."""
    # The user's own git settings may sign commits, run hooks or point at another repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = "-c", "user.name=critic demo", "-c", "user.email=demo@example.invalid"
    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Give --keep a new folder.")
        for path, text in _FILES.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Open the shop"]):
            subprocess.run(["git", *command], cwd=folder, env=env, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UsageError(
            f"cannot make the demo: {error}. It needs git and a writable folder."
        ) from error
    (folder / "shop/money.py").write_text(_MONEY.format(body=_AFTER))
