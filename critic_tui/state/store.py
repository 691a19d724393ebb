"""Records by repository, in one versioned file outside the work tree and the cache."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from critic_tui.change.repository import Repository
from critic_tui.errors import UsageError
from critic_tui.folders import FOLDERS

FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
    repository BLOB, kind TEXT, key BLOB, value TEXT, stored_at REAL,
    PRIMARY KEY (repository, kind, key));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_READ = "SELECT key, value FROM records WHERE repository = ? AND kind = ? AND key BETWEEN ? AND ?"
_STORE = """
INSERT INTO records VALUES (?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET value = excluded.value, stored_at = excluded.stored_at
WHERE value != excluded.value
"""
_DELETE = "DELETE FROM records WHERE repository = ? AND kind = ? AND key = ?"
_MOVE = "UPDATE OR REPLACE records SET repository = ? WHERE repository = ?"
_NOBODY = b""  # owns the first commit of each repository, by path
# These only wait for a follow-up. Dismissals and results are kept for good.
_PASSING = "shown", "prediction", "stops"
_FORGET = f"DELETE FROM records WHERE kind IN {_PASSING} AND stored_at < ?"
_SECONDS_KEPT = 30 * 86_400


def state_path() -> Path:
    return FOLDERS.user_state_path / "state.sqlite3"


class StateError(UsageError):
    pass


class State:
    """The records of one repository, shared by its worktrees and kept outside all of them."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._owner = repository, bytes(repository.common_dir.resolve())
        self._path = state_path()
        roots = self._read(_NOBODY, "root", "")
        self._is_rooted = os.fsdecode(self._owner) in roots
        if not self._is_rooted:
            self._follow_a_move({path: roots[path] for path in roots if not os.path.lexists(path)})

    def read(self, kind: str, prefix: str = "") -> dict[str, Any]:
        return self._read(self._owner, kind, prefix)

    def write(self, kind: str, records: Mapping[str, Any]) -> None:
        now = time.time()
        if rows := [(self._owner, kind, _bytes(k), json.dumps(v), now) for k, v in records.items()]:
            root = None if self._is_rooted or kind in _PASSING else self._repository.root_commit()
            rows += [self._root_record(root)] if root else []
            self._execute((_STORE, rows), (_FORGET, [(now - _SECONDS_KEPT,)]))
            self._is_rooted |= bool(root)

    def delete(self, kind: str, key: str) -> None:
        self._execute((_DELETE, [(self._owner, kind, _bytes(key))]))

    def _follow_a_move(self, vanished: Mapping[str, str]) -> None:
        """Take the records of a repository that is gone, if this one has its first commit."""
        present = self._repository.having([*vanished.values()])
        for path, root in vanished.items():
            if root in present:
                self._execute(
                    (_MOVE, [(self._owner, os.fsencode(path))]),
                    (_DELETE, [(_NOBODY, "root", _bytes(path))]),
                    (_STORE, [self._root_record(root)]),
                )
                self._is_rooted = True

    def _root_record(self, root: str) -> tuple[bytes, str, bytes, str, float]:
        return _NOBODY, "root", _bytes(os.fsdecode(self._owner)), json.dumps(root), time.time()

    def _read(self, owner: bytes, kind: str, prefix: str) -> dict[str, Any]:
        if not self._path.exists():
            return {}
        start = _bytes(prefix)
        rows = self._execute((_READ, [(owner, kind, start, start + b"\xff")]))
        return {key.decode(errors="surrogatepass"): json.loads(value) for key, value in rows}

    def _execute(self, *statements: tuple[str, Iterable[Sequence[object]]]) -> list[Any]:
        """Run the statements as one transaction."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise StateError(f"{self._path} is from a newer critic. Upgrade critic.")
                if version == 0:
                    database.executescript(_SCHEMA)
                return [
                    row
                    for query, rows in statements
                    for values in rows
                    for row in database.execute(query, values)
                ]
        except (OSError, sqlite3.Error) as error:
            raise StateError(
                f"cannot use {self._path}: {error}. Mend the disk or its permissions; "
                "if the file is damaged, move it aside."
            ) from error


def _bytes(key: str) -> bytes:
    return key.encode(errors="surrogatepass")
