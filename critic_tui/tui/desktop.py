"""The user's editor and clipboard."""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyperclip
from textual.app import App, SuspendNotSupported

from critic_tui.errors import UsageError

_TAKES_GOTO = {"code", "code-insiders", "codium", "cursor", "windsurf"}
_TAKES_COLON = {"subl", "zed", "hx", "helix"}
_TAKES_LINE_FLAG = {"idea", "pycharm", "charm", "kate", "mate"}


def copy(app: App[Any], text: str) -> None:
    app.copy_to_clipboard(text)  # through the terminal, which works over ssh
    with suppress(pyperclip.PyperclipException):
        pyperclip.copy(text)  # for terminals that ignore that


def edit(app: App[Any], path: Path, line: int) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor:
        raise UsageError("No editor is set. Set $VISUAL or $EDITOR.")
    if not path.is_file():
        raise UsageError(f"{path.name} is not in the work tree. Check the change out first.")
    try:
        words = shlex.split(editor)
        command = [*words, *_at_line(Path(words[0]).name, str(path), line)]
        try:
            with app.suspend():
                failure = _run(command)
        except SuspendNotSupported:
            failure = _run(command)
    except (ValueError, IndexError) as error:
        failure = str(error)
    if failure:
        raise UsageError(f"Cannot start {editor}: {failure}. Check $VISUAL and $EDITOR.")


def _run(command: list[str]) -> str | None:
    """Return the error instead of raising it, which would leave the app suspended."""
    try:
        subprocess.run(command, check=False)
    except OSError as error:
        return error.strerror
    return None


def _at_line(editor: str, path: str, line: int) -> list[str]:
    if editor in _TAKES_GOTO:
        return ["--goto", f"{path}:{line}"]
    if editor in _TAKES_COLON:
        return [f"{path}:{line}"]
    return ["--line", str(line), path] if editor in _TAKES_LINE_FLAG else [f"+{line}", path]
