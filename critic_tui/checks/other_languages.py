"""Tests deleted, skipped or weakened outside Python. With no parser, lines are counted."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from critic_tui.change.diff import FileChange
from critic_tui.change.paths import is_in_test_suite, is_source
from critic_tui.code.syntax import is_python

_TEST = re.compile(
    r"(?<![.\w])(it|test)\s*[( ]\s*['\"`]|^func Test|#\[(\w+::)?test\]|@(Parameterized)?Test\b"
)
_TABLE = re.compile(r"\.each\b|@ParameterizedTest|\bt\.Run\(|#\[(rstest|test_case)")
_SKIP = re.compile(
    r"(?<![.\w])((it|test|describe)\.(skip|only|todo)|x(it|test|describe)\b|t\.Skip)"
    r"|#\[ignore|@(Disabled|Ignore)\b"
)
_ASSERTION = re.compile(
    r"(?<![.\w])(expect\((?!true\)|1\))|assert\w*!?[.(](?!true\))|require\.|t\.(Error|Fatal))"
)


class Drop(NamedTuple):
    rule: str
    title: str
    file: FileChange
    line: int | None
    evidence: str
    covers_change: bool  # the code that it tests is changed, and remains


def find_drops(changed: list[FileChange]) -> Iterator[Drop]:
    files = [file for file in changed if is_source(file.path) and not is_python(file.path)]
    code = {stem(file.path): file for file in files if not is_in_test_suite(file.path)}

    def is_lost(pattern: re.Pattern[str]) -> bool:
        """What one file loses and another gains has moved."""
        return sum(_growth(file, pattern) for file in files) < 0

    for file in files:
        # Rust keeps tests beside their code, so a file can be its own subject.
        subject = code.get(re.sub(r"(?i)^test_|_?(tests?|spec)$", "", stem(file.path)))
        is_merged = _growth(file, _TABLE) > 0
        if subject and subject.deleted:
            continue
        if _growth(file, _SKIP) > 0 and file.old_path:
            rule, title, pattern = "test-skipped", "Tests are newly skipped", _SKIP
        elif _growth(file, _TEST) < 0 and is_lost(_TEST) and not is_merged:
            rule, title, pattern = "test-deleted", "Tests are deleted", _TEST
        elif _growth(file, _ASSERTION) < 0 and is_lost(_ASSERTION) and not is_merged:
            rule, title, pattern = "test-weakened", "Tests have lost assertions", _ASSERTION
            if not any(map(_TEST.search, file.new_lines)):
                continue
        else:
            continue
        added = [
            n for hunk in file.hunks for n in hunk.new if pattern.search(file.new_lines[n - 1])
        ]
        removed = [file.old_lines[n - 1] for hunk in file.hunks for n in hunk.old]
        lines = (
            _skips_in_place(file, added) if pattern is _SKIP else filter(pattern.search, removed)
        )
        evidence = "\n".join(lines)
        line = added[0] if added and pattern is _SKIP else None
        yield Drop(rule, title, file, line, evidence, subject is not None)


def _skips_in_place(file: FileChange, skips: list[int]) -> Iterator[str]:
    """Yield each skip with its test, so that dismissing one does not dismiss the next."""
    lines = file.new_lines
    for number in skips:
        above = (line for line in reversed(lines[:number]) if _TEST.search(line))
        yield from dict.fromkeys([*islice(above, 1), *lines[number - 1 : number + 1]])


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _growth(file: FileChange, pattern: re.Pattern[str]) -> int:
    added = (file.new_lines[number - 1] for hunk in file.hunks for number in hunk.new)
    removed = (file.old_lines[number - 1] for hunk in file.hunks for number in hunk.old)
    return len([*filter(pattern.search, added)]) - len([*filter(pattern.search, removed)])
