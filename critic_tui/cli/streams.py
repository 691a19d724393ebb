"""Standard streams that cannot change the exit status, whoever closes them."""

import io
import os
import sys
from typing import Any


class _Unheard(io.FileIO):
    """Goes on when its reader, such as `head`, has gone."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def mend_streams() -> None:
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))
        if number:
            buffer = io.BufferedWriter(_Unheard(number, "w", closefd=False))
            encoding = getattr(sys, name).encoding
            text = io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True)
            setattr(sys, name, text)
