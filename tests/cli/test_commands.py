import subprocess
import sys

import pytest

from tests.support.server import fails
from tests.support.shop import DISCOUNT, PRICES, TOTAL, break_discount


def test_json_follows_the_contract(broken, critic):
    broken.write({"poetry.lock": "x"})
    broken.git("add", "--all")
    ran = critic.check("--no-model")
    report, test = ran.json, ran.tests[TOTAL]
    assert (ran.code, report["schema"], ran.verdict, report["build"]) == (
        0,
        1,
        "unchecked",
        "unknown",
    )
    assert (test["status"], test["source"], test["confidence"]) == ("unjudged", None, None)
    assert "discount" in test["why"][0]
    assert 0 < test["risk"] <= 1
    assert (report["omitted"], report["usage"]["requests"]) == (["poetry.lock"], 0)


def test_tests_prints_ids_that_pytest_takes(broken, critic):
    ids = critic("tests").out.split()
    assert ids == list(critic.check("--no-model").tests)
    assert critic("tests", "--max-tests", "1").out.split() == ids[:1]
    assert {DISCOUNT, TOTAL} <= {*ids}
    done = subprocess.run([sys.executable, "-B", "-m", "pytest", "-q", *ids], capture_output=True)
    assert b"2 failed" in done.stdout


def test_without_a_terminal_critic_is_check(broken, critic, monkeypatch, tmp_path):
    expected = critic("check", "--no-model").out
    monkeypatch.chdir(tmp_path)
    assert critic("-C", broken.path, "--no-model").out == expected
    assert critic("-C", broken.path, "check", "--no-model").out == expected


def test_a_patch_on_standard_input(broken):
    patch = broken.git("diff")
    broken.git("checkout", ".")
    done = subprocess.run(
        ["critic", "tests", "--patch", "-"], input=patch, text=True, capture_output=True
    )
    assert TOTAL in done.stdout


def test_no_change_needs_no_model(shop, critic):
    ran = critic("check")
    assert (ran.code, "No change" in ran.out) == (0, True)


def test_settings_come_from_the_base_and_flags_win(shop, server, critic, monkeypatch):
    shop.commit({".critic.toml": "\ufeffmax_tests = 1\r\nreview = false\r\n".encode()})
    break_discount(shop)
    shop.write({".critic.toml": "max_tests = 0\n"})
    assert len(critic.check().statuses) == 1
    monkeypatch.setenv("CRITIC_MAX_TESTS", "2")
    assert len(critic.check().statuses) == 2
    assert len(critic.check("--max-tests", "3").statuses) == 3


@pytest.mark.parametrize(
    ("config", "flags", "words"),
    [
        ("", ["-C", "/"], "not in a git work tree"),
        ("", ["-C", "nowhere"], "not a directory"),
        ("", ["--base", "nope"], "unknown ref 'nope'"),
        ("", ["--patch", PRICES], "does not apply"),
        ("", ["--tests-from", "nope"], "neither a file nor a ref"),
        ("", ["--test", "tests/test_cart.py::nope"], "names no test"),
        ("", ["--task-file", "nope"], "cannot read the task file"),
        ("", ["--budget", "-1"], "--budget"),
        ("", ["--budget", "nan"], "--budget"),
        ("", ["--nope"], "No such option"),
        ("max_test = 3", [], "Did you mean max_tests?"),
        ("max_tests = 'many'", [], "bad value for max_tests"),
        ("max_tests = -1", [], "bad value for max_tests"),
        ("max_tests =", [], "not valid TOML"),
        ("base_url = 'http://127.0.0.1:1'", [], "may not set base_url"),
        ("budget = 100", [], "may not set budget"),
        ("model_command = 'true'", [], "may not set model_command"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(shop, critic, config, flags, words):
    shop.commit({".critic.toml": config})
    break_discount(shop)
    before = shop.contents()
    ran = critic("check", *flags)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert words in ran.err
    assert shop.contents() == before


def test_a_models_text_stays_text(broken, server, critic):
    server.script = lambda call: fails(explanation="\x1b]0;owned\x07 [/] \u202eback")
    assert r"\x1b]0;owned\x07 [/] \u202eback" in critic("check", "--no-review").out


def test_a_projects_modules_are_never_imported(broken):
    trap = "open('imported', 'w')\n"
    broken.write(dict.fromkeys(["git.py", "click.py", "json.py", "sitecustomize.py"], trap))
    assert subprocess.run(["critic", "check", "--no-model"]).returncode == 0
    assert not (broken.path / "imported").exists()


def test_help_imports_nothing_heavy():
    code = "import sys; from critic_tui.cli.main import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "Usage: critic" in loaded
    assert not {"anthropic", "textual", "git", "pydantic", "asyncio"} & {
        *loaded.split("\n")[-2].split()
    }
