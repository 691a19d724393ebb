"""Each case has one way for a test to depend on the line `return 1`, among tests that do not."""

import pytest

from critic_tui.related.impact import Impact

OTHERS = {
    "pkg/__init__.py": "",
    "pkg/other.py": "def rate():\n    return 5\n",
    "tests/test_other.py": "from pkg.other import rate\n"
    + "".join(f"def test_other_{n}():\n    assert rate() == {n}\n" for n in range(6)),
}
RATE = "def rate():\n    return 1\n"
CASES = {
    "re-export": (
        {
            "pkg/core.py": RATE,
            "pkg/api.py": "from .core import rate as fee",
            "pkg/__init__.py": "from .api import *",
            "tests/test_it.py": "import pkg\ndef test_it():\n    assert pkg.fee()",
        },
        "uses rate",
    ),
    "lazy import": (
        {
            "pkg/core.py": RATE,
            "pkg/api.py": "def price():\n    from . import core\n    return core.rate()",
            "tests/test_it.py": "from pkg.api import price\ndef test_it():\n    assert price()",
        },
        "uses price, which uses rate",
    ),
    "override": (
        {
            "pkg/base.py": "class Base:\n    def price(self):\n        return self.fee()\n"
            "    def fee(self): ...",
            "pkg/core.py": "from .base import Base\nclass Gift(Base):\n"
            "    def fee(self):\n        return 1",
            "tests/test_it.py": "from pkg.core import Gift\n"
            "def test_it():\n    assert Gift().price()",
        },
        "Gift.fee",
    ),
    "operator": (
        {
            "pkg/core.py": "class Money:\n    def __invert__(self):\n        return 1",
            "tests/test_it.py": "from pkg.core import Money\n"
            "def test_before():\n    assert Money()\ndef test_it():\n    assert ~Money()",
        },
        "uses Money, which has Money.__invert__",
    ),
    "fixture": (
        {
            "pkg/core.py": RATE,
            "conftest.py": "import pytest\nfrom pkg import core\n"
            "@pytest.fixture(name='fee')\ndef make_fee():\n    return core.rate()",
            "tests/test_it.py": "def test_it(fee):\n    assert fee",
            "tests/test_own.py": "import pytest\n@pytest.fixture\ndef fee(): ...\n"
            "def test_own(fee):\n    assert fee",
        },
        "needs make_fee, which uses rate",
    ),
    "autouse": (
        {
            "pkg/core.py": "def reset():\n    return 1",
            "tests/sub/conftest.py": "import pytest\nfrom pkg import core\n"
            "@pytest.fixture(autouse=True)\ndef prepare():\n    core.reset()",
            "tests/sub/test_it.py": "def test_it(): ...",
        },
        "runs prepare, which uses reset",
    ),
    "set-up": (
        {
            "pkg/core.py": RATE,
            "tests/test_it.py": "import unittest\nfrom pkg import core\n"
            "class Base(unittest.TestCase):\n    def setUp(self):\n        core.rate()\n"
            "class It(Base):\n    def test_it(self): ...",
        },
        "its class uses Base, which runs Base.setUp, which uses rate",
    ),
    "name in a string": (
        {
            "pkg/core.py": "def surcharge():\n    return 1",
            "tests/test_it.py": "from pydoc import locate\n"
            "def test_it():\n    assert locate('pkg.core.surcharge')()",
        },
        "names surcharge",
    ),
    "registry": (
        {
            "pkg/table.py": "class Table: ...\nrules = Table()\ndef price():\n    return rules",
            "pkg/core.py": "from .table import rules\n@rules.add\ndef weekend():\n    return 1",
            "tests/test_it.py": "from pkg.table import price\ndef test_it():\n    assert price()",
        },
        "uses price, which uses rules, which has weekend",
    ),
    "constant": (
        {
            "pkg/core.py": "def default():\n    return 1\nFEE = default()\n"
            "def price(fee=FEE):\n    return fee",
            "tests/test_it.py": "from pkg.core import price\ndef test_it():\n    assert price()",
        },
        "uses price, which uses FEE, which uses default",
    ),
}


@pytest.mark.parametrize(("files", "why"), CASES.values(), ids=CASES)
def test_the_dependent_test_is_first_and_says_why(repo, files, why):
    repo.commit(OTHERS | files)
    repo.replace("pkg/core.py", "return 1", "return 0")
    impact = Impact(repo.change())
    assert impact.tests[0].id.endswith("::test_it")
    assert impact.tests[0].why[0].endswith(why)
    assert impact.untested == []
    assert impact.surroundings(impact.tests[0].id).reached == {impact.changed[0].id}


@pytest.mark.parametrize(
    "after",
    [{"pkg/core.py": ""}, {"pkg/core.py": None}, {"pkg/core.py": None, "pkg/fees.py": RATE}],
    ids=["function", "file", "rename"],
)
def test_users_of_deleted_code_are_found(repo, after):
    repo.commit(OTHERS | CASES["lazy import"][0])
    repo.write(after)
    assert Impact(repo.change()).tests[0].id == "tests/test_it.py::test_it"


def test_a_data_file_leads_to_the_tests_that_read_it(repo):
    reader = "def load():\n    return open('data/prices.json')"
    test = "from pkg.core import load\ndef test_it():\n    assert load()"
    repo.commit(OTHERS | {"data/prices.json": "1", "pkg/core.py": reader, "tests/test_it.py": test})
    repo.write({"data/prices.json": "2"})
    impact = Impact(repo.change())
    assert impact.tests[0].why == ("uses load, which may read data/prices.json",)
    assert impact.untested == []


def test_untested_lists_code_and_files_that_no_test_reaches(repo):
    cart = "class Cart:\n    def total(self):\n        return 1\n"
    test = "from pkg.core import Cart\ndef test_it():\n    assert Cart().total()"
    repo.commit(OTHERS | {"pkg/core.py": cart, "tests/test_it.py": test, "web/app.js": "1"})
    repo.write({"web/app.js": "2"})
    repo.write(
        {"pkg/core.py": cart.replace("1", "2") + "    def refund(self): ...\ndef audit(): ...\n"}
    )
    assert Impact(repo.change()).untested == [
        "pkg/core.py::Cart.refund",
        "pkg/core.py::audit",
        "web/app.js",
    ]


def test_new_code_that_nothing_uses_selects_no_test(repo):
    repo.commit(
        OTHERS | {"tests/test_it.py": "from pkg import other\ndef test_it():\n    other.rate()"}
    )
    repo.replace("pkg/other.py", "def rate", "def rate_of_change(): ...\ndef rate")
    impact = Impact(repo.change())
    assert (impact.tests, impact.untested) == ([], ["pkg/other.py::rate_of_change"])
