"""Facts by blob id: from memory, else from the cache on disk, else from the file."""

import marshal
import sys
import zlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from critic_tui.cache import Cache
from critic_tui.change.snapshot import Snapshot
from critic_tui.code.facts import Facts

_CACHE_BYTES = 300_000_000
_FILES_A_ROUND = 1500
_SPARE_FILES = 2000  # kept in memory beyond those of the latest snapshot
_EXTRACTORS = "facts marks mentions newer_syntax operators rows statements syntax words"
_memory: dict[str, Facts] = {}
OnProgress = Callable[[int, int], None]  # how many files are indexed, and of how many


def facts_cache() -> Cache:
    return Cache("facts", _CACHE_BYTES)


def load_facts(
    snapshot: Snapshot, in_test: Mapping[str, bool], on_progress: OnProgress | None = None
) -> dict[str, Facts]:
    """Return the facts of each path of *in_test*, which says if it is part of a test suite."""
    mark = version()
    keys = {path: f"{mark}:{snapshot.files[path]}:{flag:d}" for path, flag in in_test.items()}
    found = {key: facts for key in keys.values() if (facts := _memory.get(key))}
    if absent := {key: path for path, key in keys.items() if key not in found}:
        stored = facts_cache().get_many(absent).items()
        found |= {key: facts for key, data in stored if (facts := _decoded(data))}
    missing = [(key, path) for key, path in absent.items() if key not in found]
    # Each round is stored, so that a run that is stopped leaves less for the next.
    for start in range(0, len(missing), _FILES_A_ROUND):
        if on_progress and start:
            on_progress(len(keys) - len(missing) + start, len(keys))
        found |= _extract(snapshot, dict(missing[start : start + _FILES_A_ROUND]), in_test)
    if len(_memory) > len(snapshot.files) + _SPARE_FILES:
        _memory.clear()
    _memory.update(found)
    return {path: found[key] for path, key in keys.items()}


def _extract(
    snapshot: Snapshot, paths: Mapping[str, str], in_test: Mapping[str, bool]
) -> dict[str, Facts]:
    from critic_tui.code.worker import extract_all

    contents = dict(snapshot.read_many(paths.values()))
    jobs = [(contents.pop(path), in_test[path]) for path in paths.values()]
    fresh = dict(zip(paths, extract_all(jobs), strict=True))
    facts_cache().put_many(fresh)
    return {key: Facts(*marshal.loads(data)) for key, data in fresh.items()}


def _decoded(data: bytes) -> Facts | None:
    try:
        return Facts(*marshal.loads(data))
    except (EOFError, ValueError, TypeError):
        return None


@cache
def version() -> str:
    """Return a mark that changes with the interpreter and with the code that extracts facts."""
    sources = (Path(__file__).with_name(f"{name}.py").read_bytes() for name in _EXTRACTORS.split())
    return f"{zlib.crc32(b''.join(sources) + sys.version.encode()):x}"
