"""The states in which people really call git, through the command line and the real hook."""

import random
import subprocess

import pytest

from critic_tui.change.diff import FileChange
from critic_tui.change.hunks import find_hunks
from critic_tui.critics.parts import FileParts
from critic_tui.text import lines_of
from tests.support.repos import Repo
from tests.support.shop import FILES, PRICES, TOTAL, break_discount

BROKEN = "RATE = ("


@pytest.fixture
def hooked(shop):
    subprocess.run(["critic", "hook", "install", "--no-model"], check=True)
    return shop


def commits(repo, *flags):
    return repo.git("commit", "-m", "Try", *flags, check=False).returncode == 0


def test_the_hook_judges_what_each_kind_of_commit_records(hooked):
    hooked.replace(PRICES, "RATE = 10", BROKEN)
    hooked.replace("shop/cart.py", "sum(", "0 + sum(")
    assert not commits(hooked, "--all")
    hooked.git("add", PRICES)
    assert not commits(hooked, "--amend")
    assert commits(hooked, "shop/cart.py")


@pytest.mark.parametrize("what", ["--all", PRICES])
def test_the_confirming_command_outlives_a_commits_own_index(hooked, critic, what):
    hooked.replace(PRICES, "RATE = 10", BROKEN)
    said = hooked.git("commit", "-m", "Try", what, check=False).stderr
    words = said.partition("Confirm it: critic ")[2].partition("\n")[0].split()
    assert "(ran)" in critic(*words).out


def test_what_a_merge_brings_is_left_out_aloud(broken, critic):
    broken.git("checkout", "-qb", "work")
    broken.commit()
    broken.git("checkout", "-q", "main")
    broken.git("merge", "--no-commit", "--no-ff", "work")
    assert "Left out: 1 file that the merge brings" in critic("check", "--no-model").out
    assert TOTAL in critic.check("--no-model", "--base", "HEAD").tests


def test_a_sparse_checkout_runs_the_tests_that_are_not_on_disk(shop, critic):
    shop.git("sparse-checkout", "set", "shop")
    shop.replace(PRICES, "5 * weight", "weight * 5")
    assert critic.check("--no-model", "--run").verdict == "pass"


def test_an_untracked_module_with_a_secret_name_exists_and_is_not_sent(shop, server, critic):
    shop.write({"shop/credentials.py": "CUT = 'our private words'\n"})
    shop.replace(PRICES, "import math", "import math\nfrom . import credentials")
    shop.replace(PRICES, "price - cut", "price - cut * bool(credentials.CUT)")
    ran = critic.check()
    assert (ran.verdict, ran.json["omitted"]) == ("pass", ["shop/credentials.py"])
    assert "our private words" not in server.everything_sent


@pytest.mark.parametrize("ending", ["| true", ">&-", "2>&-", "<&-"])
def test_a_closed_stream_leaves_the_exit_status_alone(broken, ending):
    line = f"set -o pipefail; critic --no-model {ending}"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_conflict_is_named_and_a_resolved_rebase_is_judged(broken, critic):
    broken.git("checkout", "-qb", "work")
    broken.commit()
    broken.git("checkout", "-q", "main")
    broken.replace(PRICES, "price - cut", "price - abs(cut)")
    broken.commit()
    broken.git("rebase", "main", "work", check=False)
    ran = critic("check", "--no-model")
    assert (ran.code, f"{PRICES} has unresolved conflicts" in ran.err) == (2, True)
    broken.git("add", PRICES)
    assert critic.check("--no-model", "--staged").verdict == "fix"  # the markers are still in it


def test_a_partial_clone_fetches_nothing_and_says_so(broken, critic, tmp_path):
    broken.git("checkout", "-qb", "work")
    broken.commit()
    broken.git("config", "uploadpack.allowFilter", "true")
    broken.git("clone", "-q", "--filter=blob:none", broken.path.as_uri(), str(tmp_path / "partial"))
    partial = Repo(tmp_path / "partial")
    before = partial.contents()
    ran = critic("check", "-C", partial.path, "--no-model", "--base", "origin/main")
    assert (ran.code, "may be partial" in ran.err, partial.contents()) == (2, True, before)


def test_replace_refs_and_a_split_index_hide_nothing(broken, critic):
    broken.git("checkout", "-qb", "work")
    broken.commit()
    broken.git("replace", "work", "main")
    broken.git("update-index", "--split-index")
    assert TOTAL in critic.check("--no-model", "--base", "main", "--head", "work").tests


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("import math", "import math  # é").encode("latin-1"),
    ],
)
def test_a_saved_file_gives_the_prompts_of_its_clean_twin(tmp_path, critic, save):
    shown = []
    for number, encode in enumerate([str.encode, save]):
        repo = Repo(tmp_path / str(number))
        repo.commit(FILES)
        text = (repo.path / PRICES).read_text()
        is_latin = b"\xe9" in save(text)
        text = f"# coding: {'latin-1' if is_latin else 'utf-8'}\n{text}"
        repo.commit({PRICES: encode(text)})
        break_discount(repo)
        prompts = critic("check", "-C", repo.path, "--show-prompts").out.replace("  # é", "")
        shown.append([line for line in prompts.split("\n")[:-2] if "data-" not in line])
    assert shown[0] == shown[1]


def test_no_command_but_hook_install_changes_the_repository(broken, server, critic, tmp_path):
    (tmp_path / "fix.patch").write_text(broken.git("diff"))
    broken.git("add", "--all")
    broken.git("branch", "work", broken.git("stash", "create").strip())
    before = broken.contents()
    for line in (
        "check", "check --staged --run --check true", "check --base main --head work",
        f"check --patch {tmp_path}/fix.patch --tests-from work", "check --show-prompts", "tests",
        "branches --compare", "hook pre-commit", "hook uninstall", "doctor", "stats",
        "dismiss --list", "cache clear",
    ):  # fmt: skip
        assert critic(*line.split()).code in (0, 1), line
    assert broken.contents() == before


@pytest.mark.parametrize("seed", range(3))
def test_parts_lose_no_changed_line_of_any_text(seed):
    chance = random.Random(seed)
    pieces = [
        "def f(a):", "class C:", "    def m(self):", "        return 1", "    x = [", "    ]", "",
        "@wrap", "    pass", "# note", "if x:", "else:", "\f", "import os", "y = 2; z = 3", '"""',
    ]  # fmt: skip
    for _ in range(500):
        old = chance.choices(pieces, k=chance.randint(0, 8))
        new = [line for line in old if chance.random() < 0.8]
        new.insert(chance.randint(0, len(new)), chance.choice(pieces))
        texts = ["".join(f"{line}\n" for line in side) for side in (old, new)]
        hunks = find_hunks(*map(lines_of, texts))
        parts = FileParts(FileChange("a.py", "a.py", False, hunks, None, *texts)).parts
        rows = {(row.sign, row.new or row.old) for part in parts for row in part.rows if row}
        added = {("+", n) for hunk in hunks for n in hunk.new if new[n - 1].strip()}
        removed = {("-", n) for hunk in hunks for n in hunk.old if old[n - 1].strip()}
        assert added | removed <= rows, texts
