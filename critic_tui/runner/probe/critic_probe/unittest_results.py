"""Reports outcomes from any runner that is built on unittest, such as Django's."""

from __future__ import annotations

import functools
import re
import sys
import traceback
import unittest
from typing import Any

from . import relative, report

_STATUSES = {
    "addSuccess": "pass",
    "addFailure": "fail",
    "addError": "fail",
    "addUnexpectedSuccess": "fail",
    "addSubTest": "fail",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def listen() -> None:
    for name in (*_STATUSES, "startTest", "stopTest"):
        setattr(unittest.TestResult, name, _reporting(name, getattr(unittest.TestResult, name)))


def _reporting(name: str, original: Any) -> Any:
    @functools.wraps(original)
    def method(self: Any, test: Any, *details: Any, **named: Any) -> Any:
        subtest_passed = name == "addSubTest" and not details[-1]
        if (test_id := _id(test)) and not subtest_passed:
            case = details[0] if name == "addSubTest" else test
            _report(name, test_id, case, details[-1] if details else "")
        return original(self, test, *details, **named)

    return method


def _report(name: str, test_id: str, test: Any, detail: Any) -> None:
    if name not in _STATUSES:
        report("started" if name == "startTest" else "finished", test=test_id, item=test_id)
        return
    message, output, path, line = str(detail), "", None, None
    if isinstance(detail, tuple):
        message = f"{detail[0].__name__}: {detail[1]}"
        output = "".join(traceback.format_exception(*detail))
        for frame in traceback.extract_tb(detail[2]):
            if not relative(frame.filename).startswith(".."):
                path, line = relative(frame.filename), frame.lineno
    event = "result" if isinstance(test, unittest.TestCase) else "uncollected"
    report(
        event, test=test_id, item=test_id, status=_STATUSES[name],
        case=str(test), phase="call" if event == "result" else "setup",
        message=message, output=output, path=path, line=line,
    )  # fmt: skip


def _id(test: Any) -> str | None:
    test = getattr(test, "test_case", test)  # a subtest
    if isinstance(test, unittest.TestCase):
        module, names = type(test).__module__, [type(test).__name__, test._testMethodName]
    elif failed_set_up := re.search(r"^setUp(Class|Module) \((.*)\)$", str(test)):
        module, names = failed_set_up[2], []
        if failed_set_up[1] == "Class":
            module, _, class_name = module.rpartition(".")
            names = [class_name]
    else:
        return None
    file = getattr(sys.modules.get(module), "__file__", None)
    return "::".join([relative(file), *names]) if file else None
