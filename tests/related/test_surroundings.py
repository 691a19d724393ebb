import pytest

from critic_tui.related.impact import Impact

FILES = {
    "cart.py": """
        LIMIT = 100

        def rounded(amount):
            return round(amount, 2)

        def unrelated(): ...

        class Cart:
            def __eq__(self, other):
                return self.total() == other.total()

            def fee(self):
                return 0

            def total(self):
                return self.fee()

        class GiftCart(Cart):
            def fee(self):
                unrelated()
                return 1

        def refund():
            return 1
    """,
    "conftest.py": """
        import pytest

        @pytest.fixture
        def currency(): ...

        @pytest.fixture
        def customer(currency): ...

        @pytest.fixture(autouse=True)
        def clock(): ...

        @pytest.fixture
        def unused(): ...
    """,
    "test_cart.py": """
        import pytest
        from cart import GiftCart, refund

        FEES = [1]

        class TestCart:
            tolerance = 0

            def setup_method(self): ...

            def check(self, value): ...

            def unused(self): ...

            @pytest.mark.parametrize("fee", FEES)
            def test_total(self, customer, fee):
                self.check(GiftCart().total() == fee)

        def test_refund():
            assert refund()
    """,
}


@pytest.fixture
def impact(repo):
    repo.commit(FILES)
    repo.replace("cart.py", "        return 1", "        return rounded(LIMIT)")
    repo.replace("cart.py", "():\n    return 1", "():\n    return 2")
    return Impact(repo.change())


def names(spans):
    return [span.name for span in spans]


def test_surroundings(impact):
    around = impact.surroundings("test_cart.py::TestCart::test_total")
    assert names(around.path) == ["Cart.total", "GiftCart.fee"]
    assert around.reached == {"cart.py::GiftCart.fee"}
    assert names(around.support)[0] == "customer"
    assert set(names(around.support)) == {
        "customer", "currency", "clock", "FEES",
        "TestCart.check", "TestCart.setup_method", "TestCart.tolerance",
    }  # fmt: skip
    assert names(around.inherited) == ["Cart.fee", "Cart.__eq__"]


def test_callees_are_those_of_the_changed_lines(impact):
    assert names(impact.callees(impact.changed[0])) == ["rounded", "LIMIT"]
