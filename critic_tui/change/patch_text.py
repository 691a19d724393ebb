"""What must be known of a patch's text before git can apply it as its author meant."""

import os
import re
from pathlib import PurePosixPath

from critic_tui.change.paths import is_source
from critic_tui.errors import UsageError
from critic_tui.text import decode


def _line(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(b"^" + pattern, re.MULTILINE)


_HEADER_ENDS_IN_CR = _line(rb"(\+\+\+ |diff --git ).*\r$")
_PADDED_HEADER = _line(rb"((?:--- a/|\+\+\+ b/|diff --git |index ).*?) +$")
_COLOURED_HEADER = _line(rb"\x1b\[[\d;]*m\+\+\+ ")
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")
_NEXT_COMMIT = _line(rb"(?=(?:From|commit) [0-9a-f]{40,64}\b)")
_GIT_HEADER = _line(rb"diff --git ")
_WITHOUT_PREFIXES = _line(rb"diff --git (?:(.+) \1$|(.+) .+\nsimilarity .*\nrename from \2$)")
_NAMES = _line(rb'--- "?([^\t\n"]*).*\n\+\+\+ "?([^\t\n"]*).*(?=\n@@ )')
_ONLY_IN = _line(rb"Only in .+: (.+)$")
_BINARY = _line(
    rb"(?:diff --git .*\n(?:(?:index|new|old|deleted|similarity|rename) .*\n)*+)?"
    rb'Binary files "?(.+?)"? and "?(.+?)"? differ\n'
)
_CONTEXT = _line(rb"@@ .*\n(?:[-+\\].*\n)*+ ")


def as_git_wrote_it(patch: bytes, name: str) -> bytes:
    """Undo what Windows shells, editors and `color.ui=always` do to a patch."""
    try:
        patch = decode(patch, "surrogateescape").encode(errors="surrogateescape")
    except UnicodeError as error:
        raise UsageError(f"{name} is not text. Make a patch with `git diff`.") from error
    if _COLOURED_HEADER.search(patch):
        patch = _COLOUR.sub(b"", patch)
    if _HEADER_ENDS_IN_CR.search(patch):
        patch = patch.replace(b"\r\n", b"\n")
    for file in map(os.fsdecode, _ONLY_IN.findall(patch)):
        if is_source(file) or not ("." in file or file == "__pycache__"):
            raise UsageError(
                f"{name} adds or deletes {file} without its content. Make it with `diff -ruN`."
            )
    if not _GIT_HEADER.search(patch):  # git would have quoted a backslash that is part of a name
        patch = _NAMES.sub(lambda names: re.sub(rb"\\(?!\d)", b"/", names[0]), patch)
    patch = _PADDED_HEADER.sub(rb"\1", patch)
    return patch if patch.endswith(b"\n") else patch + b"\n"


def commits_in(patch: bytes) -> list[bytes]:
    """Cut a series into its commits: applied as one, a later one can undo nothing of an earlier."""
    commits = [*filter(_GIT_HEADER.search, _NEXT_COMMIT.split(patch))] or [patch]
    pieces = (_BINARY.subn(b"", commit) for commit in commits)
    return [
        rest for rest, cut in pieces if not cut or _GIT_HEADER.search(rest) or _NAMES.search(rest)
    ]


def binaries_in(patch: bytes, root: PurePosixPath) -> list[str]:
    """Return the files that are only said to differ, and so cannot be applied."""
    names = (old if new == b"/dev/null" else new for old, new in _BINARY.findall(patch))
    depth = prefix_depth(patch, root)
    return [os.fsdecode(name).split("/", depth)[-1] for name in names]


def has_context(patch: bytes) -> bool:
    return bool(_CONTEXT.search(patch))


def prefix_depth(patch: bytes, root: PurePosixPath) -> int:
    """Return how many folders of each path are no part of the project's, as `a/` is not.

    Trying each depth would not do: a patch that only adds files applies at any.
    """
    if _GIT_HEADER.search(patch):
        return 0 if _WITHOUT_PREFIXES.search(patch) else 1
    for names in _NAMES.findall(patch):
        old, new = (os.fsdecode(name).split("/") for name in names)
        if any(PurePosixPath("/".join(parts)).is_relative_to(root) for parts in (old, new)):
            return len(root.parts)
        if old[0] == "a" or new[0] == "b":
            return 1
        if len(old) == len(new) and old[-1] == new[-1]:  # two copies of a folder
            return max((at + 1 for at in range(len(old)) if old[at] != new[at]), default=0)
    return 0
