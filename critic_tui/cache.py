"""A bounded store for whatever can be computed again, shared by worktrees and processes."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from critic_tui.folders import FOLDERS

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, day INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS by_day ON entries (day);
"""
_KEYS_PER_QUERY = 900
_SECONDS_A_DAY = 86_400
_creating = threading.Lock()


def cache_folder() -> Path:
    return FOLDERS.user_cache_path


class Cache:
    """Bytes by key. It never raises: a full, damaged or read-only cache only misses."""

    def __init__(self, name: str, max_bytes: int) -> None:
        self._path = cache_folder() / f"{name}.sqlite3"
        self._max_bytes = max_bytes

    def get(self, key: str) -> bytes | None:
        return self.get_many([key]).get(key)

    def put(self, key: str, value: bytes) -> None:
        self.put_many({key: value})

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        wanted, today = list(keys), _today()
        found: dict[str, bytes] = {}
        with self._forgiving(), closing(self._open()) as database, database:
            aged = []
            for start in range(0, len(wanted), _KEYS_PER_QUERY):
                batch = wanted[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(batch))
                query = f"SELECT key, day, value FROM entries WHERE key IN ({marks})"
                for key, day, value in database.execute(query, batch):
                    found[key] = value
                    if day != today:
                        aged.append((today, key))
            # Use is recorded by the day, so that most reads write nothing.
            if aged:
                database.executemany("UPDATE entries SET day = ? WHERE key = ?", aged)
        return found

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        today = _today()
        with self._forgiving(), closing(self._open()) as database, database:
            rows = ((key, today, value) for key, value in entries.items())
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            while _used_bytes(database) > self._max_bytes and _evict_oldest(database):
                pass

    def _open(self) -> sqlite3.Connection:
        with _creating:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            database = sqlite3.connect(self._path, timeout=10)
            database.executescript("PRAGMA synchronous = OFF;" + _SCHEMA)
        return database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError):
            pass
        except sqlite3.DatabaseError:  # damaged: the next use starts afresh
            with self._forgiving():
                self._path.unlink()


def _today() -> int:
    return int(time.time() // _SECONDS_A_DAY)


def _used_bytes(database: sqlite3.Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(database.execute(query).fetchone()[0])


def _evict_oldest(database: sqlite3.Connection) -> bool:
    query = """DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY day, rowid
               LIMIT (SELECT count(*) / 10 + 1 FROM entries))"""
    return database.execute(query).rowcount > 0
