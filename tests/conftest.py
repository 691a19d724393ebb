import os
import sys
from pathlib import Path

import pytest

from tests.support import shop as shop_project
from tests.support.command import Critic
from tests.support.repos import Repo
from tests.support.server import KEY, Server

CLEARED = (
    "ANTHROPIC_", "CLAUDE", "AWS_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_", "AZURE_",
    "CRITIC_", "GIT_", "XDG_", "PRE_COMMIT", "NO_COLOR", "FORCE_COLOR", "VIRTUAL_ENV", "CONDA_",
)  # fmt: skip


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home, no credentials, and none of the developer's git settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(CLEARED)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    for kind in ("CACHE", "CONFIG", "STATE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(folder / kind.lower()))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("CRITIC_TRACEBACK", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    return folder


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def shop(repo, monkeypatch):
    """A committed project, which is the current directory."""
    repo.commit(shop_project.FILES)
    monkeypatch.chdir(repo.path)
    return repo


@pytest.fixture
def broken(shop):
    shop_project.break_discount(shop)
    return shop


@pytest.fixture
def server(monkeypatch):
    """A loopback Messages server that the SDK's own variables point at."""
    with Server() as running:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield running
    assert running.rejected == []


@pytest.fixture
def critic(capfd):
    return Critic(capfd)


@pytest.fixture
def user_config(home):
    def write(text):
        (home / "config/critic").mkdir(parents=True, exist_ok=True)
        (home / "config/critic/config.toml").write_text(text)

    return write
