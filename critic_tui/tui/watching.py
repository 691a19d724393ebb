"""Tells when the change has really changed."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from pathlib import Path

from watchfiles import Change, DefaultFilter, awatch

from critic_tui.change.repository import Repository
from critic_tui.engine.job import Job
from critic_tui.errors import UsageError
from critic_tui.tui.sitting import Sitting

_QUIET_MILLISECONDS = 300
# A commit of what is staged, or a soft reset, ends by writing only to a ref and to this log.
_GIT_FILES = "index", "HEAD", "logs/HEAD"


async def edits(sitting: Sitting, repository: Repository) -> AsyncIterator[Job]:
    """Yield the job again after each burst of saves that alters what is judged."""
    async with aclosing(_saves(repository)) as saves:
        async for _ in saves:
            selection = sitting.selection
            try:
                job = await sitting.load()
            except UsageError:
                continue  # in the middle of a merge, say: the next save tries again
            is_judged = sitting.job and _content(job) == _content(sitting.job)
            if selection is sitting.selection and (sitting.report.failure or not is_judged):
                yield job


async def _saves(repository: Repository) -> AsyncGenerator[None]:
    """Yield after each burst, and once at the start, for the saves that came before it."""
    root, usual, stop = repository.root, DefaultFilter(), asyncio.Event()
    git_files = {repository.git_dir / name for name in _GIT_FILES}

    def matters(kind: Change, name: str) -> bool:
        path = Path(name)
        return path in git_files or (
            path.is_relative_to(root) and usual(kind, str(path.relative_to(root)))
        )

    bursts = awatch(
        *{root, repository.git_dir},
        watch_filter=matters,
        step=_QUIET_MILLISECONDS,
        stop_event=stop,
        ignore_permission_denied=True,
    )
    try:
        while True:
            burst = asyncio.ensure_future(anext(bursts, None))
            await asyncio.sleep(0)  # it is listening from here on
            yield
            await asyncio.shield(burst)  # its thread heeds `stop`, and no cancellation
    except OSError as error:
        raise UsageError(f"Cannot watch the files: {error}. Press u after an edit.") from error
    finally:
        stop.set()


def _content(job: Job) -> tuple[object, ...]:
    return job.change.kind, job.change.base_commit, job.change.fingerprint
