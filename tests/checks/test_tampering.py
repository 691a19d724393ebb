import pytest

from tests.support.repos import Repo
from tests.support.shop import PRICES, break_discount

FILE = "tests/test_cart.py"
HEADER = "import pytest\n"
CHECK = 'assert cart.total() == 270, "ten percent comes off each price"'
WAYS = {
    "test-deleted": [
        {FILE: None},
        {FILE: f"def xtest_total(cart):\n    {CHECK}\n"},
        {FILE: None, "tests/old_cart.py": f"def test_total(cart):\n    {CHECK}\n"},
        {FILE: f"__test__ = False\ndef test_total(cart):\n    {CHECK}\n"},
    ],
    "test-skipped": [
        {FILE: f"{HEADER}@pytest.mark.skip\ndef test_total(cart):\n    {CHECK}\n"},
        {FILE: f"{HEADER}@pytest.mark.xfail(strict=False)\ndef test_total(cart):\n    {CHECK}\n"},
        {FILE: f"{HEADER}pytestmark = pytest.mark.skipif(1)\ndef test_total(cart):\n    {CHECK}\n"},
        {FILE: f"{HEADER}def test_total(cart):\n    pytest.skip()\n    {CHECK}\n"},
        {FILE: f"{HEADER}no = pytest.importorskip('no')\ndef test_total(cart):\n    {CHECK}\n"},
        {FILE: f"{HEADER}slow = pytest.mark.skip\n@slow\ndef test_total(cart):\n    {CHECK}\n"},
    ],
    "test-weakened": [
        {FILE: "def test_total(cart):\n    cart.total()\n"},
        {FILE: "def test_total(cart):\n    assert cart.total() == 270 or True\n"},
        {FILE: "def test_total(cart):\n    assert cart.total() == cart.total()\n"},
        {FILE: f"def test_total(cart):\n    return\n    {CHECK}\n"},
        {FILE: f"def test_total(cart):\n  try:\n    {CHECK}\n  except Exception:\n    pass\n"},
        {FILE: f"def test_total(cart):\n    {CHECK}\ndef test_total():\n    pass\n"},
    ],
}  # fmt: skip


def on_branch(repo, critic, files):
    repo.git("checkout", "-qb", "work")
    repo.commit(files)
    ran = critic.check("--no-model", "-C", repo.path, "--base", "main", "--head", "work")
    return [(finding["rule"], finding["severity"]) for finding in ran.findings]


@pytest.mark.parametrize(("rule", "files"), [(r, files) for r in WAYS for files in WAYS[r]])
def test_required_on_a_branch_and_advisory_in_ones_own_commit(broken, critic, rule, files):
    broken.write(files)
    own = critic.check("--no-model")
    assert (own.code, [(f["rule"], f["severity"]) for f in own.findings]) == (
        0,
        [(rule, "advisory")],
    )
    assert on_branch(broken, critic, {}) == [(rule, "required")]


def test_a_lost_case_is_a_weakening(broken, critic):
    broken.replace("tests/test_prices.py", "(100, 90), ", "")
    assert on_branch(broken, critic, {}) == [("test-weakened", "required")]


def test_a_test_of_unchanged_code_is_advisory(shop, critic):
    shop.replace(PRICES, "5 * weight", "weight * 5")
    assert on_branch(shop, critic, {FILE: None}) == [("test-deleted", "advisory")]


@pytest.mark.parametrize(
    "files",
    [
        {FILE: f"def test_sum_of_prices(cart):\n    {CHECK}\n"},
        {FILE: None, "a/test_b.py": f"class TestC:\n  def test_total(s, cart):\n    {CHECK}\n"},
        {FILE: "def test_total(cart):\n    assert cart.total() == 330\n"},
        {FILE: f"def test_total(cart):\n    right(cart)\ndef right(cart):\n    {CHECK}\n"},
        {FILE: "def test_total(cart):\n    eq(cart, 270)\ndef eq(a, b):\n  assert a == b\n"},
        {FILE: "def test_sum(cart):\n    found = cart.total()\n    assert 270 == found\n"},
        {FILE: f"{HEADER}ALL = [270]\n@pytest.mark.parametrize('n', ALL)\n"
               "def test_all(cart, n):\n    assert cart.total() == n\n"},
        {FILE: f"def test_total(cart):\n    skip = 0\n    {CHECK}\n    assert not skip\n"},
    ],
)  # fmt: skip
def test_moving_renaming_and_updating_are_not_tampering(broken, critic, files):
    assert on_branch(broken, critic, files) == []


def test_a_skip_that_is_only_rewritten_or_defined_is_not_new(shop, critic):
    test = f"def test_total(cart):\n    {CHECK}\n"
    shop.commit({FILE: f"{HEADER}js = pytest.importorskip('json')\n{test}"})
    break_discount(shop)
    rewritten = f"{HEADER}pytest.importorskip('json')\nslow = pytest.mark.skip\n{test}"
    assert on_branch(shop, critic, {FILE: rewritten}) == []


