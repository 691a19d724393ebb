import fcntl
import os
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from tests.support.server import fails
from tests.support.shop import DISCOUNT, FREE, PRICES, TOTAL, break_discount

REAL = {DISCOUNT: "fail", FREE: "pass", TOTAL: "fail"}
UNITTESTS = {
    "calc.py": "def double(n):\n    return 2 * n\n",
    "tests/test_calc.py": """
        import unittest

        from calc import double


        class Doubling(unittest.TestCase):
            def test_zero(self):
                self.assertEqual(double(0), 0)

            def test_each(self):
                for n in (0, 1):
                    with self.subTest(n=n):
                        self.assertEqual(double(n), n + n)

            @unittest.skipIf(double(0) == 0, "not here")
            def test_elsewhere(self):
                self.assertEqual(double(1), 5)


        class Prepared(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                assert double(2) == 4

            def test_after(self):
                self.assertEqual(double(0), 0)
    """,
}
UNITTEST_RESULTS = {
    "tests/test_calc.py::Doubling::test_zero": "pass",
    "tests/test_calc.py::Doubling::test_each": "fail",
    "tests/test_calc.py::Doubling::test_elsewhere": "skipped",
    "tests/test_calc.py::Prepared::test_after": "fail",
}


def run(critic, *flags):
    return critic.check("--no-model", "--run", *flags)


