import os
import random
import shutil
import subprocess

import pytest

from critic_tui.change.hunks import find_hunks
from critic_tui.change.repository import Repository
from critic_tui.change.selection import Selection, load_change, load_held_out_tests
from critic_tui.errors import UsageError
from tests.support.repos import Repo

OLD, NEW = "def f():\n    return 1\n", "def f():\n    return 2\n"


def summary(change):
    return {file.path: file.omitted or file.status for file in change.files}


@pytest.fixture
def edited(repo):
    repo.commit({"pkg/a.py": OLD, "b.py": "x = 1\n"})
    repo.write({"pkg/a.py": NEW})
    return repo


def test_work_tree_takes_untracked_source_but_not_strays(edited):
    edited.write({"new.py": "y = 1\n", "notes.txt": "private", "b.py": None})
    change = edited.change()
    assert summary(change) == {"pkg/a.py": "modified", "new.py": "added", "b.py": "deleted"}
    assert change.omitted == {"notes.txt": "untracked"}
    assert "notes.txt" not in change.head.files


def test_staged_ignores_what_is_only_on_disk(edited):
    edited.git("add", "pkg/a.py")
    edited.write({"pkg/a.py": "broken(", "later.py": "z = 1\n"})
    edited.git("add", "--intent-to-add", "later.py")
    (file,) = edited.change(staged=True).files
    assert (file.path, file.new_text) == ("pkg/a.py", NEW)
    assert [(list(h.old), list(h.new)) for h in file.hunks] == [([2], [2])]


def test_branch_starts_at_the_merge_base_and_a_branch_beats_a_tag(edited):
    edited.git("tag", "work")
    edited.git("checkout", "-qb", "work")
    edited.commit()
    edited.git("checkout", "-q", "main")
    edited.commit({"b.py": "x = 2\n"})
    assert summary(edited.change(base="main", head="work")) == {"pkg/a.py": "modified"}


@pytest.mark.parametrize("flags", [(), ("--object-format=sha256",)])
@pytest.mark.parametrize("staged", [True, False])
def test_first_commit(tmp_path, flags, staged):
    repo = Repo(tmp_path / "fresh", *flags)
    repo.write({"a.py": OLD, "__init__.py": ""})
    repo.git("add", ".")
    assert summary(repo.change(staged=staged)) == {"a.py": "added", "__init__.py": "added"}


def test_odd_names_settings_and_a_subdirectory(repo):
    names = ["-dash.py", "with space.py", "café.py", "new\nline.py", ":colon.py", "[ab].py"]
    names.append(os.fsdecode(b"latin\xe9.py"))
    repo.commit(dict.fromkeys(names, OLD) | {"sub/keep.py": "", ".gitattributes": "*.py -diff\n"})
    repo.git("config", "diff.noprefix", "true")
    repo.git("update-index", "--assume-unchanged", "café.py")
    repo.git("update-index", "--index-version=4")
    repo.write(dict.fromkeys(names, NEW))
    assert summary(load_change(Selection(repo.path / "sub"))) == dict.fromkeys(names, "modified")


def test_reading_changes_nothing_and_runs_no_filter(edited, tmp_path):
    patch = tmp_path / "fix.patch"
    patch.write_text(edited.git("diff"))
    edited.write({".gitattributes": "*.py filter=spy\n"})
    edited.git("config", "filter.spy.clean", "touch ran; cat")
    edited.git("config", "core.fsmonitor", "touch ran")
    os.utime(edited.path / "b.py")
    before = edited.contents()
    for selection in ({}, {"patch": str(patch)}):
        assert summary(edited.change(**selection)) == {"pkg/a.py": "modified"}
    assert summary(edited.change(staged=True)) == {}
    assert edited.contents() == before


@pytest.mark.parametrize(
    "saved", [OLD.replace("\n", "\r\n").encode(), b"\xef\xbb\xbf" + OLD.encode()]
)
def test_line_ends_and_byte_order_marks_are_no_change(repo, saved):
    repo.commit({"a.py": OLD})
    repo.write({"a.py": saved})
    assert repo.change().files == []


def test_a_secret_stays_withheld_when_renamed_or_copied(repo):
    repo.commit({".env": "A=1\nB=2\nC=3\n", "prod.env": "D=4\n"})
    repo.write({".env": None, "plain.txt": "A=1\nB=2\nC=9\n", "copy.txt": "D=4\n"})
    repo.git("add", "--all")
    change = repo.change(staged=True)
    assert summary(change) == {"plain.txt": "secret", "copy.txt": "secret"}
    assert not any(file.new_text or file.old_text for file in change.files)


