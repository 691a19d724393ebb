"""Which files were changed together with the changed ones in recent commits."""

import json
from collections import Counter, defaultdict

from critic_tui.cache import Cache
from critic_tui.change.change import Change

_COMMITS = 1000
_MAX_FILES = 20  # a larger commit is a sweep, and links nothing
_CACHE_BYTES = 20_000_000


def changed_together(change: Change) -> dict[str, float]:
    """Return, by path, roughly the share of a changed file's commits that touched it too."""
    changed = {file.old_path for file in change.files}
    commits: Counter[str] = Counter()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for paths in _recent(change):
        for path in changed.intersection(paths):
            commits[path or ""] += 1
            together[path or ""].update(paths)
    shares: dict[str, float] = defaultdict(float)
    for path, others in together.items():
        for other, count in others.items():
            shares[other] = max(shares[other], count / (commits[path] + 1))
    return dict(shares)


def _recent(change: Change) -> list[list[str]]:
    if change.base_commit is None:
        return []
    cache = Cache("history", _CACHE_BYTES)
    try:
        return list(json.loads(cache.get(change.base_commit) or b""))
    except ValueError:
        commits = change.repository.recent_commits(change.base_commit, _COMMITS)
        commits = [paths for paths in commits if 1 < len(paths) <= _MAX_FILES]
        cache.put(change.base_commit, json.dumps(commits).encode())
        return commits
