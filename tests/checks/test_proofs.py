import re
import subprocess
import sys

import pytest

from critic_tui.checks.proofs import prove
from critic_tui.related.impact import Impact

SHOP = {
    "shop/__init__.py": "from shop.tax import RATE\nfrom shop.cart import Cart, total\n",
    "shop/tax.py": "RATE = 2\n",
    "shop/post.py": "def send(parcel, express=False):\n    return parcel\n",
    "shop/cart.py": """
        import math

        def discount(amount, percent=0):
            return amount - percent

        def total(prices):
            if not prices:
                return 0
            return discount(math.fsum(prices))

        def ship(parcel):
            from shop.post import send
            return send(parcel, express=True)

        class Cart:
            def __init__(self, owner):
                self.owner = owner

            def fee(self):
                return 1

            def price(self):
                return self.fee()
    """,
    "test_cart.py": """
        from unittest import mock
        import pytest
        from shop import Cart, cart

        def test_discount():
            assert cart.discount(5, percent=1) == 4

        def test_empty():
            assert cart.total([]) == 0

        def test_total():
            assert cart.total([1]) == 1

        def test_price():
            basket = Cart("me")
            assert basket.price() == 1

        def test_ship():
            assert cart.ship(1)

        def test_misuse():
            with pytest.raises(TypeError):
                cart.discount(5, 1, 2, percent=1)
    """,
    "test_post.py": "from shop.post import send\ndef test_send():\n    assert send(1)\n",
    "test_tax.py": "from shop.tax import RATE\ndef test_rate():\n    assert RATE\n",
    ".gitignore": "__pycache__\n.pytest_cache\n",
}
IN_CART = {"discount", "empty", "total", "price", "ship", "misuse"}
FAULTS = {
    "syntax": (
        "cart",
        "def total(prices):",
        "def total(prices)",
        "syntax-error",
        "shop/cart.py:6",
        IN_CART,
    ),
    "compiler": (
        "post",
        "    return",
        "    break\n    return",
        "syntax-error",
        "shop/post.py:2",
        {"send"},
    ),
    "conflict": (
        "post",
        "    return parcel\n",
        "<<<<<<< HEAD\n    return 1\n=======\n    return 2\n>>>>>>> b\n",
        "conflict-markers",
        "shop/post.py:2",
        {"send"},
    ),
    "removed function": (
        "post",
        "def send",
        "def post",
        "missing-import",
        "test_post.py:1",
        {"send", "ship"},
    ),
    "re-exported": (
        "cart",
        "def total",
        "def sum_up",
        "missing-import",
        "shop/__init__.py:2",
        IN_CART,
    ),
    "made-up import": (
        "post",
        "def send",
        "from shop.tax import VAT\ndef send",
        "missing-import",
        "shop/post.py:1",
        {"send"},
    ),
    "removed import": ("cart", "import math", "", "undefined-name", "shop/cart.py:9", set()),
    "typo": (
        "cart",
        "amount - percent",
        "amount - precent",
        "undefined-name",
        "shop/cart.py:4",
        {"discount"},
    ),
    "removed method": (
        "cart",
        "def fee",
        "def charge",
        "removed-name",
        "shop/cart.py:23",
        {"price"},
    ),
    "renamed parameter": (
        "post",
        "express=",
        "fast=",
        "call-signature",
        "shop/cart.py:13",
        {"ship"},
    ),
    "new parameter": (
        "cart",
        "self, owner",
        "self, owner, shop",
        "call-signature",
        "test_cart.py:15",
        {"price"},
    ),
    "new call": (
        "cart",
        "self.fee()",
        "self.fee(2)",
        "call-signature",
        "shop/cart.py:23",
        {"price"},
    ),
}


def proofs_of(repo):
    change = repo.change()
    return prove(change, Impact(change))


def red(repo):
    findings = proofs_of(repo).findings
    return [(f.rule, f"{f.path}:{f.line}") for f in findings if f.severity == "required"]