def test_withheld_kinds(repo, tmp_path):
    repo.commit({"made.py": "# @generated\nx = 1\n", "own.py": "x = 1\n"})
    (tmp_path / "outside").write_text("private")
    (repo.path / "link.py").symlink_to(tmp_path / "outside")
    repo.write({"made.py": "# @generated\nx = 2\n", "own.py": "# @generated\nx = 2\n"})
    repo.write({"a.png": b"\x89PNG\r\n\x1a\n\0", "uv.lock": "x", "bad.py": b"x = '\xff'\n"})
    repo.git("add", "--all")
    assert summary(repo.change()) == {
        "made.py": "generated", "own.py": "modified", "link.py": "symlink",
        "a.png": "binary", "uv.lock": "lock", "bad.py": "undecodable",
    }  # fmt: skip


def test_a_merge_shows_only_the_committers_own_work(edited):
    edited.git("checkout", "-qb", "other")
    edited.commit()
    edited.git("checkout", "-q", "main")
    edited.commit({"c.py": "c = 1\n"})
    edited.git("merge", "--no-commit", "other")
    edited.write({"b.py": "x = 3\n"})
    edited.git("add", "b.py")
    assert summary(edited.change(staged=True)) == {"b.py": "modified"}


def plain_diff(repo):
    repo.write({"pkg/a.py.orig": OLD})
    command = ["diff", "-u", "pkg/a.py.orig", "pkg/a.py"]
    return subprocess.run(command, cwd=repo.path, capture_output=True).stdout


def mailed(repo):
    repo.commit()
    patch = repo.git("format-patch", "-1", "--stdout")
    repo.git("reset", "-q", "--hard", "HEAD~")
    return patch.encode()


@pytest.mark.parametrize(
    "make",
    [
        lambda repo: repo.git("diff").encode(),
        lambda repo: repo.git("diff").rstrip().encode(),
        lambda repo: repo.git("diff", "--no-prefix").encode(),
        lambda repo: repo.git("diff").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda repo: repo.git("diff").replace("\n", "\r\n").encode("utf-16"),
        lambda repo: repo.git("diff", "--color=always").encode(),
        lambda repo: repo.git("diff").replace(".py\n", ".py  \n").encode(),
        lambda repo: repo.git("diff", "--unified=0").encode(),
        lambda repo: repo.git("-c", "diff.mnemonicPrefix=true", "diff").encode(),
        plain_diff,
        lambda repo: plain_diff(repo).replace(b"pkg/", b".\\pkg\\"),
        lambda repo: plain_diff(repo).replace(b"pkg/", bytes(repo.path / "pkg") + b"/"),
        mailed,
    ],
)
def test_patches_as_people_save_them(edited, tmp_path, make):
    patch = tmp_path / "fix.patch"
    patch.write_bytes(make(edited))
    (file,) = edited.change(patch=str(patch)).files
    assert (file.path, file.old_text, file.new_text) == ("pkg/a.py", OLD, NEW)


def test_a_patch_made_in_a_folder_applies_from_that_folder(edited, tmp_path):
    (patch := tmp_path / "fix.patch").write_text(edited.git("diff", "--relative=pkg"))
    change = load_change(Selection(edited.path / "pkg", patch=str(patch)))
    assert summary(change) == {"pkg/a.py": "modified"}


def test_a_series_of_commits_gives_what_its_branch_does(edited, tmp_path):
    edited.git("checkout", "-qb", "work")
    edited.commit({"brief.py": "(", "first.py": "name = 1\n", "b.py": "x = 2\n"})
    edited.git("mv", "pkg/a.py", "pkg/c.py")
    edited.git("mv", "first.py", "second.py")
    edited.commit({"brief.py": None, "b.py": None})
    series = edited.git("format-patch", "--cover-letter", "--stdout", "main")
    (patch := tmp_path / "series.patch").write_text(series)
    by_patch = edited.change(base="main", patch=str(patch))
    assert by_patch.head.files == edited.change(base="main", head="work").head.files


@pytest.mark.parametrize("maker", ["git", "mnemonic", "no prefix", "diff", "absolute"])
def test_a_patch_that_only_adds_puts_files_in_their_place(edited, tmp_path, maker):
    edited.commit()
    shutil.copytree(edited.path, tmp_path / "old")
    edited.write({"pkg/new.py": NEW, "logo.png": b"\x89PNG\0"})
    edited.git("add", "--all")
    git, diff = ["git", "-C", "project"], ["diff", "-ruN", "-x", ".git"]
    command = {
        "git": [*git, "diff", "HEAD"],
        "mnemonic": [*git, "-c", "diff.mnemonicPrefix=true", "diff", "HEAD"],
        "no prefix": [*git, "diff", "--no-prefix", "HEAD"],
        "diff": [*diff, "old", "project"],
        "absolute": [*diff, tmp_path / "old", edited.path],
    }[maker]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout
    (patch := tmp_path / "add.patch").write_bytes(made)
    change = edited.change(patch=str(patch))
    assert (summary(change), change.omitted) == ({"pkg/new.py": "added"}, {"logo.png": "binary"})


