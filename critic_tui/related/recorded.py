"""What an earlier run recorded, where the project has a coverage.py database with contexts."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from critic_tui.code.discovery import Test
from critic_tui.code.statements import FUNCTION
from critic_tui.related.changed import ChangedFile

_MAX_STEPS = 200_000_000  # of SQLite's machine, so that no database can hang the process
_LINES = "SELECT context_id, numbits FROM line_bits WHERE file_id = ?"
_ARCS = "SELECT context_id, tono FROM arc WHERE file_id = ? AND tono > 0"


class Recorded(NamedTuple):
    """Tests, by id, as far as the database knows them. Its lines are taken for those of base."""

    on_lines: set[str]  # ran a line that the change edits
    in_symbols: dict[str, set[str]]  # by the id of the changed function that they entered
    elsewhere: set[str]  # entered none, although only functions that the database knows changed


def read_recorded(root: Path, files: list[ChangedFile], tests: list[Test]) -> Recorded:
    result, path = Recorded(set(), defaultdict(set), set()), root / ".coverage"
    if path.is_file() and not path.is_symlink():
        try:
            address = f"{path.as_uri()}?mode=ro&immutable=1"
            with closing(sqlite3.connect(address, uri=True)) as database:
                database.set_progress_handler(lambda: 1, _MAX_STEPS)
                _read(database, files, tests, result)
        except (sqlite3.Error, TypeError, ValueError):
            return Recorded(set(), {}, set())
    return result


def _read(
    database: sqlite3.Connection, files: list[ChangedFile], tests: list[Test], result: Recorded
) -> None:
    by_name = {name: test.id for test in tests for name in _context_names(test.id)}
    contexts = {
        number: by_name[name]
        for number, context in database.execute("SELECT id, context FROM context")
        if (name := str(context).partition("|")[0].partition("[")[0]) in by_name
    }
    measured = [
        (number, "/" + str(path).replace("\\", "/"))
        for number, path in database.execute("SELECT id, path FROM file")
    ]
    is_complete = True
    for file in files:
        matches = [(len(path), n) for n, path in measured if path.endswith(f"/{file.old.path}")]
        lines = _lines(database, min(matches)[1]) if matches else {}
        edited = sum(
            1 << line
            for line in {n for hunk in file.file.hunks for n in hunk.old or [hunk.old.start - 1]}
        )
        for symbol in file.symbols:
            if not (matches and symbol.before and symbol.kind == FUNCTION):
                is_complete = False
                continue
            inside = (2 << symbol.before.end) - (1 << symbol.before.start)
            for context in contexts.keys() & lines.keys():
                if lines[context] & inside:
                    result.in_symbols[symbol.id].add(contexts[context])
                if lines[context] & inside & edited:
                    result.on_lines.add(contexts[context])
    if is_complete and result.in_symbols:
        result.elsewhere.update({*contexts.values()}.difference(*result.in_symbols.values()))


def _lines(database: sqlite3.Connection, file: int) -> dict[int, int]:
    """Return, for each context, a bit for each line of *file* that it ran."""
    lines: dict[int, int] = defaultdict(int)
    for context, bits in database.execute(_LINES, [file]):
        lines[context] |= int.from_bytes(bits, "little")
    for context, line in database.execute(_ARCS, [file]):
        lines[context] |= 1 << min(line, 1_000_000)
    return lines


def _context_names(test_id: str) -> Iterator[str]:
    """Yield the name that pytest-cov gives the test, and those that `test_function` could."""
    yield test_id
    path, _, name = test_id.partition("::")
    parts = path.removesuffix(".py").split("/")
    for start in range(len(parts)):
        yield ".".join([*parts[start:], *name.split("::")])
