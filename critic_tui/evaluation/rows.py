"""Files with one JSON object a line."""

import json
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from critic_tui.errors import UsageError
from critic_tui.text import decode, read_input

Row = TypeVar("Row", bound=BaseModel)


def read_rows(path: Path, what: str, shape: type[Row]) -> Iterator[tuple[str, Row]]:
    """Yield each row with its place, as an error names it."""
    content = read_input(path, what)
    try:
        text = decode(content, "strict")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from None
    for number, written in enumerate(StringIO(text, newline=None), 1):
        if written.strip():
            place = f"{path}:{number}"
            yield place, _parse(written, shape, place)


def _parse(line: str, shape: type[Row], place: str) -> Row:
    remedy = "Each line must be one whole JSON object."
    try:
        data = json.loads(line)
    except (ValueError, RecursionError) as error:
        detail = getattr(error, "msg", "it cannot be read")
        raise UsageError(f"{place}: this line is not JSON ({detail}). {remedy}") from None
    if not isinstance(data, dict):
        raise UsageError(f"{place}: this line is not an object. {remedy}")
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        detail = problem["msg"].removeprefix("Value error, ")
        raise UsageError(f"{place}: {field}: {detail}. Mend or remove that line.") from None
