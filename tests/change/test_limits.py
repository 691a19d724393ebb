import subprocess

import pytest

from critic_tui.change.snapshot import MAX_FILE_BYTES
from tests.support.shop import TOTAL


def test_too_many_files_are_refused(shop, critic, monkeypatch):
    monkeypatch.setattr("critic_tui.change.diff.MAX_CHANGED_FILES", 2)
    shop.write({f"{name}.py": "x = 1\n" for name in "abc"})
    ran = critic("check")
    assert (ran.code, "the limit is 2" in ran.err) == (2, True)


def test_a_file_larger_than_memory_is_only_named(broken):
    with (broken.path / "data.py").open("wb") as file:
        file.truncate(400_000_000)
    line = "ulimit -d 300000; critic check --no-model"
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert TOTAL in done.stdout
    assert "data.py (too large to index)" in done.stdout


@pytest.mark.parametrize("flags", [["--staged"], ["--tests-from", "main"]])
def test_a_large_file_is_cut_for_reading_and_whole_for_running(shop, critic, flags):
    size = MAX_FILE_BYTES + 10
    test = f"import os\ndef test_size():\n    assert os.stat('a.txt').st_size == {size + 1}\n"
    shop.commit({"a.txt": "é" * (size // 2), "b.txt": "1", "tests/test_size.py": test})
    shop.write({"a.txt": "é" * (size // 2) + "!", "b.txt": "2"})
    if "--staged" in flags:
        shop.git("add", "--all")
    large, small = shop.change(staged="--staged" in flags).files
    assert (large.omitted, small.old_text, small.new_text) == ("too large", "1", "2")
    ran = critic.check("--no-model", "--run", *flags)
    assert ran.statuses["tests/test_size.py::test_size"] == "pass"


def test_a_first_index_stops_at_the_deadline_and_is_taken_up_again(broken, critic, monkeypatch):
    monkeypatch.setattr("critic_tui.code.store._FILES_A_ROUND", 2)
    broken.git("add", "--all")
    said = []
    for _ in range(2):
        monkeypatch.setattr("critic_tui.code.store._memory", {})
        said.append(critic("hook", "pre-commit", "--no-model", "--deadline", "0.000001"))
    said.append(critic.check("--no-model", "--deadline", "0.000001"))
    assert [ran.code for ran in said] == [3, 3, 0]
    assert ("2 of 6 files" in said[0].out, "4 of 6 files" in said[1].out) == (True, True)
    assert TOTAL in said[2].tests
