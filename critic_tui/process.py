"""Runs a child process that cannot outlive its time limit or its caller."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_KEPT_BYTES = 1_000_000


@dataclass(frozen=True)
class Ended:
    status: int | None  # None if it ran out of time
    output: str  # the end of it
    errors: str = ""


def shell(command: str) -> list[str]:
    return ["sh", "-c", command]


async def run_process(
    command: Sequence[str],
    folder: Path,
    timeout: float,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    separate_errors: bool = False,
) -> Ended:
    # Files, not pipes: a grandchild that keeps a pipe open would hold up the caller.
    with tempfile.TemporaryDirectory(prefix="critic-") as scratch:
        feed, output, errors = (Path(scratch, name) for name in ("in", "out", "err"))
        feed.write_bytes(stdin.encode())
        try:
            with feed.open("rb") as source, output.open("wb") as out, errors.open("wb") as err:
                child = await asyncio.create_subprocess_exec(
                    *command, cwd=folder, env=env, start_new_session=True, stdin=source,
                    stdout=out, stderr=err if separate_errors else subprocess.STDOUT,
                )  # fmt: skip
        except OSError as error:
            return Ended(127, f"cannot start {command[0]}: {error.strerror}")
        status = None
        try:
            with suppress(TimeoutError):
                status = await asyncio.wait_for(child.wait(), timeout)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            await child.wait()
        return Ended(status, _end_of(output), _end_of(errors))


def _end_of(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _KEPT_BYTES))
        return file.read().decode(errors="replace")
