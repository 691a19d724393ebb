import gc
import os
import sys
from pathlib import Path

import pytest

from critic_tui.cli.main import collect_rarely
from tests.support import shop as shop_project
from tests.support.command import Critic
from tests.support.repos import Repo
from tests.support.server import KEY, Server

CLEARED = (
    "ANTHROPIC_", "CLAUDE", "AWS_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_", "AZURE_",
    "CRITIC_", "GIT_", "XDG_", "PRE_COMMIT", "NO_COLOR", "FORCE_COLOR", "VIRTUAL_ENV", "CONDA_",
    "SSL_CERT_",
)  # fmt: skip

# Many tests start critic as a process, which is slow without bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
collect_rarely()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than there are cores, since a test spends half of its time waiting."""
    return min(2 * (os.cpu_count() or 1), 8)


def pytest_collection_finish():
    gc.freeze()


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
    monkeypatch.setenv("SSL_CERT_DIR", str(folder))  # no test uses TLS, or waits for its roots
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the sample projects use none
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
