"""Files that ship with critic: prompts and hook scripts."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent


@cache
def shipped(folder: str, name: str) -> str:
    """Read from the wheel's copy of *folder*, or from the checkout in an editable install."""
    packaged = _PACKAGE / f"_{folder}"
    return ((packaged if packaged.is_dir() else _PACKAGE.parent / folder) / name).read_text("utf-8")


def prompt(name: str) -> str:
    return shipped("prompts", f"{name}.txt").strip()
