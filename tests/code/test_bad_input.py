import pytest

from critic_tui.checks.proofs import prove
from critic_tui.related.impact import Impact
from tests.support.repos import Repo

CART = "def total(prices):\n    return sum(prices)\n"
TEST = "from cart import total\n\ndef test_total():\n    assert total([1]) == 1\n"
UNREADABLE = {
    "syntax": b"def total(:\n",
    "not utf-8": b"name = '\xe9'\n",
    "unknown coding": b"# coding: nonsense\nname = 1\n",
    "null byte": b"name = 1\0\n",
    "brackets": b"name = " + b"(" * 5000 + b")" * 5000,
    "indents": b"".join(b" " * n + b"if x:\n" for n in range(700)) + b" " * 700 + b"pass\n",
    "unary": b"name = " + b"-" * 100_000 + b"1",
    "quotes": b"def (:\n" + b"f'{" * 3000,
    "huge": b"name = 1\n" * 250_000,
}
ODD = {
    "long sum": "name = " + " + ".join(["total"] * 900),
    "long chain": "name = total" + ".a" * 900,
    "long elif": "if name: pass\n" + "elif name: name = 1\n" * 300,
    "one line": "; ".join(f"a{n} = total" for n in range(2000)),
    "heirs": "class C0:\n    a = total\n"
    + "".join(f"class C{n + 1}(C{n}): ...\n" for n in range(1100)),
    "circles": "from odd import A as B\nfrom odd import *\n"
    "class A(B): x = total\nclass C(C): ...\na = b\nb = a",
    "escapes": "name = '\\d\\ud800' + total",
}


def ranked(repo):
    change = repo.change()
    impact = Impact(change)
    prove(change, impact)
    for test in impact.tests:
        impact.surroundings(test.id)
    return impact


@pytest.mark.parametrize("content", UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_file_is_named_and_the_rest_goes_on(repo, content):
    repo.commit({"cart.py": CART, "test_cart.py": TEST, "old.py": content})
    repo.write({"cart.py": CART.replace("sum", "max"), "new.py": content + b"\n"})
    impact = ranked(repo)
    assert [path for path, _ in impact.unreadable] == ["new.py", "old.py"]
    assert [test.id for test in impact.tests] == ["test_cart.py::test_total"]


@pytest.mark.parametrize("text", ODD.values(), ids=ODD)
def test_odd_but_valid_code_is_read(repo, text):
    repo.commit({"cart.py": CART, "test_cart.py": TEST})
    repo.write({"cart.py": CART.replace("sum", "max"), "odd.py": f"from cart import total\n{text}"})
    impact = ranked(repo)
    assert impact.unreadable == []
    assert [test.id for test in impact.tests] == ["test_cart.py::test_total"]


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: f"#\n{text}".replace("\n", "\r\n").encode(),
        lambda text: f"#\n{text}".encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n{text}# é".encode("latin-1"),
        lambda text: f"#\n{text}".replace("    ", "\t").encode(),
        lambda text: f"\f\n{text}".encode(),
    ],
    ids=["crlf", "bom", "latin-1", "tabs", "form feed"],
)
def test_spelling_of_the_bytes_makes_no_difference(tmp_path, spell):
    results = []
    for name, encode in (("clean", lambda text: f"#\n{text}".encode()), ("odd", spell)):
        repo = Repo(tmp_path / name)
        repo.commit({"cart.py": encode(CART), "test_cart.py": encode(TEST)})
        repo.write({"cart.py": encode(CART.replace("sum", "max"))})
        impact = ranked(repo)
        results.append((impact.tests, [(s.id, s.before, s.after) for s in impact.changed]))
    assert results[0] == results[1]
    assert results[0][0]
