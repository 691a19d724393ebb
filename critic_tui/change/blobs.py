"""Contents by id, as a stream, so that no file is too large to be in a repository."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from critic_tui.change.repository import GitFailed, Repository
from critic_tui.errors import UsageError

_IDS_IN_A_PIPE = 200  # so few that writing them never waits for git
_PIECE_BYTES = 1 << 20


def read_blobs(
    repository: Repository,
    ids: Sequence[str],
    most: int | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[bytes]:
    """Yield the content of each blob in order, or its first *most* bytes."""
    done = 0
    while done < len(ids):
        with _streamed(repository, ids[done:], env) as (sizes, stream):
            for size in sizes:
                done += 1
                yield stream.read(min(size, most or size))
                if most and size > most:
                    break  # starting again is quicker than reading past the rest


def write_blobs(repository: Repository, targets: Mapping[Path, str]) -> None:
    """Fill each file with its blob."""
    with _streamed(repository, [*targets.values()], None) as (sizes, stream):
        for size, target in zip(sizes, targets, strict=True):
            with target.open("wb") as file:
                for start in range(0, size, _PIECE_BYTES):
                    file.write(stream.read(min(_PIECE_BYTES, size - start)))


@contextmanager
def _streamed(
    repository: Repository, ids: Sequence[str], env: Mapping[str, str] | None
) -> Iterator[tuple[Iterator[int], IO[bytes]]]:
    """Give the size of each blob in turn, whose content must then be read from the stream."""
    child = repository.start("cat-file", "--batch", env=env)
    stream = child.stdout

    def sizes() -> Iterator[int]:
        for start in range(0, len(ids), _IDS_IN_A_PIPE):
            batch = ids[start : start + _IDS_IN_A_PIPE]
            os.write(child.stdin.fileno(), "".join(f"{blob}\n" for blob in batch).encode())
            for blob in batch:
                if not (size := stream.readline().rpartition(b" ")[2].strip()).isdigit():
                    raise UsageError(
                        f"object {blob[:12]} is not in this clone, which may be partial. "
                        "Run `git fetch --refetch --no-filter`."
                    )
                yield int(size)
                if stream.read(1) != b"\n":
                    raise GitFailed("cat-file", f"object {blob[:12]} is cut short")

    try:
        yield sizes(), stream
    finally:
        child.kill()
        child.communicate()