def test_a_patch_that_names_a_file_without_its_content_is_refused(edited, tmp_path):
    (patch := tmp_path / "fix.patch").write_text(f"Only in old: b.py\n{edited.git('diff')}")
    with pytest.raises(UsageError, match="-ruN"):
        edited.change(patch=str(patch))


def test_held_out_tests_replace_the_changes_own(repo):
    repo.commit({"a.py": OLD, "tests/test_a.py": "def test_old(): assert 1\n"})
    repo.git("checkout", "-qb", "gold")
    repo.commit({"a.py": "gold = 1\n", "tests/test_b.py": "def test_new(): assert 2\n"})
    repo.git("checkout", "-q", "main")
    repo.write({"a.py": NEW, "tests/test_a.py": None})
    judged, added = load_held_out_tests(repo.change(), "gold")
    assert summary(judged) == {"a.py": "modified"}
    assert {"tests/test_a.py", "tests/test_b.py"} <= judged.head.files.keys()
    assert summary(added) == {"tests/test_b.py": "added"}


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"base": "nope"}, "unknown ref 'nope'"),
        ({"base": "--output=x"}, "unknown ref"),
        ({"base": "main..main"}, "is a range"),
        ({"base": "main", "head": ""}, "--head is empty"),
        ({"head": "main"}, "Add --base"),
        ({"staged": True, "patch": "x"}, "only one"),
        ({"patch": "missing.patch"}, "cannot read the patch"),
    ],
)
def test_bad_selections(edited, selection, message):
    with pytest.raises(UsageError, match=message):
        edited.change(**selection)


def test_a_shallow_clone_says_how_to_deepen_it(edited, tmp_path):
    edited.git("checkout", "-qb", "work")
    edited.commit()
    edited.git("clone", "-q", "--depth=1", "--no-single-branch", edited.path.as_uri(), "../thin")
    with pytest.raises(UsageError, match="--unshallow"):
        Repo(tmp_path / "thin").change(base="origin/main")


def test_a_sparse_checkout_deletes_nothing(edited):
    edited.commit()
    edited.git("sparse-checkout", "set", "--sparse-index", "elsewhere")
    change = edited.change()
    assert change.files == []
    assert change.head.text("pkg/a.py") == NEW


def test_what_a_filter_keeps_out_of_commits_is_not_read(repo):
    repo.git("config", "filter.crypt.clean", "base64")
    repo.commit({".gitattributes": "keys.* filter=crypt\n", "keys.py": OLD, "keys.yml": "a: b\n"})
    repo.write({"keys.py": NEW, "keys.yml": "a: c\n", "secrets/prod.py": NEW})
    change = repo.change()
    assert not any(file.new_text for file in change.files)
    assert change.omitted == {
        "keys.py": "filtered",
        "keys.yml": "filtered",
        "secrets/prod.py": "untracked",
    }


def test_a_submodule_that_moved_on_disk(repo):
    (inner := Repo(repo.path / "lib")).commit({"a": "1"})
    repo.commit()
    inner.commit({"a": "2"})
    assert summary(repo.change()) == {"lib": "submodule"}


@pytest.mark.parametrize("kinds", [2, 50, 10**9])
def test_hunks_turn_the_old_lines_into_the_new(kinds):
    chance = random.Random(kinds)
    for length in (0, 5, 150, 400, 20_000):
        old = [chance.randrange(kinds) for _ in range(length)]
        new = [
            chance.choice([line, line, line, -line - 1]) for line in old if chance.random() < 0.9
        ]
        rebuilt, hunks = list(old), find_hunks(old, new)
        for hunk in reversed(hunks):
            rebuilt[hunk.old.start - 1 : hunk.old.stop - 1] = [new[n - 1] for n in hunk.new]
        assert rebuilt == new
    if kinds > length:
        assert sum(len(hunk.new) for hunk in hunks) == sum(line < 0 for line in new)


def test_a_lagging_main_gives_way_to_its_upstream(edited, tmp_path):
    edited.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    assert Repository(clone.path).default_base() == "main"
    edited.commit()
    clone.git("fetch", "-q")
    assert Repository(clone.path).default_base() == "origin/main"


def test_held_out_tests_in_other_languages_go_by_their_folder(repo):
    tests = ["test/add.js", "src/test/java/CartTest.java", "cart/testdata/a.json"]
    repo.commit(dict.fromkeys([*tests, "lib.js", "web/test/client.py"], "1\n"))
    repo.write(dict.fromkeys([*tests, "lib.js", "web/test/client.py"], "2\n"))
    judged, _ = load_held_out_tests(repo.change(), "main")
    assert [*summary(judged)] == ["lib.js", "web/test/client.py"]


def test_a_files_mode_is_a_change_where_git_trusts_it(edited):
    (edited.path / "b.py").chmod(0o755)
    assert summary(edited.change())["b.py"] == "made executable"
    edited.git("config", "core.fileMode", "false")
    assert "b.py" not in summary(edited.change())
