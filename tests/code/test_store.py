import subprocess
import sys

from critic_tui.cache import cache_folder
from critic_tui.code import worker
from critic_tui.related.impact import Impact

RANK = """
import sys
from pathlib import Path
from critic_tui.change.selection import Selection, load_change
from critic_tui.related.impact import Impact
print(Impact(load_change(Selection(Path(sys.argv[1])))).tests)
print(sorted({"critic_tui.code.worker", "tree_sitter", "numpy", "asyncio"} & {*sys.modules}))
"""


def project(repo):
    files = {"cart.py": "def total(prices):\n    return sum(prices)\n"}
    for n in range(5):
        files[f"test_{n}.py"] = f"import cart\ndef test_{n}():\n    assert cart.total([{n}])\n"
    repo.commit(files)
    repo.replace("cart.py", "sum", "max")


def in_new_process(repo):
    done = subprocess.run([sys.executable, "-c", RANK, repo.path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_cold_warm_and_damaged_caches_agree(repo):
    project(repo)
    cold, warm = in_new_process(repo), in_new_process(repo)
    assert "test_4.py::test_4" in cold[0]
    assert warm == [cold[0], "[]"]
    for path in cache_folder().iterdir():
        path.write_bytes(b"not a database")
    assert in_new_process(repo)[0] == cold[0]


def test_a_later_snapshot_sees_the_files_that_differ(repo):
    project(repo)
    Impact(repo.change())
    repo.write({"test_0.py": None, "test_1.py": "def test_1(): ...\n"})
    repo.write({"test_00.py": "from cart import total\ndef test_new():\n    total([])\n"})
    repo.git("add", "test_*")
    repo.git("commit", "-m", "Move tests")
    using = {test.id for test in Impact(repo.change()).tests if test.why[0] == "uses total"}
    assert using == {"test_00.py::test_new", *(f"test_{n}.py::test_{n}" for n in (2, 3, 4))}


def test_workers_agree_and_import_nothing_from_the_project(repo, monkeypatch):
    repo.write({"marshal.py": "open('ran', 'w')", "zlib.py": "open('ran', 'w')"})
    repo.write({"keyword.py": "open('ran', 'w')"})
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PYTHONPATH", str(repo.path))
    jobs = [(f"def f{n}(): return {'g' * n}x\n".encode(), bool(n % 2)) for n in range(7, 0, -1)]
    alone = worker.extract_all(jobs)
    monkeypatch.setattr(worker, "_BYTES_PER_WORKER", 10)
    monkeypatch.setattr(worker, "_cores", lambda: 3)
    monkeypatch.setattr(worker, "extract", None)  # so that only other processes can do the work
    assert [*map(worker.marshal.loads, worker.extract_all(jobs))] == [
        *map(worker.marshal.loads, alone)
    ]
    assert not (repo.path / "ran").exists()
