import subprocess
import sys

import pytest

from critic_tui.related.impact import Impact

SUITE = {
    "src/shop/__init__.py": "",
    "src/shop/testing.py": """
        import unittest

        class ShopCase(unittest.TestCase):
            def helper(self): ...
    """,
    "tests/__init__.py": "",
    "tests/mixins.py": """
        class Checks:
            def test_shared(self): ...
            def test_replaced(self): ...

        class TestReusable:
            def test_reused(self): ...
    """,
    "tests/test_styles.py": """
        import sys
        import unittest
        from unittest import TestCase as Base

        import pytest
        from shop.testing import ShopCase

        from . import mixins
        from .mixins import TestReusable

        test_data = [1, 2]

        class TestTwice:
            def test_earlier(self): ...

        class TestTwice(TestTwice):
            def test_later(self): ...

        def test_plain(): ...
        test_alias = test_plain

        @pytest.mark.parametrize("n", [1, 2])
        def test_parameters(n): ...

        @pytest.fixture
        def test_fixture(): ...

        def helper():
            def test_nested(): ...

        if sys.version_info >= (3,):
            def test_conditional(): ...

        class TestOuter:
            def test_method(self): ...
            class TestInner:
                def test_inner(self): ...

        class TestWithInit:
            def __init__(self): ...
            def test_never(self): ...

        class NotCollected:
            def test_never(self): ...

        class TestHidden:
            __test__ = False
            def test_never(self): ...

        class TestShown(TestHidden):
            __test__ = True

        class Prices(mixins.Checks, ShopCase):
            test_replaced = None
            def testCamelCase(self): ...

        class Renamed(Base):
            def test_renamed_base(self): ...

        class Single(unittest.TestCase):
            def runTest(self): ...
    """,
    "tests/cart_test.py": "def test_suffix(): ...",
    "tests/conftest.py": "collect_ignore = ['legacy']",
    "tests/legacy/test_old.py": "def test_never(): ...",
    "tests/slow/test_slow.py": "def test_never(): ...",
    "tests/build/test_built.py": "def test_never(): ...",
    "examples/test_example.py": "def test_never(): ...",
    "pyproject.toml": """
        [tool.pytest.ini_options]
        testpaths = ["tests"]
        pythonpath = ["src"]
        addopts = "--ignore=tests/slow"
    """,
}
RENAMED = {
    "checks/check_cart.py": """
        def it_adds(): ...
        def test_never(): ...
        class CartSuite:
            def it_sums(self): ...
    """,
    "checks/test_never.py": "def it_is_ignored(): ...",
}
OPTIONS = "python_files = check_*.py\npython_classes = *Suite\npython_functions = it_\n"


def discovered(repo, files):
    repo.commit(files)
    return {test.id: test for test in Impact(repo.change()).project.tests}


def collected_by_pytest(repo):
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-p", "no:asyncio"]
    output = subprocess.run(command, cwd=repo.path, capture_output=True, text=True).stdout
    return {line.partition("[")[0] for line in output.partition("\n\n")[0].split("\n")}


@pytest.mark.parametrize(
    "files",
    [SUITE, RENAMED | {"setup.cfg": f"[tool:pytest]\n{OPTIONS}"}],
    ids=["styles", "renamed"],
)
def test_agrees_with_pytest(repo, files):
    assert set(discovered(repo, files)) == collected_by_pytest(repo)


def test_each_root_has_its_own_settings(repo):
    files = {f"one/{path}": text for path, text in RENAMED.items()}
    files |= {"one/tox.ini": f"[pytest]\n{OPTIONS}", "two/test_b.py": "def test_b(): ..."}
    assert set(discovered(repo, files)) == {
        "one/checks/check_cart.py::it_adds",
        "one/checks/check_cart.py::CartSuite::it_sums",
        "two/test_b.py::test_b",
    }


def test_django_layout(repo):
    app = """
        from django.test import TestCase

        def test_helper(): ...

        class Orders(TestCase):
            def test_order(self): ...
    """
    assert set(discovered(repo, {"orders/tests.py": app})) == {
        "orders/tests.py::Orders::test_order"
    }


@pytest.mark.parametrize("settings", ["[tool.pytest", "[tool]\npytest = 3"])
def test_broken_settings_leave_the_defaults(repo, settings):
    files = {"pyproject.toml": settings, "tox.ini": "pytest", "test_a.py": "def test_a(): ..."}
    assert set(discovered(repo, files)) == {"test_a.py::test_a"}


def test_generated_tests_are_listed_by_their_class_or_file(repo):
    tests = discovered(
        repo,
        {
            "test_cases.py": """
                import unittest

                class Cases(unittest.TestCase): ...

                for n in range(3):
                    setattr(Cases, f"test_{n}", lambda self: None)
            """,
            "test_module.py": """
                for n in range(3):
                    globals()[f"test_{n}"] = lambda: None
            """,
        },
    )
    assert {name: test.generated for name, test in tests.items()} == {
        "test_cases.py::Cases": True,
        "test_module.py": True,
    }


def test_only_unconditional_skips_count(repo):
    tests = discovered(
        repo,
        {
            "test_a.py": """
                import sys, unittest, pytest

                @pytest.mark.skip(reason="slow")
                def test_skip(): ...

                @pytest.mark.xfail
                def test_xfail(): ...

                @pytest.mark.skipif(sys.platform == "win32", reason="paths")
                def test_skipif(): ...

                @pytest.mark.xfail(sys.platform == "win32", reason="paths")
                def test_xfail_if(): ...

                def test_call():
                    pytest.skip("later")

                def test_call_after_check():
                    assert sys.path
                    pytest.skip("the rest is for later")

                @unittest.skip("old")
                class Old(unittest.TestCase):
                    def test_method(self): ...
            """,
            "test_b.py": "import pytest\npytestmark = [pytest.mark.skip]\ndef test_marked(): ...",
        },
    )
    assert {name.rpartition("::")[2]: test.skipped for name, test in tests.items()} == {
        "test_skip": "skipped: slow",
        "test_xfail": "expected to fail",
        "test_skipif": None,
        "test_xfail_if": None,
        "test_call": "skipped: later",
        "test_call_after_check": None,
        "test_method": "skipped: old",
        "test_marked": "skipped",
    }
