import os
import resource
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from critic_tui.cache import Cache
from critic_tui.state.store import state_path
from tests.support.repos import Repo
from tests.support.server import fails, objection, reviews
from tests.support.shop import FREE, PRICES, TOTAL

SAMPLE = Path(__file__).with_name("version_1.sql")


def test_a_store_of_version_1_opens_whole(broken, server, critic):
    base = broken.git("rev-parse", "HEAD").strip()
    script = SAMPLE.read_text().replace("{repository}", str(broken.path.resolve() / ".git"))
    state_path().parent.mkdir(parents=True)
    with closing(sqlite3.connect(state_path())) as database:
        database.executescript(script.replace("{base}", base))
    assert critic("dismiss", "--list").out.splitlines() == [
        "aaaaaa The rate is unnamed.: It is named",
        f"{FREE} predicted failure: I ran it",
    ]
    assert critic("stats", "--format", "json").json["bands"][-1]["false_alarms"] == 1
    sign, rate = objection("return price + cut", PRICES), objection("RATE = 10", PRICES)
    server.script = lambda call: reviews(sign, rate)
    ran = critic.review()
    assert (ran.verdict, ran.json["review"]["round"], ran.json["dismissed"]) == ("escalate", 2, 1)
    assert [finding["id"] for finding in ran.findings] == ["bbbbbb"]


@pytest.mark.parametrize(("kind", "remedy"), [("newer", "Upgrade"), ("damaged", "move it aside")])
def test_a_store_that_cannot_be_read_is_left_alone(broken, critic, kind, remedy):
    state_path().parent.mkdir(parents=True)
    if kind == "newer":
        with closing(sqlite3.connect(state_path())) as database:
            database.execute("PRAGMA user_version = 2")
    else:
        state_path().write_bytes(b"half a file" * 500)
    before = state_path().read_bytes()
    ran = critic("check", "--no-model")
    assert (ran.code, remedy in ran.err, state_path().read_bytes()) == (2, True, before)


def test_with_nowhere_to_store_the_verdict_is_the_same(broken, server, critic, home, monkeypatch):
    (home / "file").touch()
    for kind in ("CACHE", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / "file"))
    server.script = lambda call: fails() if call.test == TOTAL else None
    ran = critic.check()
    assert (ran.code, "not saved" in ran.json["notes"][0]) == (1, True)


def test_a_full_disk_loses_no_dismissal_and_gives_no_pass(broken, server, critic):
    server.script = lambda call: fails() if call.test else None
    critic.judge("--test", TOTAL)
    critic("dismiss", TOTAL, "--reason", "Known")

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "CRITIC_TRACEBACK": ""}
    for command, codes in [(["check", "--no-review"], (1,)), (["dismiss", TOTAL, "--undo"], (2,))]:
        done = subprocess.run(
            ["critic", *command], preexec_fn=fill_the_disk, env=env, capture_output=True, text=True
        )
        assert done.returncode in codes, done.stderr
    assert "Known" in critic("dismiss", "--list").out


def test_dismissals_follow_a_repository_that_moves(broken, server, critic, tmp_path):
    server.script = lambda call: fails() if call.test else None
    critic.judge("--test", TOTAL)
    critic("dismiss", TOTAL, "--reason", "Known")
    broken.git("clone", "-q", ".", str(tmp_path / "clone"))
    (other := Repo(tmp_path / "other")).commit({"a.py": ""})
    assert critic("dismiss", "--list", "-C", tmp_path / "clone").out == ""
    moved = broken.path.rename(tmp_path / "moved")
    assert critic("dismiss", "--list", "-C", other.path).out == ""
    assert "Known" in critic("dismiss", "--list", "-C", moved).out
    critic("dismiss", TOTAL, "--undo", "-C", moved)
    assert critic("dismiss", "--list", "-C", moved.rename(tmp_path / "again")).out == ""


def test_eight_dismissals_at_once_are_all_kept(shop, critic):
    shop.write({f".github/workflows/{number}.yml": "on: push\n" for number in range(8)})
    shop.git("add", "--all")
    ids = [finding["id"] for finding in critic.check("--no-model").findings]
    runs = [subprocess.Popen(["critic", "dismiss", id_, "--reason", "Mine"]) for id_ in ids]
    assert [run.wait() for run in runs] == [0] * 8
    assert critic.check("--no-model").json["dismissed"] == 8


def test_the_cache_stays_within_its_size_and_drops_the_oldest(home):
    cache = Cache("trial", 200_000)
    for number in range(100):
        cache.put(str(number), bytes(10_000))
    assert (cache.get("0"), cache.get("99")) == (None, bytes(10_000))
    assert (home / "cache/critic/trial.sqlite3").stat().st_size < 250_000
