"""A small project that most tests change."""

FILES = {
    "shop/__init__.py": "",
    "shop/prices.py": """
        import math

        RATE = 10


        def floor_cents(amount):
            return math.floor(amount)


        def discount(price):
            cut = floor_cents(price * RATE / 100)
            return price - cut


        def shipping(weight):
            return 5 * weight
    """,
    "shop/cart.py": """
        from shop.prices import discount


        class Cart:
            def __init__(self, prices):
                self.prices = prices

            def total(self):
                return sum(discount(price) for price in self.prices)
    """,
    "tests/conftest.py": """
        import pytest

        from shop.cart import Cart


        @pytest.fixture
        def cart():
            return Cart([100, 200])
    """,
    "tests/test_prices.py": """
        import pytest

        from shop.prices import discount, shipping


        @pytest.mark.parametrize(("price", "left"), [(100, 90), (0, 0)])
        def test_discount(price, left):
            assert discount(price) == left


        def test_free_stays_free():
            assert discount(0) == 0, "nothing can be taken off nothing"


        def test_shipping():
            assert shipping(2) == 10
    """,
    "tests/test_cart.py": """
        def test_total(cart):
            assert cart.total() == 270, "ten percent comes off each price"
    """,
}
PRICES = "shop/prices.py"
GUILTY_LINE = 12
DISCOUNT = "tests/test_prices.py::test_discount"
FREE = "tests/test_prices.py::test_free_stays_free"
SHIPPING = "tests/test_prices.py::test_shipping"
TOTAL = "tests/test_cart.py::test_total"


def break_discount(repo):
    repo.replace(PRICES, "return price - cut", "return price + cut")


def many_tests(count):
    tests = (f"def test_price_{n}():\n    assert discount({n}0) == {n * 9}\n" for n in range(count))
    return {"tests/test_many.py": "from shop.prices import discount\n\n\n" + "\n\n".join(tests)}
