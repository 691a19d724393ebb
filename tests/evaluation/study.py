"""A small data set in SWE-bench's format."""

import difflib
import json
from textwrap import dedent

from tests.support.repos import Repo
from tests.support.shop import DISCOUNT, FILES, PRICES, SHIPPING, TOTAL

NEW_TEST = "tests/test_prices.py::test_parcel"


def patch_of(path, old, new, files=FILES):
    before = dedent(files.get(path, "")).lstrip("\n")
    assert old in before
    lines = (text.splitlines(keepends=True) for text in (before, before.replace(old, new, 1)))
    origin = f"a/{path}" if path in files else "/dev/null"
    return "".join(difflib.unified_diff(*lines, origin, f"b/{path}"))


def shipping(formula):
    return patch_of(PRICES, "5 * weight", formula)


def candidate(agent, patch, failed=(), task="shop-1"):
    labels = [f"{DISCOUNT}[100-90]", f"{DISCOUNT}[0-0]", SHIPPING, NEW_TEST, TOTAL]
    return {
        "instance_id": task,
        "agent": agent,
        "model_patch": patch,
        "resolved": not failed,
        "tests_passed": [label for label in labels if label not in failed],
        "tests_failed": [*failed],
    }


GOOD = candidate("good", shipping("min(weight * 5, 40)"))
WRONG = candidate("wrong", shipping("min(5 * weight, 45)"), [NEW_TEST])
CRASHING = candidate("crashing", shipping("min(5 * weight, MOST)"), [SHIPPING, NEW_TEST])


class Study:
    """A clone of the shop, tasks that cap its shipping fee, and candidates."""

    def __init__(self, folder, critic):
        self.folder, self._critic = folder, critic
        self.clone = Repo(folder / "clones/acme+shop")
        self.clone.commit(FILES)
        last = "    assert shipping(2) == 10\n"
        parcel = "\n\ndef test_parcel():\n    assert shipping(100) == 40, 'a fee never tops 40'\n"
        self.task = {
            "repo": "acme/shop",
            "base_commit": self.clone.git("rev-parse", "HEAD").strip(),
            "problem_statement": "Heavy parcels cost too much.",
            "hints_text": "Forty is plenty.",
            "patch": shipping("min(5 * weight, 40)"),
            "test_patch": patch_of("tests/test_prices.py", last, last + parcel),
        }
        self.instances, self.candidates = folder / "tasks.jsonl", folder / "patches.jsonl"
        self.write(GOOD, WRONG, CRASHING)

    def write(self, *candidates):
        ids = sorted({row["instance_id"] for row in candidates})
        tasks = [{"instance_id": id_} | self.task for id_ in ids]
        for path, rows in ((self.instances, tasks), (self.candidates, candidates)):
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))

    def text(self, method, *flags, clones="clones"):
        files = "--instances", self.instances, "--candidates", self.candidates
        where = ("--clones", self.folder / clones) if clones else ()
        return self._critic("eval", *files, *where, "--method", method, *flags)

    def run(self, method, *flags, **where):
        return self.text(method, "--format", "json", *flags, **where)