def passing(repo):
    command = [sys.executable, "-m", "pytest", "-rp", "--tb=no", "--continue-on-collection-errors"]
    command += ["--disable-plugin-autoload"]
    output = subprocess.run(command, cwd=repo.path, capture_output=True, text=True).stdout
    assert re.search(r"\d+ (passed|failed|error)", output)
    return set(re.findall(r"^PASSED (\S+)", output, re.MULTILINE))


@pytest.mark.parametrize(
    ("file", "old", "new", "rule", "place", "doomed"), FAULTS.values(), ids=FAULTS
)
def test_a_fault_is_red_and_its_proofs_are_true(repo, file, old, new, rule, place, doomed):
    repo.commit(SHOP)
    repo.replace(f"shop/{file}.py", old, new)
    assert (rule, place) in red(repo)
    failures = proofs_of(repo).failures
    assert {name.partition("::test_")[2] for name in failures} == doomed
    assert passing(repo).isdisjoint(failures)


def test_importing_a_deleted_module_is_red(repo):
    repo.commit(SHOP)
    repo.write({"shop/post.py": None})
    assert red(repo) == [
        ("missing-import", "shop/cart.py:12"),
        ("missing-import", "test_post.py:1"),
    ]
    assert "test_post.py::test_send" in proofs_of(repo).failures


def test_a_name_lost_through_a_star_import_is_red(repo):
    repo.commit(
        {"tax.py": "RATE = 1\n", "cart.py": "from tax import *\ndef total():\n    return RATE\n"}
    )
    repo.write({"tax.py": "VAT = 1\n"})
    assert red(repo) == [("removed-name", "cart.py:3")]


def test_conflict_markers_in_any_language(repo):
    conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"
    repo.commit({"app.js": "a\n"})
    repo.write(
        {
            "app.js": conflict,
            "guide.md": f"```\n{conflict}```\n",
            "text.py": f'x = """\n{conflict}"""',
        }
    )
    repo.git("add", "--all")
    assert red(repo) == [("conflict-markers", "app.js:1")]


