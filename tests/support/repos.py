"""Real git repositories for tests."""

import hashlib
import subprocess
from pathlib import Path
from textwrap import dedent

from critic_tui.change.selection import Selection, load_change


class Repo:
    def __init__(self, path, *init_flags):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main", *init_flags)

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout if check else done

    def write(self, files):
        """Write text (dedented) or bytes by path; None deletes."""
        for name, content in files.items():
            target = self.path / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                target.unlink()
            elif isinstance(content, bytes):
                target.write_bytes(content)
            else:
                target.write_bytes(dedent(content).lstrip("\n").encode())

    def replace(self, name, old, new):
        content = (self.path / name).read_bytes()
        assert old.encode() in content
        (self.path / name).write_bytes(content.replace(old.encode(), new.encode(), 1))

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--no-verify", "-m", message)

    def change(self, **selection):
        return load_change(Selection(self.path, **selection))

    def contents(self):
        """A digest of every file, those of git included."""
        files = (p for p in self.path.rglob("*") if p.is_file() and not p.is_symlink())
        return {str(p): hashlib.sha1(p.read_bytes()).hexdigest() for p in files}
