"""Records by repository, in one versioned file outside the work tree and the cache."""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import platformdirs

from critic_tui.errors import UsageError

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
# These only wait for a follow-up. Dismissals and results are kept for good.
_FORGET = "DELETE FROM records WHERE kind IN ('shown', 'prediction', 'stops') AND stored_at < ?"
_SECONDS_KEPT = 30 * 86_400


def state_path() -> Path:
    return platformdirs.user_state_path("critic") / "state.sqlite3"


class StateError(UsageError):
    pass


class State:
    """The records of one repository, shared by its worktrees and kept outside all of them."""

    def __init__(self, common_dir: Path) -> None:
        self._repository = bytes(common_dir.resolve())
        self._path = state_path()

    def read(self, kind: str, prefix: str = "") -> dict[str, Any]:
        if not self._path.exists():
            return {}
        start = _bytes(prefix)
        rows = self._execute((_READ, [(self._repository, kind, start, start + b"\xff")]))
        return {key.decode(errors="surrogatepass"): json.loads(value) for key, value in rows}

    def write(self, kind: str, records: Mapping[str, Any]) -> None:
        now = time.time()
        rows = [(self._repository, kind, _bytes(k), json.dumps(v), now) for k, v in records.items()]
        if rows:
            self._execute((_STORE, rows), (_FORGET, [(now - _SECONDS_KEPT,)]))

    def delete(self, kind: str, key: str) -> None:
        query = "DELETE FROM records WHERE repository = ? AND kind = ? AND key = ?"
        self._execute((query, [(self._repository, kind, _bytes(key))]))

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
