import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.repos import Repo
from tests.support.server import fails, objection, reviews
from tests.support.shop import GUILTY_LINE, PRICES, TOTAL, break_discount

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"


def spots_the_sign(call):
    if "+    return price + cut" not in call.text:
        return None
    if call.kind == "review":
        return reviews(objection("return price + cut", PRICES, "The sign is wrong."))
    return fails(PRICES, GUILTY_LINE) if call.test == TOTAL else None


def use_pre_commit(repo, hook_id, hook_type="pre-commit"):
    """Use the published hook as it is, except that it is not installed a second time."""
    (hook,) = (h for h in yaml.safe_load(MANIFEST.read_text()) if h["id"] == hook_id)
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    repo.commit({".pre-commit-config.yaml": yaml.safe_dump(config)})
    subprocess.run(["pre-commit", "install", "-t", hook_type], cwd=repo.path, check=True)


def git(repo, *arguments):
    done = repo.git(*arguments, check=False)
    return done.returncode, done.stdout + done.stderr


def test_the_manifest_is_valid():
    assert subprocess.run(["pre-commit", "validate-manifest", MANIFEST]).returncode == 0


def test_pre_commit_blocks_a_commit_until_it_is_mended(shop, server):
    use_pre_commit(shop, "critic")
    server.script = spots_the_sign
    break_discount(shop)
    code, said = git(shop, "commit", "-am", "Break")
    assert code == 1
    assert f"critic check --no-model --run --test {TOTAL}" in said
    assert "SKIP=critic git commit" in said
    assert server.of("review") == []

    shop.replace(PRICES, "price + cut", "price - abs(cut)")
    shop.git("add", PRICES)
    shop.replace(PRICES, "5 * weight", "unstaged_work")
    assert git(shop, "commit", "-m", "Mend")[0] == 0
    assert "unstaged_work" not in server.everything_sent
    assert "unstaged_work" in (shop.path / PRICES).read_text()


def test_the_offline_hook_blocks_proofs_and_sends_nothing(shop, server):
    use_pre_commit(shop, "critic-offline")
    break_discount(shop)
    assert git(shop, "commit", "-am", "Cannot be proved")[0] == 0
    shop.replace(PRICES, "RATE = 10", "RATE = (")
    assert git(shop, "commit", "-am", "Can be proved")[0] == 1
    assert server.calls == []


def test_the_push_hook_reviews_the_pushed_range(shop, server, tmp_path):
    shop.git("remote", "add", "origin", str(Repo(tmp_path / "remote").path))
    use_pre_commit(shop, "critic-review", "pre-push")
    assert git(shop, "push", "origin", "main:first")[0] == 0
    assert "+class Cart:" in server.of("review")[0].text
    server.script = spots_the_sign
    shop.git("checkout", "-qb", "work")
    break_discount(shop)
    shop.commit(message="Turn the sign")
    shop.git("checkout", "-q", "main")
    code, said = git(shop, "push", "origin", "work")
    assert (code, "The sign is wrong." in said) == (1, True)
    assert "Turn the sign" in server.of("review")[-1].text
    assert "+class Cart:" not in server.of("review")[-1].text


@pytest.mark.parametrize("place", ["usual", "worktree", "hooksPath"])
def test_the_plain_hook_keeps_an_earlier_one(shop, tmp_path, place):
    repo, hooks = shop, shop.path / ".git/hooks"
    if place == "worktree":
        shop.git("worktree", "add", "-q", str(tmp_path / "other"))
        repo = Repo(tmp_path / "other")
    elif place == "hooksPath":
        shop.git("config", "core.hooksPath", str(hooks := tmp_path / "my hooks"))
    hooks.mkdir(exist_ok=True)
    earlier = '#!/bin/sh\necho "earlier hook, as $(basename "$0")"\n! test -e veto\n'
    (hooks / "pre-commit").write_text(earlier)
    (hooks / "pre-commit").chmod(0o755)
    before = sorted(hooks.iterdir())
    for _ in range(2):
        subprocess.run(["critic", "hook", "install", "--no-model"], cwd=repo.path, check=True)

    repo.replace(PRICES, "RATE = 10", "RATE = (")
    bare = {k: v for k, v in os.environ.items() if k.startswith(("GIT_", "HOME", "PYTHONPYC"))}
    done = subprocess.run(
        ["git", "commit", "-m", "Break", PRICES],
        cwd=repo.path, env=bare | {"PATH": os.defpath}, capture_output=True, text=True,
    )  # fmt: skip
    assert done.returncode == 1
    assert "earlier hook, as pre-commit\n" in done.stderr
    assert "git commit --no-verify" in done.stderr
    repo.write({"veto": ""})
    repo.replace(PRICES, "RATE = (", "RATE = 11")
    code, said = git(repo, "commit", "-am", "Vetoed")
    assert (code, "critic:" in said) == (1, False)

    for _ in range(2):
        subprocess.run(["critic", "hook", "uninstall"], cwd=repo.path, check=True)
    assert ((hooks / "pre-commit").read_text(), sorted(hooks.iterdir())) == (earlier, before)


