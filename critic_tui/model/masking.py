"""Puts a harmless stand-in wherever a secret value occurs."""

import os
import re
from contextlib import suppress
from itertools import count

from critic_tui.change.change import Change
from critic_tui.change.paths import is_secret, is_source
from critic_tui.model.secret_values import names_a_secret, secret_settings, secret_values
from critic_tui.text import decode

_ENV_DEPTH = 2  # folders below the root in which a .env file is looked for
_LARGEST_SECRET_FILE = 200_000


class Masker:
    """Equal secrets get equal stand-ins, so that masked code behaves as the real code does."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self._seen: set[tuple[int, bool]] = set()
        self._numbers = count(1)
        # These take no number, so that the other stand-ins do not depend on the environment.
        for name, value in os.environ.items():
            is_value = len(value) >= 8 and value.strip() and not value.startswith("/")
            if is_value and names_a_secret(name):
                self._stand_ins[value.strip()] = f"MASKED_{name}"

    def learn_change(self, change: Change) -> None:
        """Learn from whole files, since an excerpt may lack the name that gives a value away."""
        for file in change.files:
            self.learn(f"{file.old_text}\n{file.new_text}", file.path)
        secret_files = change.head.read_many(filter(is_secret, change.head.files))
        contents = [content for _, content in secret_files]
        # These are ignored by git, yet a command may print what they hold.
        folders = {
            path.rpartition("/")[0] for path in change.head.files if path.count("/") <= _ENV_DEPTH
        }
        root = change.repository.root
        for path in sorted(path for name in {"", *folders} for path in (root / name).glob(".env*")):
            with suppress(OSError):
                contents += [path.read_bytes()] if path.is_file() else []
        for content in contents:
            self.learn(text := decode(content[:_LARGEST_SECRET_FILE]), ".env")
            for value in secret_settings(text):
                self._add(value)

    def learn(self, text: str, path: str | None = None) -> None:
        is_config = path is not None and not is_source(path)
        if (key := (hash(text), is_config)) in self._seen:
            return
        self._seen.add(key)
        for value in secret_values(text, is_config):
            self._add(value)

    def mask(self, text: str) -> str:
        self.learn(text)
        if not self._stand_ins:
            return text
        if self._pattern is None:
            values = sorted(self._stand_ins, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_occurrence, values)))
        return self._pattern.sub(lambda match: self._stand_ins[match[0]], text)

    def _add(self, value: str) -> None:
        if value and value not in self._stand_ins:
            # A number, not a hash: a hash would let a weak password be guessed.
            self._stand_ins[value] = f"MASKED_{next(self._numbers)}"
            self._pattern = None


def _occurrence(value: str) -> str:
    """Match *value* as a whole; where it could also be a word of the code, only as a value."""
    escaped = re.escape(value)
    if len(value) >= 16:
        return escaped
    if len(value) >= 6 and not re.fullmatch(r"[a-z_]+", value):
        return rf"(?<![A-Za-z0-9]){escaped}(?![A-Za-z0-9])"
    return rf"(?<=[\"':=]){escaped}(?=[\"'@]|(?m:$))|(?<=[:=] ){escaped}(?m:$)"
