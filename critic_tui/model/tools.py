"""Read, grep and glob for a model. They see the snapshots, never the disk."""

import fnmatch
import posixpath
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from critic_tui.change.change import Change
from critic_tui.change.diff import withheld, withheld_by_content
from critic_tui.change.paths import is_secret, withheld_by_name
from critic_tui.change.snapshot import Undecodable, file_text
from critic_tui.model.messages import Json
from critic_tui.text import lines_of

_MAX_LINES, _MAX_MATCHES, _MAX_PATHS = 300, 60, 200
_MAX_CHARACTERS, _LONGEST_LINE = 20_000, 1000


def _tool(name: str, description: str, required: str, **properties: Json) -> Json:
    schema = {"type": "object", "properties": properties, "required": [required]}
    return {"name": name, "description": description, "input_schema": schema}


_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
DEFINITIONS = [
    _tool(
        "read",
        f"Read up to {_MAX_LINES} numbered lines of a file, as it is after the change, or as it "
        "was before if `before` is true. The path is relative to the repository's root.",
        "path", path=_TEXT, start=_NUMBER, end=_NUMBER, before={"type": "boolean"},
    ),
    _tool(
        "grep",
        "Find lines by regular expression (no look-around), after the change. `glob` narrows "
        "the files searched.",
        "pattern", pattern=_TEXT, glob=_TEXT,
    ),
    _tool("glob", "List the files whose path matches, such as `*/test_*.py`.", "pattern",
          pattern=_TEXT),
]  # fmt: skip


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False
    sources: tuple[tuple[str, str], ...] = ()  # the path and whole text of each file quoted


class _Refused(Exception):
    pass


class Toolbox:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._texts: dict[str, str] = {}  # searchable files; empty where withheld

    def call(self, name: str, arguments: object) -> ToolResult:
        tools: dict[str, Callable[..., ToolResult]] = {
            "read": self._read, "grep": self._grep, "glob": self._glob,
        }  # fmt: skip
        try:
            if name not in tools or not isinstance(arguments, dict):
                raise _Refused("There is no such tool.")
            return tools[name](**{k: v for k, v in arguments.items() if v is not None})
        except _Refused as refusal:
            return ToolResult(str(refusal), is_error=True)
        except (TypeError, AttributeError):
            return ToolResult("The arguments do not fit the tool's schema.", is_error=True)

    def text(self, path: str, before: bool = False) -> str | None:
        """Return a file's text if a model may see it."""
        try:
            return self._open(path, before)
        except _Refused:
            return None

    def _open(self, path: str, before: bool) -> str:
        snapshot = self._change.base if before else self._change.head
        if not snapshot.entry(path) and path not in self._change.strays:
            raise _Refused("There is no such file in the repository.")
        if reason := self._change.omitted.get(path) or withheld(snapshot, path):
            raise _Refused(f"That file is withheld: {reason}.")
        try:
            return snapshot.text(path)
        except Undecodable:
            raise _Refused("That file cannot be decoded.") from None

    def _read(
        self, path: str, start: int = 1, end: int | None = None, before: bool = False
    ) -> ToolResult:
        path = posixpath.normpath(path)
        lines = lines_of(text := self._open(path, before))
        start = max(start, 1)
        wanted = range(start, min(end or len(lines), len(lines)) + 1)
        rows = [f"{number} {_short(lines[number - 1])}" for number in wanted]
        return ToolResult(_listing(rows, _MAX_LINES, "lines"), sources=((path, text),))

    def _glob(self, pattern: str) -> ToolResult:
        paths = [path for path in self._matching(pattern) if not is_secret(path)]
        return ToolResult(_listing(paths, _MAX_PATHS, "files"))

    def _grep(self, pattern: str, glob: str = "*") -> ToolResult:
        found_in = _matcher(pattern)
        paths = self._matching(glob)
        self._load([path for path in paths if path not in self._texts])
        rows: list[str] = []
        sources = []
        for path in paths:
            if (text := self._texts[path]) and found_in(text):
                if len(rows) < _MAX_MATCHES:
                    sources.append((path, text))
                numbered = enumerate(lines_of(text), 1)
                rows += [f"{path}:{n}: {_short(line)}" for n, line in numbered if found_in(line)]
        return ToolResult(_listing(rows, _MAX_MATCHES, "matches"), sources=tuple(sources))

    def _matching(self, pattern: str) -> list[str]:
        # A star already crosses folders, and a folder's name stands for all that it holds.
        pattern = pattern.removeprefix("./").replace("**/", "*").rstrip("/")
        paths = self._change.head.files
        return sorted({*fnmatch.filter(paths, pattern), *fnmatch.filter(paths, f"{pattern}/*")})

    def _load(self, paths: list[str]) -> None:
        texts = dict.fromkeys(paths, "")
        wanted = [p for p in paths if not withheld_by_name(p) and p not in self._change.omitted]
        for path, content in self._change.head.read_many(wanted):
            with suppress(Undecodable):
                texts[path] = "" if withheld_by_content(content) else file_text(path, content)
        self._texts |= texts


def _matcher(pattern: str) -> Callable[[str], bool]:
    """Use an engine that runs in linear time: the pattern comes from a model."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        schema = core_schema.str_schema(pattern=f"(?m){pattern}", regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except SchemaError:
        raise _Refused("That is not a supported regular expression.") from None


def _short(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    # Cut between words, since half a secret would not be recognised and masked.
    return line[:_LONGEST_LINE].rpartition(" ")[0] + " [line cut]"


def _listing(rows: list[str], most: int, what: str) -> str:
    shown: list[str] = []
    room = _MAX_CHARACTERS
    for row in rows[:most]:
        if (room := room - len(row)) < 0:
            break
        shown.append(row)
    if len(shown) < len(rows):
        shown.append(f"[{len(rows) - len(shown)} more {what} not shown]")
    return "\n".join(shown) or f"[no {what}]"
