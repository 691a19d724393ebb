import subprocess
import sys

import pytest

from critic_tui.related.impact import Impact


def ids(repo):
    return [test.id.rpartition("::")[2] for test in Impact(repo.change()).tests]


def test_the_test_that_asserts_a_changed_message_is_first(repo):
    repo.commit(
        {
            "cart.py": """
                def check(amount):
                    if amount < 0:
                        return "refunds need a receipt"
                    return "thank you"
            """,
            "test_cart.py": """
                from cart import check
                def test_a(): assert check(1) == "thank you"
                def test_b(): assert check(-1) == "refunds need a receipt"
                def test_c(): assert check(2)
            """,
        }
    )
    repo.replace("cart.py", "refunds need a receipt", "no")
    assert ids(repo)[0] == "test_b"


def test_the_top_is_spread_over_the_changed_symbols(repo):
    many = "".join(f"def test_total_{n}():\n    assert total({n})\n" for n in range(60))
    repo.commit(
        {
            "cart.py": "def total(n):\n    return n + 1\n",
            "post.py": "def _fee():\n    return 1\ndef a():\n    return _fee()\n"
            "def b():\n    return a()\ndef send():\n    return b()\n",
            "test_cart.py": f"from cart import total\n{many}",
            "test_misc.py": "from post import send\ndef test_misc():\n    assert send()\n",
        }
    )
    repo.replace("cart.py", "1", "2")
    repo.replace("post.py", "1", "2")
    tests = Impact(repo.change()).tests
    assert "test_misc.py::test_misc" in [test.id for test in tests[:15]]
    assert len(tests) == 61
    risks = [test.risk for test in tests]
    assert risks == sorted(risks, reverse=True)
    assert 0 < risks[-1] <= risks[0] < 1


def test_unrelated_tests_are_left_out(repo):
    unrelated = "".join(f"def test_mail_{n}():\n    assert mail.send()\n" for n in range(40))
    repo.commit(
        {
            "cart.py": "def total(n):\n    return n + 1\n",
            "mail.py": "def send():\n    return True\n",
            "test_cart.py": "from cart import total\ndef test_total():\n    assert total(1)\n",
            "test_mail.py": f"import mail\n{unrelated}",
        }
    )
    repo.replace("cart.py", "1", "2")
    assert ids(repo) == ["test_total"]


def test_history_decides_between_equals(repo):
    test = "from cart import total\ndef test_{}():\n    assert total(1)\n"
    files = {"cart.py": "def total(n):\n    return n + 1\n"}
    repo.commit(files | {f"test_{name}.py": test.format(name) for name in "ab"})
    for n in range(3):
        repo.commit({"cart.py": f"{files['cart.py']}#{n}", "test_b.py": f"{test.format('b')}#{n}"})
    repo.replace("cart.py", "+ 1", "+ 2")
    assert ids(repo) == ["test_b", "test_a"]


@pytest.mark.parametrize("branch", [False, True])
def test_recorded_coverage_decides_between_equals(repo, branch):
    repo.commit(
        {
            "cart.py": "def total(n):\n    if n > 5:\n        return n - 1\n    return n\n",
            "test_cart.py": "from cart import total\n"
            + "".join(
                f"def test_{name}():\n    total({n})\n"
                for name, n in zip("abc", (1, 9, 2), strict=True)
            ),
            "run.py": "import test_cart as t\nt.test_a(), t.test_b(), t.test_c()",
            ".coveragerc": f"[run]\ndynamic_context = test_function\nbranch = {branch}",
            ".gitignore": ".coverage\n__pycache__",
        }
    )
    subprocess.run([sys.executable, "-m", "coverage", "run", "run.py"], cwd=repo.path, check=True)
    repo.replace("cart.py", "n - 1", "n - 2")
    before = repo.contents()
    first = Impact(repo.change()).tests[0]
    assert first.id == "test_cart.py::test_b"
    assert "ran the changed lines when coverage was recorded" in first.why
    assert repo.contents() == before
    repo.write({".coverage": b"damaged"})
    assert sorted(ids(repo)) == ["test_a", "test_b", "test_c"]