USE = "from lib import f\ndef test_f():\n    assert f(1)\n"
F = "def f(a):\n    return a\n"
INNOCENT = {
    "old fault": (
        {"lib.py": "def f(a):\n    return b\n"},
        {"lib.py": "def f(a):\n    return b + 1\n"},
    ),
    "ignored module": (
        {"pkg/__init__.py": "", ".gitignore": "local.py\n"},
        {"pkg/a.py": "from . import local\nfrom .local import KEY\n"},
    ),
    "extended package": (
        {"pkg/__init__.py": "__path__.append('plugins')\n"},
        {"pkg/a.py": "import pkg.plugin\n"},
    ),
    "folder of modules": (
        {"pkg/__init__.py": "", "pkg/more/b.py": ""},
        {"pkg/a.py": "import pkg.more.b\nfrom .more import b\nimport lib.moves\n"},
    ),
    "metaclass": (
        {},
        {"lib.py": f"class M(type):\n  def a(cls, b): ...\n  def c(cls):\n    cls.a(1)\n{F}"},
    ),
    "typo for type checkers": (
        {"pkg/__init__.py": ""},
        {"pkg/a.py": "import typing\nif typing.TYPE_CHECKING:\n    from .b import B\n"},
    ),
    "injected names": (
        {},
        {"a.py": "_('Hi')\n", "docs/conf.py": "tags.add(1)\n", "b.py": "# %%\ndisplay(1)\n"},
    ),
    "project template": ({}, {"{{name}}/main.py": "{% if a %}\n"}),
    "expected to fail": (
        {},
        {"test_lib.py": f"import pytest\n{USE}@pytest.mark.xfail\ndef test_g():\n    f(1, 2)\n"},
    ),
    "supplied unseen": (
        {"pkg/__init__.py": "import fill\nfill.up(__name__)\n", "a.py": "from pkg import G\n"},
        {"b.py": "from pkg import G\n"},
    ),
    "compiled elsewhere": (
        {"pkg/__init__.py": "", "pkg/src/fast.pyx": ""},
        {"pkg/a.py": "from .fast import f\n"},
    ),
    "abstract": (
        {},
        {"a.py": "import abc\nclass A:\n @abc.abstractmethod\n def m(self): self.m(1)\n"},
    ),
    "sample in the docs": ({}, {"doc/data/bad.py": "x = y\n"}),
    "decorator of the class": (
        {},
        {"a.py": "def d(a, b): ...\nclass A:\n d = lambda a: id\n @d(1)\n def m(self): ...\n"},
    ),
    "new is static": (
        {},
        {"a.py": "class A:\n def __new__(c): ...\n def m(self): self.__new__(A)\n"},
    ),
    "old fault, moved": (
        {"a.py": "from lib import g\n"},
        {"a.py": None, "b.py": "from lib import g\n"},
    ),
    "old syntax error": ({"old.py": "print 1\n"}, {"old.py": "print 2\n"}),
    "newer syntax": (
        {},
        {"lib.py": 'type A = int\ndef f[T](a: T) -> T:\n    return f"{a["b"]}", T, A\n'},
    ),
    "lazy alias": ({}, {"lib.py": f"type A[T] = (\n  list[B]\n)\nclass B: ...\n{F}"}),
    "for type checkers": (
        {},
        {"lib.py": f"import typing\nif typing.TYPE_CHECKING:\n    A = [B]\nclass B: ...\n{F}"},
    ),
    "moved and imported": ({}, {"lib.py": "from core import f\n", "core.py": F}),
    "moved behind a star": ({}, {"lib.py": "from core import *\n", "core.py": F}),
    "module getattr": ({}, {"lib.py": "def __getattr__(name):\n    return abs\n"}),
    "made by a loop": ({}, {"lib.py": "for name in 'fg':\n    globals()[name] = abs\n"}),
    "module to package": ({}, {"lib.py": None, "lib/__init__.py": F}),
    "package to module": (
        {"lib.py": None, "lib/__init__.py": F},
        {"lib/__init__.py": None, "lib.py": f"{F}x = 1\ny = 2\nz = 3\n"},
    ),
    "moved to src": ({}, {"lib.py": None, "src/lib.py": F}),
    "compiled": ({}, {"lib.py": None, "lib.pyx": "cdef int x\n"}),
    "optional import": (
        {"test_lib.py": "try:\n    from lib import f\nexcept ImportError:\n    f = None\n"},
        {"lib.py": ""},
    ),
    "decorated": (
        {},
        {"lib.py": "from inject import inject\n@inject\ndef f(a, db):\n    return a\n"},
    ),
    "two definitions": (
        {},
        {"lib.py": "import os\nif os.name:\n    f = abs\nelse:\n    def f(a, b): ...\n"},
    ),
    "shadowed": (
        {"test_lib.py": "from lib import f\ndef test_f(f):\n    f(1)\n"},
        {"lib.py": "def f(a, b): ...\n"},
    ),
    "keyword like a positional": (
        {"test_lib.py": USE.replace("(1)", "(a=1)")},
        {"lib.py": "def f(a=0, /, **more): ...\n"},
    ),
    "unpacked": (
        {"test_lib.py": USE.replace("(1)", "(*[1, 2])")},
        {"lib.py": "def f(a, b): ...\n"},
    ),
    "bound in a loop": (
        {},
        {
            "lib.py": "def f(a):\n    for n in a:\n        if n:\n"
            "            print(last)\n        last = n\n"
        },
    ),
    "bound by global": (
        {},
        {"lib.py": "def f(a):\n    return cache\ndef g():\n    global cache\n    cache = 1\n"},
    ),
    "annotation": ({}, {"lib.py": "def f(a: 'Later') -> Later:\n    return a\nclass Later: ...\n"}),
    "sample of bad code": ({}, {"tests/data/bad.py": "def (:\n", "tests/data/worse.py": "x = y\n"}),
    "namesake of a library": (
        {"examples/yaml.py": "def load(): ...\n", "app.py": "from yaml import load\n"},
        {"examples/yaml.py": ""},
    ),
    "inherited instead": (
        {
            "lib.py": "class A:\n    def m(self): ...\nclass B(A):\n    def m(self): ...\n"
            "def f(a):\n    B().m()\n"
        },
        {"lib.py": "class A:\n    def m(self): ...\nclass B(A): ...\ndef f(a):\n    B().m()\n"},
    ),
    "attribute instead": (
        {"lib.py": "class A:\n    def m(self): ...\ndef f(a):\n    A().m\n"},
        {"lib.py": "class A:\n    def __init__(self):\n        self.m = 1\ndef f(a):\n    A().m\n"},
    ),
}


