import pytest

from critic_tui.related.impact import Impact, edited_tests

CART = '''
    """Carts."""
    import math
    from decimal import Decimal

    RATE = 0.2
    registry = {}
    registry["a"] = 1

    try:
        import fast
    except ImportError:
        fast = None

    class Cart:
        """A cart."""
        first = 1
        second = 2

        @staticmethod
        def total(prices, start=0):
            """Add up."""
            return Decimal(sum(prices, start))  # exact
'''
TESTS = """
    from cart import Cart

    class Checks:
        def test_total(self):
            assert Cart.total([1]) == 1

    class TestCart(Checks):
        def test_first(self):
            assert Cart.first == 1
"""


@pytest.fixture
def shop(repo):
    repo.commit({"cart.py": CART, "test_cart.py": TESTS})
    return repo


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("sum(", "max(", ["Cart.total"]),
        ("start=0", "start=1", ["Cart.total"]),
        ("start=0", "start=0.0", ["Cart.total"]),
        ("@staticmethod", "@classmethod", ["Cart.total"]),
        ("0.2", "0.3", ["RATE"]),
        ("first = 1", "first = 3", ["Cart.first"]),
        ("class Cart:", "class Cart(dict):", ["Cart"]),
        ("from decimal", "from money", ["Decimal"]),
        ("import math\n", "", ["math"]),
        ('["a"] = 1', '["a"] = 2', ["registry"]),
        ("def total", "def sum_up", ["Cart.sum_up", "Cart.total"]),
        ("first = 1\n    second = 2", "second = 2\n    first = 1", ["Cart"]),
        ("ImportError", "OSError", ["<module>", "fast"]),
        ("    fast = None", "    pass\nfast = None", ["fast"]),
    ],
)
def test_changed_symbols(shop, old, new, names):
    shop.replace("cart.py", old, new)
    assert [symbol.name for symbol in Impact(shop.change()).changed] == names


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# exact", "# to the cent"),
        ("Add up.", "Sum."),
        ('"""Carts."""', ""),
        ("sum(prices, start)", "sum(\n            prices, (start),\n        )"),
        ('["a"]', "['a']"),
        ("import math\nfrom decimal import Decimal", "from decimal import (Decimal)\nimport math"),
    ],
)
def test_comments_and_layout_select_nothing_and_index_nothing(shop, old, new):
    shop.replace("cart.py", old, new)
    impact = Impact(shop.change())
    assert (impact.changed, impact.tests, impact.untested) == ([], [], [])
    assert "project" not in vars(impact)


def test_spans_are_those_of_each_side(shop):
    shop.replace("cart.py", "RATE = 0.2\n", "\n\n")
    shop.replace("cart.py", "sum(", "max(")
    found = {s.id: (s.before, s.after) for s in Impact(shop.change()).changed}
    assert found["cart.py::RATE"][1] is None
    assert [(span.start, span.end) for span in found["cart.py::Cart.total"]] == [(19, 22), (20, 23)]


def test_an_edit_inside_newer_syntax_is_seen(repo):
    repo.commit({"label.py": 'def label[T](d: T):\n    return f"{d["a"]} + 1"\n'})
    repo.replace("label.py", "+ 1", "- 1")
    assert [symbol.id for symbol in Impact(repo.change()).changed] == ["label.py::label"]


def test_edited_tests_are_flagged_under_the_class_that_runs_them(shop):
    shop.replace("test_cart.py", "([1]) == 1", "([2]) == 2")
    shop.write({"test_new.py": "def test_new():\n    assert 1\n"})
    expected = {"test_cart.py::TestCart::test_total", "test_new.py::test_new"}
    assert set(edited_tests(shop.change())) == expected
    assert {test.id for test in Impact(shop.change()).tests if test.edited} == expected


def test_a_deleted_test_is_not_listed(shop):
    shop.replace("test_cart.py", "def test_first", "def first")
    impact = Impact(shop.change())
    assert [test.id for test in impact.lookup("test_cart.py")] == [
        "test_cart.py::TestCart::test_total"
    ]


@pytest.mark.parametrize(
    ("selector", "count"),
    [
        ("test_cart.py", 2),
        ("./test_cart.py::TestCart", 2),
        ("test_cart.py::TestCart::test_first[1-2]", 1),
        ("test_cart.py::TestCart::test_fir", 0),
    ],
)
def test_lookup_needs_no_change(shop, selector, count):
    assert len(Impact(shop.change()).lookup(selector)) == count
