"""Changes that break a test without editing anything that it names."""

import pytest

from critic_tui.related.impact import Impact

OTHERS = {"app/__init__.py": "", "tests/test_a.py": "def test_other():\n    assert 1\n"}
TEST = "tests/unit/test_it.py"
USES = {TEST: "from app.core import f\ndef test_it():\n    assert f()\n"}
PLAIN = {TEST: "def test_it(thing):\n    assert thing\n"}
FIXTURE = "import pytest\n@pytest.fixture\ndef thing():\n    return 1\n"
F = "def f():\n    return 1\n"
CORE = "app/core.py"


def reading(expression, files):
    return USES | files | {CORE: f"def f():\n    return {expression}\n"}


CASES = {
    "moved test": ({"tests/test_it.py": PLAIN[TEST]}, PLAIN | {"tests/test_it.py": None}),
    "moved conftest": (
        PLAIN | {"tests/conftest.py": FIXTURE},
        {"tests/conftest.py": None, "tests/more/conftest.py": FIXTURE},
    ),
    "new package": (PLAIN, {"tests/unit/__init__.py": ""}),
    "lost package": (PLAIN | {"tests/unit/__init__.py": ""}, {"tests/unit/__init__.py": None}),
    "namesake": (PLAIN, {"tests/test_it.py": "def test_new():\n    assert 1\n"}),
    "shadowed module": (USES | {CORE: F}, {"app/core/__init__.py": ""}),
    "reordered": (USES | {CORE: f"A = 1\nB = A\n{F}"}, {CORE: f"B = A\nA = 1\n{F}"}),
    "reordered imports": (
        USES | {CORE: f"import app.a\nimport app.b\n{F}"},
        {CORE: f"import app.b\nimport app.a\n{F}"},
    ),
    "hint": (USES | {CORE: F}, {CORE: f"{F}def g(a: 'int' | None): ...\n"}),
    "registration": (
        USES
        | {
            "app/__init__.py": "from . import csv_\n",
            "app/csv_.py": "from .core import add\n@add\ndef csv(): ...\n",
            CORE: "R = []\nadd = R.append\ndef f():\n    return R\n",
        },
        {"app/__init__.py": ""},
    ),
    "migration": (
        USES | {CORE: F, "app/migrations/__init__.py": ""},
        {"app/migrations/0002_more.py": "import no_such\n"},
    ),
    "main": (
        {
            "app/__main__.py": "from app.core import f\nf()\n",
            CORE: F,
            TEST: "def test_it():\n    run(['python', '-m', 'app'])\n",
        },
        {CORE: F.replace("1", "2")},
    ),
    "base template": (
        reading("render('home.html')", {"templates/home.html": "{% extends 'base.html' %}"}),
        {"templates/base.html": "{% block"},
    ),
    "folder": (reading("open(f'config/{env}.yaml')", {}), {"config/test.yaml": "a: 1"}),
}


@pytest.mark.parametrize(("before", "after"), CASES.values(), ids=CASES)
def test_the_test_at_risk_is_listed(repo, before, after):
    repo.commit(OTHERS | before)
    repo.write(after)
    repo.git("add", "--all")
    assert f"{TEST}::test_it" in [test.id for test in Impact(repo.change()).tests]


def test_an_untracked_file_counts_only_among_its_kind(repo):
    table = "def test_it():\n    assert glob('tests/cases/*.json')\n"
    repo.commit({TEST: table, "tests/cases/a.json": "1"})
    repo.write({"tests/cases/notes.txt": "Mine."})
    assert Impact(repo.change()).tests == []
    repo.write({"tests/cases/b.json": "2"})
    assert [test.id for test in Impact(repo.change()).tests] == [f"{TEST}::test_it"]
