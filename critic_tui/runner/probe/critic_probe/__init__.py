"""Runs inside the project's tests and reports each outcome. Standard library, Python 3.8 up."""

import json
import os

CONFIG = json.loads(os.environ.get("CRITIC_PROBE", "{}"))
_open = open  # tests may patch the builtin


def install() -> None:
    if CONFIG.get("originals"):
        from .redirect import redirect

        redirect(CONFIG["originals"], CONFIG["root"])
    if CONFIG.get("unittest"):
        from .unittest_results import listen

        listen()


def report(event: str, **details: object) -> None:
    with _open(CONFIG["events"], "ab", buffering=0) as file:
        file.write(json.dumps({"event": event, **details}).encode() + b"\n")


def relative(path: object) -> str:
    return os.path.relpath(os.path.realpath(str(path)), CONFIG["root"])
