import json

import pytest

from critic_tui.evaluation.dataset import load_candidates
from critic_tui.evaluation.sampling import sample
from tests.evaluation.study import GOOD, NEW_TEST, WRONG, patch_of
from tests.support.shop import SHIPPING


def complaint(ran):
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1), ran.err
    return ran.err


def test_a_malformed_row_names_its_file_and_line(study):
    without_truth = {key: value for key, value in GOOD.items() if key != "resolved"}
    for line, cause in [
        (b'{"instance_id": "shop-1", ', "not JSON"),
        (b"[]", "not an object"),
        (b'{"agent": "caf\xe9"}', "not UTF-8"),
        (without_truth, "resolved: Field required"),
        (GOOD | {"resolved": "perhaps"}, "resolved: "),
        (GOOD | {"tests_passed": "test_one"}, "tests_passed: "),
        (GOOD | {"tests_failed": [SHIPPING]}, "both passed and failed"),
        (GOOD | {"instance_id": "shop-9"}, "shop-9 is not in"),
    ]:
        written = line if isinstance(line, bytes) else json.dumps(line).encode()
        study.candidates.write_bytes(json.dumps(GOOD).encode() + b"\n\n" + written)
        said = complaint(study.run("always-pass"))
        assert f"{study.candidates}:3: " in said
        assert cause in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same_figures(study, encoding):
    clean = study.run("similarity", clones=None).json
    for path in (study.instances, study.candidates):
        path.write_bytes(path.read_text().replace("\n", "\r\n \r\n").encode(encoding))
    assert study.run("similarity", clones=None).json | {"seconds": 0} == clean | {"seconds": 0}


def test_an_array_is_read_as_its_rows_would_be(study):
    study.candidates.write_text(json.dumps([GOOD, WRONG], indent=1))
    assert study.run("always-pass").json["builds"]["accuracy"] == 0.5
    study.candidates.write_text(json.dumps([GOOD, {}], indent=1))
    assert "patches.jsonl, item 2: instance_id" in complaint(study.run("always-pass"))


def test_swe_benchs_own_fields_are_enough_to_measure_builds(study):
    study.task |= {"FAIL_TO_PASS": json.dumps([NEW_TEST]), "PASS_TO_PASS": "[]"}
    row = {"instance_id": "shop-1", "model_name_or_path": "a", "resolved": False}
    study.write(row | {"model_patch": patch_of("shop/prices.py", "5 * weight", "(")})
    data = study.run("static").json
    assert (data["builds"]["f1_fail"], data["tests"]["count"]) == (1, 0)


def test_a_missing_clone_or_commit_says_what_to_fetch(study):
    assert "git clone --bare https://github.com/acme/shop" in complaint(
        study.run("static", clones="empty")
    )
    study.task["base_commit"] = "1" * 40
    study.write(GOOD)
    assert f"fetch https://github.com/acme/shop {'1' * 40}" in complaint(study.run("static"))


def test_flags_that_would_be_ignored_or_lose_a_file_are_refused(study):
    for method, flags, cause in [
        ("static", ["--batch"], "asks no model"),
        ("holistic", ["--threshold", "0"], "has no threshold"),
        ("critic", ["--sweep", "--confidence-rule", "off"], "the confidence rule is off"),
        ("critic", ["--sweep"], "two tasks or more"),
        ("critic", ["--balanced", "--sample", "3"], "at most 2"),
        ("critic", ["--budget", "nan"], "not a number"),
        ("critic", ["--export-requests", study.candidates], "is an input"),
        ("critic", ["--predictions", study.folder / "no/file"], "cannot write"),
    ]:
        assert cause in complaint(study.run(method, *flags))
    assert "--clones" in complaint(study.run("static", clones=None))


def test_samples_are_seeded_nested_and_balanced_on_request(study):
    rows = [(WRONG if n % 4 else GOOD) | {"instance_id": f"shop-{n}"} for n in range(40)]

    def drawn(size, balanced=False, seed=0):
        loaded = load_candidates(study.instances, study.candidates)
        return [(each.name, each.resolved) for each in sample(loaded, size, balanced, seed)]

    study.write(*rows)
    ten = drawn(10)
    study.write(*reversed(rows))
    assert drawn(20)[:10] == ten != drawn(10, seed=1)
    assert sorted(resolved for _, resolved in drawn(12, True)) == [False] * 6 + [True] * 6


SUITE = {
    "tests/orders/__init__.py": "",
    "tests/orders/tests.py": '''
        import unittest


        class Checks:
            def test_empty(self):
                """
                An empty order is free (#12).

                More words.
                """


        class OrderTests(Checks, unittest.TestCase):
            def test_sum(self):
                pass
    ''',
    "tests/test_other.py": "def test_parcel():\n    pass\n",
}


def test_every_runners_ids_lead_to_their_source_in_a_bare_clone(study):
    study.clone.commit(SUITE)
    study.clone.git("clone", "--quiet", "--bare", ".", str(study.folder / "bare/shop.git"))
    study.task["base_commit"] = study.clone.git("rev-parse", "HEAD").strip()
    orders = "tests/orders/tests.py::OrderTests"
    expected = {
        "test_sum (orders.tests.OrderTests)": f"{orders}::test_sum",
        "test_sum (orders.tests.OrderTests.test_sum)": f"{orders}::test_sum",
        "An empty order is free (#12).": f"{orders}::test_empty",
        "test_parcel": NEW_TEST,
        f"{SHIPPING}[cut::at": SHIPPING,
        "test_sum (others.tests.OrderTests)": None,
        "More words.": None,
    }
    study.write(GOOD | {"tests_passed": [*expected]})
    out = study.folder / "out.jsonl"
    data = study.run("static", "--predictions", out, clones="bare").json
    assert {t["label"]: t["id"] for t in json.loads(out.read_text())["tests"]} == expected
    assert (data["counts"]["not_found"], data["gold_tests"]["count"]) == (2, 1)