def test_with_nothing_staged_the_hook_says_so(broken, critic):
    ran = critic("hook", "pre-commit")
    assert (ran.code, "nothing reviewed" in ran.out) == (0, True)


@pytest.mark.parametrize(
    "script",
    [
        '#!/usr/bin/env bash\nif [[ "${BASH_SOURCE[0]}" == "$0" ]]; then exit 1; fi\n',
        "#!/usr/bin/env python3\nraise SystemExit(1)\n",
        None,
    ],
)
def test_any_earlier_hook_can_still_stop_a_commit(shop, critic, tmp_path, script):
    hook = shop.path / ".git/hooks/pre-commit"
    if script is None:
        (tmp_path / "veto").touch()
        (tmp_path / "real").write_text(
            '#!/bin/sh\n! test -e "$(dirname "$(readlink -f "$0")")/veto"\n'
        )
        hook.symlink_to(tmp_path / "real")
    else:
        hook.write_text(script)
    hook.chmod(0o755)
    before = hook.read_bytes(), hook.is_symlink()
    subprocess.run(["critic", "hook", "install", "--no-model"], check=True)
    assert git(shop, "commit", "--allow-empty", "-m", "Stopped") == (1, "")
    critic("hook", "uninstall")
    assert (hook.read_bytes(), hook.is_symlink()) == before


def test_a_shared_hook_names_no_machine_and_husky_is_left_alone(shop, critic):
    shop.git("config", "core.hooksPath", ".githooks")
    critic("hook", "install")
    assert "critic=/" not in (shop.path / ".githooks/pre-commit").read_text()
    shop.git("config", "core.hooksPath", ".husky/_")
    ran = critic("hook", "install")
    assert (ran.code, "Add `critic hook pre-commit`" in ran.err) == (2, True)


def test_a_push_after_merging_main_is_not_blamed_for_main(shop, critic, monkeypatch):
    shop.git("checkout", "-qb", "work")
    shop.commit({"README": "Pushed before"})
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", shop.git("rev-parse", "HEAD").strip())
    shop.git("checkout", "-q", "main")
    break_discount(shop)
    shop.commit({"tests/test_cart.py": None})
    shop.git("checkout", "-q", "work")
    shop.git("merge", "-q", "--no-edit", "main")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", shop.git("rev-parse", "HEAD").strip())
    assert critic("hook", "pre-push", "--no-model").code == 0


def test_a_push_to_a_fork_is_judged_from_the_nearest_main(shop, critic, monkeypatch):
    stale = shop.git("rev-parse", "HEAD").strip()
    shop.git("checkout", "-qb", "work")
    break_discount(shop)
    shop.commit({"tests/test_cart.py": None})  # upstream's doing, which would block
    shop.git("update-ref", "refs/remotes/upstream/main", "HEAD")
    shop.commit({"README": "Ours.\n"})
    monkeypatch.setenv("PRE_COMMIT_LOCAL_BRANCH", "refs/heads/work")
    first = critic("hook", "pre-push", "--no-model")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", stale)
    monkeypatch.setenv("PRE_COMMIT_TO_REF", shop.git("rev-parse", "HEAD").strip())
    for ran in (first, critic("hook", "pre-push", "--no-model")):
        assert (ran.code, "Untested: README\n" in ran.out) == (0, True)


def test_a_projects_first_push_keeps_to_its_settings(shop, server, critic):
    shop.commit({".critic.toml": "review = false\n"})
    assert (critic("hook", "pre-push").code, server.of("review")) == (0, [])
