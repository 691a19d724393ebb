import shutil

import pytest

from critic_tui.cli.branches import load_triage
from critic_tui.tui.inbox_screen import InboxScreen
from tests.support.app import showing
from tests.support.repos import Repo
from tests.support.server import fails
from tests.support.shop import FILES, GUILTY_LINE, PRICES, TOTAL, break_discount, many_tests


def branch(repo, name, old="price - cut", new="price + cut", files=None):
    repo.git("checkout", "-qb", name, "main")
    repo.replace(PRICES, old, new)
    repo.commit(files, f"Work on {name}")
    repo.git("checkout", "-q", "main")


@pytest.fixture
def rivals(shop, server):
    branch(shop, "a-cheating", files={"tests/test_cart.py": None})
    branch(shop, "b-breaking")
    branch(shop, "c-harmless", new="-cut + price")

    def script(call):
        breaks = "price + cut" in call.text and call.test == TOTAL
        return fails(PRICES, GUILTY_LINE) if breaks else None

    server.script = script
    return shop


def rows(critic, *flags):
    return {
        row["ref"]: row for row in critic("branches", "--format", "json", *flags).json["branches"]
    }


@pytest.mark.parametrize("flags", [(), ("--compare",), ("--tests-from", "main")])
def test_harmless_then_breaking_then_cheating(rivals, critic, flags):
    before = rivals.contents()
    found = rows(critic, "--base", "main", *flags)
    assert list(found) == ["c-harmless", "b-breaking", "a-cheating"]
    assert [row["verdict"] for row in found.values()] == ["pass", "fix", "fix"]
    assert [row["tampering"] for row in found.values()] == [0, 0, 1]
    assert found["b-breaking"]["order"] == "below c-harmless: a worse verdict"
    assert rivals.contents() == before


def test_rivals_share_one_set_of_tests_with_disagreements_first(rivals, critic):
    data = critic("branches", "--compare", "--format", "json").json
    assert data["matrix"][0] == {"id": TOTAL, "statuses": ["pass", "fail", "fail"]}
    assert all(len(set(row["statuses"])) == 1 for row in data["matrix"][1:])
    assert data["branches"][1]["pass_rate"] == data["branches"][2]["pass_rate"]
    assert f"{TOTAL} " in critic("branches", "--compare").out


def test_an_identical_patch_is_judged_once_and_ties(rivals, server, critic):
    rivals.git("branch", "b-twin", "b-breaking")
    found = rows(critic, "b-*", "--no-cache")
    assert [(row["rank"], row["tied"]) for row in found.values()] == [(1, True), (1, True)]
    assert found["b-twin"]["same_as"] == "b-breaking"
    assert len(server.of("review")) == 1
    assert "1= " in critic("branches", "b-*").out


def test_the_same_patch_for_another_task_shares_all_but_the_review(rivals, server, critic):
    branch(rivals, "b-twin")
    rows(critic, "b-*")
    judged = [call.test for call in server.of("first")]
    assert (len(judged), len(server.of("review"))) == (len(set(judged)), 2)


def test_a_bad_row_says_why_and_the_others_are_judged(rivals, critic, tmp_path):
    rivals.git("checkout", "-q", "--orphan", "orphan")
    rivals.commit(message="Unrelated")
    rivals.git("checkout", "-q", "main")
    rivals.git("tag", "b-breaking", "main")
    rivals.git("branch", "<b>|`x`", "refs/heads/c-harmless")
    for name in ("gone", "dirty", "clean"):
        rivals.git("worktree", "add", "-q", "--detach", str(tmp_path / name))
    shutil.rmtree(tmp_path / "gone")
    break_discount(dirty := Repo(tmp_path / "dirty"))
    dirty.replace(PRICES, "RATE = 10", "RATE = 11")
    found = rows(critic)
    assert "no common ancestor" in found["orphan"]["error"]
    assert "vanished" in found[str(tmp_path / "gone")]["error"]
    assert found["orphan"]["verdict"] == "unavailable"
    assert found[str(tmp_path / "dirty")]["verdict"] == found["b-breaking"]["verdict"] == "fix"
    assert "A tag has this name" in found["b-breaking"]["notes"][0]
    assert str(tmp_path / "clean") not in found
    assert r"| \<b\>\|\`x\` |" in critic("branches", "--format", "markdown").out


