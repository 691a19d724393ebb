"""Files with one JSON object a line, or one array of them."""

import json
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from critic_tui.errors import UsageError
from critic_tui.text import decode, read_input

Row = TypeVar("Row", bound=BaseModel)
_ONE_A_LINE = "Write one whole JSON object on each line."


def read_rows(path: Path, what: str, shape: type[Row]) -> Iterator[tuple[str, Row]]:
    """Yield each row with its place, as an error names it."""
    content = read_input(path, what)
    try:
        text = decode(content, "strict")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from None
    for place, data in _values(text, path):
        yield place, _validated(data, shape, place)


def _values(text: str, path: Path) -> Iterator[tuple[str, object]]:
    if text.lstrip().startswith("["):
        for number, item in enumerate(_parsed(text, path, 1), 1):
            yield f"{path}, item {number}", item
        return
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if line.strip():
            yield f"{path}:{number}", _parsed(line.rstrip(), path, number)


def _parsed(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        detail = getattr(error, "msg", "it cannot be read")
        raise UsageError(f"{path}:{line}: this is not JSON ({detail}). {_ONE_A_LINE}") from None


def _validated(data: object, shape: type[Row], place: str) -> Row:
    if not isinstance(data, dict):
        raise UsageError(f"{place}: this is not an object. {_ONE_A_LINE}")
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        detail = problem["msg"].removeprefix("Value error, ")
        raise UsageError(f"{place}: {field}: {detail}. Mend or remove that row.") from None