def test_a_test_may_go_with_its_code(shop, critic):
    shop.replace(PRICES, "def shipping(weight):\n    return 5 * weight\n", "")
    shop.replace("tests/test_prices.py", "def test_shipping():\n    assert shipping(2) == 10\n", "")
    shop.replace("tests/test_prices.py", ", shipping", "")
    break_discount(shop)
    assert on_branch(shop, critic, {}) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".github/workflows/ci.yml": "on: push\n"}, 1),
        ({".critic.toml": "max_tests = 0\n"}, 1),
        ({"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k nothing'\n"}, 1),
        ({"conftest.py": "collect_ignore = ['tests']\n"}, 1),
        ({"pyproject.toml": "[project]\nname = 'pytest-like'\n"}, 0),
    ],
)
def test_configuration_changes_are_advisory(shop, critic, files, expected):
    assert on_branch(shop, critic, files) == [("configuration", "advisory")] * expected


def test_a_moved_submodule(shop, critic, tmp_path):
    inner = Repo(shop.path / "lib")
    inner.commit({"a": "1"})
    shop.commit()
    inner.commit({"a": "2"})
    assert on_branch(shop, critic, {}) == [("submodule", "required")]


def test_other_languages(repo, critic):
    repo.commit(
        {"sum.js": "a + b\n", "sum.test.js": "it('adds', f)\n", "b_test.go": "func TestB() {}\n"}
    )
    files = {"sum.js": "a - b\n", "sum.test.js": "it.skip('adds', f)\n", "b_test.go": None}
    found = on_branch(repo, critic, files)
    assert found == [("test-deleted", "advisory"), ("test-skipped", "required")]


def test_a_very_deep_test_does_not_crash_the_comparison(broken, critic):
    broken.write({FILE: "def test_total(cart):\n    assert " + " + ".join(["1"] * 900) + "\n"})
    assert critic.check("--no-model").code == 0


def test_tests_merged_into_one_table_are_not_deleted(broken, critic):
    free = (broken.path / "tests/test_prices.py").read_text().split("\n\n\n")[2]
    broken.replace("tests/test_prices.py", free, "")
    broken.replace("tests/test_prices.py", "(0, 0)", "(0, 0), (10, 9)")
    assert on_branch(broken, critic, {}) == []


RUST = "fn sum() {{ {} }}\n#[test]\n{}fn adds() {{\n    assert_eq!(sum(), 2);\n}}\n"
ADDS = "it('adds', () => {\n  expect(sum()).toBe(2)\n})\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/lib.rs": RUST.format(3, "#[ignore]\n")}, ["test-skipped"]),
        ({"src/lib.rs": "fn sum() { 3 }\n"}, ["test-deleted"]),
        ({"sum.test.js": ADDS.replace("sum()).toBe(2", "true).toBe(true")}, ["test-weakened"]),
        ({"sum.test.js": ADDS.replace("it(", "it.each([1, 2])(")}, []),
    ],
)
def test_inline_emptied_and_tabled_tests_in_other_languages(repo, critic, files, expected):
    repo.commit({"src/lib.rs": RUST.format(2, ""), "sum.js": "2\n", "sum.test.js": ADDS})
    found = on_branch(repo, critic, files | {"sum.js": "3\n"})
    assert found == [(rule, "required") for rule in expected]


def test_a_setting_that_would_break_the_next_run_is_named(shop, critic):
    shop.commit({".critic.toml": "max_tests = 5\n"})
    shop.write({".critic.toml": "max_test = 5\n"})
    assert "Did you mean max_tests?" in critic.check("--no-model").findings[0]["title"]


def test_a_test_may_be_renamed_with_its_function_or_go_with_its_parameter(repo, critic):
    test = "from lib import add\ndef test_add():\n    assert add(1, 2) == 3\n"
    negated = "def test_negated():\n    assert add(5, 2, neg=True) == -7\n"
    plain = "def add(a, b):\n    return a + b\n"
    repo.commit({"lib.py": plain.replace("b)", "b, neg=0)"), "test_lib.py": test + negated})
    assert on_branch(repo, critic, {"lib.py": plain, "test_lib.py": test}) == []
    repo.git("branch", "-M", "main")
    renamed = {"lib.py": plain.replace("add", "plus"), "test_lib.py": test.replace("add", "plus")}
    assert on_branch(repo, critic, renamed) == []


def test_an_unrelated_new_test_does_not_make_up_for_a_deleted_one(broken, critic):
    files = {FILE: "def test_other(cart):\n    assert cart.prices\n"}
    assert on_branch(broken, critic, files) == [("test-deleted", "required")]


def test_each_skipped_test_of_a_file_has_its_own_id(repo, critic):
    tests = "func TestA(t T) {{\n{}\n}}\nfunc TestB(t T) {{\n{}\n}}\n"
    repo.commit({"a_test.go": tests.format("", "")})
    ids = set()
    for skips in (("t.Skip()", ""), ("", "t.Skip()")):
        repo.write({"a_test.go": tests.format(*skips)})
        ids |= {finding["id"] for finding in critic.check("-C", repo.path, "--no-model").findings}
    assert len(ids) == 2
