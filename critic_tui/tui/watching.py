"""Tells when the change has really changed."""

from collections.abc import AsyncIterator
from pathlib import Path

from watchfiles import Change, DefaultFilter, awatch

from critic_tui.engine.job import Job
from critic_tui.errors import UsageError
from critic_tui.tui.sitting import Sitting

_QUIET_MILLISECONDS = 300


async def edits(sitting: Sitting, first: Job) -> AsyncIterator[Job]:
    """Yield the job again after each burst of saves that alters what is judged."""
    repository, usual = first.change.repository, DefaultFilter()
    git_files = {str(repository.git_dir / name) for name in ("index", "HEAD")}

    def matters(kind: Change, path: str) -> bool:
        inside = Path(path).is_relative_to(repository.root)
        return path in git_files or (
            inside and usual(kind, str(Path(path).relative_to(repository.root)))
        )

    folders = {repository.root, repository.git_dir}
    saves = awatch(
        *folders, watch_filter=matters, step=_QUIET_MILLISECONDS, ignore_permission_denied=True
    )
    latest = first
    async for _ in saves:
        try:
            job = await sitting.load()
        except UsageError:
            continue  # in the middle of a merge, say: the next save tries again
        if _content(job) != _content(latest):
            latest = job
            yield job


def _content(job: Job) -> tuple[object, ...]:
    return job.change.kind, job.change.base_commit, job.change.fingerprint
