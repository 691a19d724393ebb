from textwrap import dedent

import pytest

from critic_tui.code.outline import outline

CART = dedent("""\
    import math
    from decimal import (
        Decimal,
    )

    RATES = {
        "a": 1,
    }

    class Cart(
        object,
    ):
        limit = 3

        @property
        def total(self):
            def add(a, b):
                return a + b
            return add

    if math:
        def fast(): ...
""")
NEWER = dedent("""\
    type Pair[T = int] = tuple[T, T]
    lazy import json

    def first[
        T: (int, str),
    ](pair: Pair[T]) -> T:
        try:
            return f"{pair["a"]!r:>{10}} {
                pair}" + t"{pair}"
        except KeyError, ValueError:
            return [*each for each in pair]

    class Box[T]: ...
""")


def spans(found):
    return [(span.name, span.start, span.end) for span in found]


def test_definitions_and_imports():
    found = outline("cart.py", CART)
    assert spans(found.imports) == [("import", 1, 1), ("import", 2, 4)]
    assert spans(found.definitions) == [
        ("RATES", 6, 8),
        ("Cart", 10, 19),
        ("Cart.limit", 13, 13),
        ("Cart.total", 15, 19),
        ("<module>", 21, 22),
        ("fast", 22, 22),
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (18, ("Cart.total", 15, 19)),
        (7, ("RATES", 6, 8)),
        (11, ("Cart", 10, 12)),
        (22, ("fast", 22, 22)),
    ],
)
def test_enclosing_is_the_outermost_function_or_the_statement(line, expected):
    assert spans([outline("cart.py", CART).enclosing(line)]) == [expected]


def test_nothing_encloses_a_blank_line():
    assert outline("cart.py", CART).enclosing(5) is None


@pytest.mark.parametrize(("path", "text"), [("cart.js", "total = 1"), ("cart.py", "def total(:")])
def test_other_languages_and_broken_files_are_empty(path, text):
    assert outline(path, text).definitions == []


def test_newer_syntax_keeps_its_names_and_lines():
    found = outline("pairs.py", NEWER)
    assert spans(found.definitions) == [
        ("Pair", 1, 1), ("<module>", 2, 2), ("first", 4, 11), ("Box", 13, 13),
    ]  # fmt: skip