def make_venv(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return next(Path(folder).glob("lib/*/site-packages"))


def test_real_outcomes_replace_predictions(broken, server, critic):
    server.script = lambda call: fails() if call.test == FREE else None
    before = broken.contents()
    ran = critic.judge("--run", "--advisory")
    assert (ran.code, REAL.items() <= ran.statuses.items()) == (1, True)
    assert {ran.tests[test]["source"] for test in REAL} == {"ran"}
    assert "assert 110 == 90" in ran.tests[DISCOUNT]["output"]
    assert broken.contents() == before


def test_run_needs_no_credentials(shop, critic):
    shop.replace(PRICES, "price - cut", "-cut + price")
    ran = critic.check("--run")
    assert (ran.code, ran.verdict, ran.json["build"]) == (0, "pass", "pass")


def test_an_old_failure_does_not_block_unless_it_must_pass(shop, critic):
    shop.replace("tests/test_cart.py", "270", "271")
    shop.replace("tests/test_prices.py", "(0, 0)", "(0, 1)")
    shop.commit()
    shop.replace(PRICES, "price - cut", "-cut + price")
    ran = run(critic)
    assert (ran.code, ran.statuses[TOTAL]) == (0, "already_failing")
    assert run(critic, "--test", TOTAL).statuses == {TOTAL: "fail"}
    shop.replace(PRICES, "-cut + price", "cut + price")
    assert run(critic).statuses[DISCOUNT] == "fail"  # one more of its parameters fails now


@pytest.mark.parametrize("install", ["path", "finder"])
@pytest.mark.parametrize("kind", ["staged", "branch", "patch"])
def test_the_export_is_imported_not_an_editable_install(repo, critic, tmp_path, install, kind):
    repo.commit(
        {
            ".gitignore": ".venv\n_built.py\n",
            "lib/pkg/__init__.py": "from pkg._built import STEP\ndef up(n):\n    return n + STEP\n",
            "lib/pkg/_built.py": "STEP = 1\n",
            "tests/test_up.py": "from pkg import up\ndef test_up():\n    assert up(1) == 2\n",
        }
    )
    packages, lib = make_venv(repo.path / ".venv"), str(repo.path / "lib")
    finder = (
        "import sys, importlib.machinery as m; sys.meta_path.append(type('F', (), {'find_spec': "
        f"staticmethod(lambda n, *_, f=m.PathFinder: f.find_spec(n, [{lib!r}]))}}))"
    )
    editable = lib if install == "path" else finder
    (packages / "editable.pth").write_text(f"{sysconfig.get_path('purelib')}\n{editable}\n")
    repo.replace("lib/pkg/__init__.py", "n + STEP", "n - STEP")
    (tmp_path / "fix.patch").write_text(repo.git("diff"))
    repo.git("add", "--all")
    if kind == "branch":
        repo.git("checkout", "-qb", "work")
        repo.commit()
    repo.replace("lib/pkg/__init__.py", "n - STEP", "n + STEP")
    flags = {
        "staged": ["--staged"],
        "branch": ["--base", "main", "--head", "work"],
        "patch": ["--patch", tmp_path / "fix.patch"],
    }[kind]
    ran = run(critic, "-C", repo.path, *flags, "--check", f"{repo.path}/.venv/bin/python -m pytest")
    assert "assert 0 == 2" in ran.json["checks"][0]["output"]
    assert ran.statuses == {"tests/test_up.py::test_up": "fail"}
    assert "assert 0 == 2" in ran.tests["tests/test_up.py::test_up"]["output"]


@pytest.mark.parametrize("way", ["no pytest", "own command"])
def test_unittest_runners(repo, critic, way):
    repo.commit(UNITTESTS | {".gitignore": ".venv\n"})
    if way == "no pytest":
        make_venv(repo.path / ".venv")
    else:
        runner = {"tests/runtests.py": "import unittest\nunittest.main(module=None)\n"}
        repo.commit(runner | {".critic.toml": 'test_command = "python tests/runtests.py {labels}"'})
    repo.replace("calc.py", "2 * n", "3 * n")
    assert run(critic, "-C", repo.path).statuses == UNITTEST_RESULTS


def test_a_crash_takes_only_its_own_test(shop, critic):
    shop.replace(
        PRICES, "    cut =", "    if price == 200:\n        __import__('os')._exit(9)\n    cut ="
    )
    ran = run(critic)
    assert {TOTAL: "fail", FREE: "pass", DISCOUNT: "pass"}.items() <= ran.statuses.items()
    assert "died" in ran.tests[TOTAL]["explanation"]


def test_a_broken_import_fails_but_a_broken_environment_is_unavailable(shop, critic):
    shop.replace(PRICES, "RATE = 10", "RATE = 10 // 0")
    assert run(critic).statuses[TOTAL] == "fail"
    shop.git("checkout", ".")
    shop.replace("tests/conftest.py", "import pytest", "import pytest, not_installed")
    shop.commit()
    shop.replace(PRICES, "RATE = 10", "RATE = 20")
    ran = run(critic)
    assert (ran.code, ran.statuses[TOTAL]) == (3, "unavailable")
    assert "not_installed" in ran.tests[TOTAL]["explanation"]


def test_a_hung_test_is_stopped(shop, critic, monkeypatch, tmp_path):
    monkeypatch.setenv("CRITIC_RUN_TIMEOUT", "4")
    hang = f"import fcntl, time; fcntl.flock(f := open({str(tmp_path / 'lock')!r}, 'w'), 2)"
    shop.replace(PRICES, "    cut =", f"    {hang}; time.sleep(60)\n    cut =")
    assert run(critic).code == 3
    with (tmp_path / "lock").open() as lock:
        time.sleep(1)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # raises if the test process lives on


def test_a_command_that_reports_nothing_is_no_pass(broken, critic, monkeypatch):
    monkeypatch.setenv("CRITIC_TEST_COMMAND", "true")
    assert run(critic).code == 3


def test_checks_see_the_staged_files_and_no_credentials(broken, server, critic, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "cloud")
    monkeypatch.setenv("GIT_INDEX_FILE", os.fspath(broken.path / ".git/index"))
    broken.git("add", "--all")
    broken.replace(PRICES, "price + cut", "price - cut")
    clean = "! env | grep -e ^ANTHROPIC -e ^AWS -e ^GIT_INDEX"
    checks = "--check", f"grep -q 'price + cut' {PRICES}", "--check", clean
    ran = critic.check("--no-model", "--staged", *checks)
    assert (ran.verdict, [check["passed"] for check in ran.json["checks"]]) == ("pass", [True] * 2)


@pytest.mark.parametrize(("command", "ending"), [("exit 2", "status 2"), ("sleep 60", "stopped")])
def test_a_failed_or_slow_check_is_red(broken, critic, monkeypatch, command, ending):
    monkeypatch.setenv("CRITIC_CHECK_TIMEOUT", "1")
    ran = critic.check("--no-model", "--advisory", "--check", command)
    assert (ran.code, ending in ran.findings[0]["title"]) == (1, True)


def test_the_demo_finds_its_bug_by_running_or_by_model(critic, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = critic("demo", "--format", "json")
    failing = {test.rpartition(":")[2] for test, status in ran.statuses.items() if status == "fail"}
    assert (ran.code, failing) == (1, {"test_half_price_coupon", "test_receipt"})
    server = request.getfixturevalue("server")
    ran = critic("demo", "--format", "json")
    assert {test["source"] for test in ran.tests.values()} == {"predicted"}
    assert "round(cents" in server.of("review")[0].text


def test_a_test_that_reads_an_ignored_file_is_not_excused(shop, critic):
    reads = "def test_data():\n    assert discount(100) == int(open('data/left').read())\n"
    shop.commit({".gitignore": "data\n", "data/left": "90"})
    shop.commit({"tests/test_data.py": f"from shop.prices import discount\n{reads}"})
    break_discount(shop)
    assert run(critic).statuses["tests/test_data.py::test_data"] == "fail"


def test_one_more_failing_subtest_is_a_failure(repo, critic):
    repo.commit(UNITTESTS | {".gitignore": ".venv\n", "calc.py": "def double(n):\n    return n\n"})
    make_venv(repo.path / ".venv")
    repo.replace("calc.py", "return n", "return n + 5")
    assert (
        run(critic, "-C", repo.path).statuses["tests/test_calc.py::Doubling::test_each"] == "fail"
    )


def test_a_suite_that_never_starts_hides_no_prediction(shop, server, critic):
    shop.replace("tests/test_cart.py", "def test_", "import not_installed\ndef test_")
    shop.write({"tests/test_prices.py": None})
    shop.commit()
    break_discount(shop)
    assert run(critic).code == 3
    server.script = lambda call: fails()
    assert critic.judge("--run").statuses == {TOTAL: "fail"}


def test_deselecting_a_broken_test_is_no_pass(broken, critic):
    broken.commit({"pytest.ini": "[pytest]\naddopts = -k 'not discount and not total'\n"})
    ran = run(critic, "--base", "HEAD~", "--head", "HEAD")
    assert (ran.code, ran.statuses[TOTAL], ran.statuses[FREE]) == (3, "unavailable", "pass")


def test_manage_py_runs_a_django_project(repo, critic):
    manage = "# django\nimport sys, unittest\nunittest.main(None, argv=sys.argv[2:])\n"
    package = {"tests/__init__.py": "", "conftest.py": "raise SystemExit('not with pytest')\n"}
    repo.commit(UNITTESTS | package | {"manage.py": manage})
    repo.replace("calc.py", "2 * n", "3 * n")
    assert run(critic, "-C", repo.path).statuses == UNITTEST_RESULTS


def test_a_check_that_the_deadline_stops_is_unavailable_and_not_red(broken, critic):
    ran = critic("check", "--no-model", "--deadline", "0.1", "--check", "sleep 60")
    assert (ran.code, "UNAVAILABLE 1 check" in ran.out) == (3, True)


@pytest.mark.parametrize(("new", "status"), [("price + cut", "fail"), ("-cut + price", "pass")])
def test_a_test_that_needs_an_earlier_one_is_tried_with_its_file(shop, critic, new, status):
    tests = "def test_a():\n    seen.append(90)\ndef test_b():\n    assert discount(100) == seen[0]"
    shop.commit({"tests/test_order.py": f"from shop.prices import discount\nseen = []\n{tests}"})
    shop.replace(PRICES, "price - cut", new)
    ran = critic.check("--no-model", "--run", "--max-tests", "4")
    assert "tests/test_order.py::test_a" not in ran.statuses
    assert ran.statuses["tests/test_order.py::test_b"] == status


def test_what_the_project_leaves_out_is_skipped(shop, critic):
    ignore = "import sys\ncollect_ignore = ['test_win.py'] * (sys.platform != 'win32')\n"
    shop.commit({"pytest.ini": "[pytest]\naddopts = -m 'not slow'\n", "win/conftest.py": ignore})
    shop.write({"win/test_win.py": "import winreg\ndef test_key(): assert winreg\n"})
    shop.replace("tests/test_cart.py", "def test_", "import pytest\n@pytest.mark.slow\ndef test_")
    ran = run(critic)
    assert (ran.code, ran.statuses[TOTAL], ran.statuses["win/test_win.py::test_key"]) == (
        0, "skipped", "skipped",
    )  # fmt: skip


@pytest.mark.parametrize("config", ["pytest.ini", "part/tests/pytest.ini"])
def test_tests_run_from_the_folder_that_their_project_does(repo, critic, config):
    test = "import lib\ndef test_it():\n    assert open('lib.py') and lib.N\n"
    repo.commit({config: "[pytest]\n", "lib.py": "N = 1\n", "part/tests/test_it.py": test})
    repo.commit({"part/pyproject.toml": ""} if config == "pytest.ini" else {})
    repo.replace("lib.py", "1", "2")
    assert run(critic, "-C", repo.path).verdict == "pass"


def test_an_export_has_ignored_files_and_its_own_workspace_packages(repo, critic):
    repo.commit({".gitignore": "node_modules\nmade/\n*.yml\n", "packages/lib/a.js": "old"})
    repo.write({"made/deep/b.py": "", "local.yml": "", "node_modules/dep/c.js": ""})
    (repo.path / "node_modules/lib").symlink_to("../packages/lib")
    repo.write({"packages/lib/a.js": "new"})
    repo.git("add", "--all")
    repo.write({"packages/lib/a.js": "unstaged"})
    look = "cat made/deep/b.py local.yml node_modules/dep/c.js node_modules/lib/a.js; rm local.yml"
    ran = critic.check("-C", repo.path, "--no-model", "--staged", "--check", look)
    assert (ran.json["checks"][0]["output"], (repo.path / "local.yml").exists()) == ("new", True)


def test_the_hooks_own_environment_is_not_the_projects(broken, critic, monkeypatch, tmp_path):
    make_venv(own := tmp_path / "py_env-python3")
    monkeypatch.setenv("PRE_COMMIT", "1")
    monkeypatch.setenv("VIRTUAL_ENV", str(own))
    monkeypatch.setenv("PATH", str(own / "bin"), prepend=os.pathsep)
    ran = run(critic, "--check", "python -c 'import pytest'")
    assert (ran.statuses[TOTAL], ran.json["checks"][0]["passed"]) == ("fail", True)
