"""A folder that holds a snapshot's files, and the environment in which to run them."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from critic_tui.change.snapshot import Snapshot
from critic_tui.errors import UsageError
from critic_tui.runner.export import export

PROBE = Path(__file__).with_name("probe")
# Git's own variables would point the tests' git commands at the user's index.
_WITHHELD_VARIABLES = (
    "ANTHROPIC_", "CLAUDE", "CRITIC_", "OPENAI_API", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE",
    "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG_PARAMETERS",
    "AWS_ACCESS_KEY", "AWS_SECRET", "AWS_SESSION", "AWS_BEARER", "AWS_PROFILE", "AWS_WEB_IDENTITY",
    "AWS_CONTAINER_", "GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CLIENT_SECRET", "AZURE_API_KEY",
)  # fmt: skip


class Workspace:
    """The work tree itself, or a temporary export that is made at first use."""

    def __init__(self, snapshot: Snapshot, on_disk: bool) -> None:
        self.snapshot = snapshot
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._root = snapshot.repository.root.resolve() if on_disk else None
        self._exporting = asyncio.Lock()

    async def root(self) -> Path:
        async with self._exporting:
            if self._root is None:
                self._scratch = tempfile.TemporaryDirectory(
                    prefix="critic-", ignore_cleanup_errors=True
                )
                root = Path(self._scratch.name, self.snapshot.repository.root.name).resolve()
                try:
                    await asyncio.to_thread(export, self.snapshot, root)
                except OSError as error:
                    raise UsageError(
                        f"cannot export the files to run: {error}. Free some space, or set TMPDIR."
                    ) from error
                self._root = root
            return self._root

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    @property
    def work_trees(self) -> list[Path]:
        """Where an editable install or a virtual environment of this project may be."""
        repository = self.snapshot.repository
        main = [repository.common_dir.parent] if repository.common_dir.name == ".git" else []
        return [*dict.fromkeys(path.resolve() for path in (repository.root, *main))]

    def environment(self, root: Path, *folders: Path, **probe: object) -> dict[str, str]:
        """Return variables under which Python imports the files in *root*, and loads the probe."""
        env = clean_environment()
        originals = [str(tree) for tree in self.work_trees if tree != root]
        if originals or probe:
            paths = [*map(str, (PROBE, *folders)), *filter(None, [env.get("PYTHONPATH")])]
            env["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(paths))
            env["CRITIC_PROBE"] = json.dumps({"root": str(root), "originals": originals, **probe})
        return env

    def python(self, chosen: str | None) -> str:
        """Return the project's interpreter."""
        if chosen:
            return str(self.work_trees[0] / Path(chosen).expanduser()) if "/" in chosen else chosen
        folders = [tree / name for tree in self.work_trees for name in (".venv", "venv")]
        env = clean_environment()
        active = (env.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
        for folder in (*folders, *map(Path, filter(None, active))):
            if (python := folder / "bin" / "python").exists():
                return str(python)
        on_path = (shutil.which(name, path=env.get("PATH")) for name in ("python", "python3"))
        return next(filter(None, on_path), sys.executable)


def clean_environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD_VARIABLES)}
    # pre-commit puts the hook's own environment before the project's.
    if "PRE_COMMIT" in kept and Path(kept.get("VIRTUAL_ENV", "")).name.startswith("py_env-"):
        own = f"{kept.pop('VIRTUAL_ENV')}/bin{os.pathsep}"
        kept["PATH"] = kept.get("PATH", "").removeprefix(own)
    return kept | {"PYTHONDONTWRITEBYTECODE": "1"}