@pytest.mark.parametrize(("before", "after"), INNOCENT.values(), ids=INNOCENT)
def test_what_may_work_is_not_red(repo, before, after):
    files = {"lib.py": F, "test_lib.py": USE} | before
    repo.commit({path: text for path, text in files.items() if text is not None})
    repo.write(after)
    repo.git("add", "--all")
    assert red(repo) == []
    assert proofs_of(repo).failures == {}


@pytest.mark.parametrize(
    "line", ["from shop.rates import R", "from .rates import R", "import shop.rates.low"]
)
def test_a_module_that_was_not_added_to_git_is_missing(shop, critic, line):
    shop.replace("shop/cart.py", "class Cart", f"{line}\nclass Cart")
    shop.git("add", "--all")
    shop.write({"shop/rates/__init__.py": "R = 1\n", "shop/rates/low.py": ""})
    assert critic.check("--no-model").findings == []
    ran = critic.check("--no-model", "--staged")
    assert [finding["rule"] for finding in ran.findings] == ["missing-import"]
    assert ran.tests["tests/test_cart.py::test_total"]["source"] == "proved"


def test_a_handler_for_other_errors_excuses_nothing(repo):
    repo.commit({"lib.py": "def f(a):\n    try:\n        return a\n    except TypeError: ...\n"})
    repo.replace("lib.py", "return a", "return b")
    assert red(repo) == [("undefined-name", "lib.py:3")]


def test_an_undefined_annotation_is_red_but_proves_nothing(repo):
    repo.commit({"lib.py": F, "test_lib.py": USE})
    repo.replace("lib.py", "f(a)", "f(a: Missing)")
    assert red(repo) == [("undefined-name", "lib.py:1")]
    assert proofs_of(repo).failures == {}


def test_a_lazy_import_of_a_removed_name_dooms_no_test(repo):
    repo.commit({"lib.py": F, "test_lib.py": "lazy from lib import f\ndef test_other(): ...\n"})
    repo.write({"lib.py": "x = 1\n"})
    assert red(repo) == [("missing-import", "test_lib.py:1")]
    assert proofs_of(repo).failures == {}


def test_an_uncertain_callee_is_advisory(repo):
    repo.commit({"lib.py": "class A:\n    def ship(self): ...\ndef f(a):\n    a.ship()\n"})
    repo.replace("lib.py", "(self)", "(self, to)")
    assert [(f.rule, f.severity, f.line) for f in proofs_of(repo).findings] == [
        ("call-signature", "advisory", 4)
    ]


@pytest.mark.parametrize(
    "body",
    [
        "    with mock.patch('lib.g'):\n        lib.f()",
        "    monkeypatch.setattr(lib, 'g', list)\n    lib.f()",
        "    lib.g = list\n    lib.f()",
        "    with pytest.raises(NameError):\n        lib.f()",
        "    assert True or lib.f()",
        "    [lib.f() for _ in []]",
        "    lib.lazily()",
        "    pytest.importorskip('absent')\n    lib.f()",
    ],
)
def test_a_test_that_may_avoid_the_fault_is_not_proved(repo, body):
    library = "def g():\n    return 1\ndef f():\n    return g()\ndef lazily():\n    yield g()\n"
    test = f"import lib, pytest\nfrom unittest import mock\ndef test_it(monkeypatch):\n{body}\n"
    repo.commit({"lib.py": library, "test_lib.py": test})
    repo.replace("lib.py", "return 1", "return missing")
    assert red(repo) == [("undefined-name", "lib.py:2")]
    assert proofs_of(repo).failures == {}