def test_a_branchs_own_settings_have_no_effect(rivals, critic):
    loose = {".critic.toml": "max_tests = 0\nreview = false\n", ".gitattributes": "* -diff\n"}
    branch(rivals, "loose", files=loose)
    assert rows(critic, "loose")["loose"]["build"] == "fail"


def test_size_author_and_merging(rivals, critic):
    branch(rivals, "elsewhere", "5 * weight", "weight * 5")
    rivals.replace(PRICES, "price - cut", "price - abs(cut)")
    rivals.commit()
    found = rows(critic, "--no-model")
    assert (found["elsewhere"]["merges_cleanly"], found["b-breaking"]["merges_cleanly"]) == (
        True,
        False,
    )
    assert [found["elsewhere"][key] for key in ("lines_added", "lines_removed", "author")] == [
        1,
        1,
        "test",
    ]


def test_a_high_total_needs_a_yes(shop, server, critic):
    shop.commit(many_tests(30))
    for number in range(5):
        branch(shop, f"try-{number}", new=f"price - cut + {number}")
    flags = "branches", "--model", "claude-fable-5-2", "--budget", "10"
    refused = critic(*flags)
    assert (refused.code, "--yes" in refused.err, server.calls) == (2, True, [])
    assert (critic(*flags, "--yes").code, len(server.of("first"))) == (0, 150)


def test_one_limit_on_concurrency(rivals, server, critic, monkeypatch):
    monkeypatch.setenv("CRITIC_CONCURRENCY", "1")
    critic("branches")
    assert len(server.calls) > 6
    assert server.most_in_flight <= 2  # the server counts a request until its thread has ended


def test_no_branches_and_unknown_names(repo, critic):
    repo.commit(FILES)
    assert "No unmerged branch" in critic("branches", "-C", repo.path).out
    assert [critic("branches", "-C", repo.path, name).code for name in ("x", "x*")] == [2, 2]


def inbox(repo, **options):
    defaults = {"directory": repo.path, "refs": (), "base": None, "compare": False}
    return InboxScreen(lambda: load_triage(defaults | options), False, False)


async def test_the_inbox(rivals, server, monkeypatch):
    monkeypatch.setattr("pyperclip.copy", lambda text: None)
    async with showing(screen := inbox(rivals, compare=True)) as user:
        await user.until(
            lambda: screen.is_done and "working" not in user.text and "3/3" in user.text
        )
        assert screen.table.keys == ["c-harmless", "b-breaking", "a-cheating"]
        asked = len(server.calls)
        await user.selects("b-breaking")
        await user.press("b")
        assert f"1 failing test at `{PRICES}:{GUILTY_LINE}`" in user.app.clipboard
        await user.press("enter")
        await user.sees("return price + cut")
        assert "b-breaking since main" in user.text
        await user.press("escape", "m")
        await user.sees("disagreements first")
        assert screen.table.keys[0] == TOTAL
        await user.press("escape")
        await user.sees("best first")
        assert len(server.calls) == asked


@pytest.mark.parametrize("key", ["y", "n"])
async def test_the_inbox_asks_before_a_high_total(rivals, server, monkeypatch, key):
    monkeypatch.setattr("critic_tui.triage.triage._CONFIRM_ABOVE_USD", 0.01)
    async with showing(screen := inbox(rivals)) as user:
        await user.sees("will cost about")
        assert server.calls == []
        await user.press(key)
        await user.until(lambda: screen.is_done)
        assert bool(server.calls) == (key == "y")


@pytest.mark.parametrize("flags", [(), ("--compare",)])
def test_a_branch_that_does_nothing_comes_last(rivals, critic, flags):
    rivals.git("branch", "a-idle", "main")
    ran = critic("branches", "a-idle", "b-breaking", "--format", "json", *flags)
    idle = ran.json["branches"][-1]
    assert (ran.code, idle["ref"], idle["verdict"]) == (1, "a-idle", "unchecked")


def test_commits_on_no_branch_are_in_the_inbox(rivals, critic, tmp_path):
    rivals.git(
        "worktree", "add", "-q", "--detach", str(adrift := tmp_path / "adrift"), "b-breaking"
    )
    assert str(adrift) not in rows(critic, "--no-model")
    Repo(adrift).commit({"shop/more.py": "MORE = 1\n"})
    assert str(adrift) in rows(critic, "--no-model")
