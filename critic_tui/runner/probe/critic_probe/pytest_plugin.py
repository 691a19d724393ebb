"""Selects the wanted tests, since pytest gives up on all if one id is unknown, and reports each."""

from __future__ import annotations

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from . import CONFIG, relative, report

_LONGEST_OUTPUT = 20_000


def pytest_configure(config: Any) -> None:
    # Tests that start a pytest of their own, elsewhere, get none of this.
    if "events" in CONFIG and relative(Path.cwd()) == CONFIG["folder"]:
        config.pluginmanager.register(_Probe(config))


class _Probe:
    def __init__(self, config: Any) -> None:
        self._rootdir = Path(str(config.rootdir))
        self._wanted = set(json.loads(Path(CONFIG["wanted"]).read_text()))
        self._ignored: dict[Path, bool] = {}

    def _id(self, node: str) -> str:
        file, mark, names = node.partition("::")
        return relative(self._rootdir / file) + mark + names.partition("[")[0]

    def _is_wanted(self, test: str) -> bool:
        names = test.split("::")
        return any("::".join(names[: n + 1]) in self._wanted for n in range(len(names)))

    def _is_ignored(self, node: str) -> bool:
        """pytest collects a file that it is given, even one that the project has it ignore."""
        file = self._rootdir / node.partition("::")[0]
        if file not in self._ignored:
            below = [path for path in (file, *file.parents) if self._rootdir in path.parents]
            self._ignored[file] = any(map(self._ignores, below))
        return self._ignored[file]

    def _ignores(self, path: Path) -> bool:
        hook = self._session.gethookproxy(path.parent).pytest_ignore_collect
        try:
            return bool(hook(collection_path=path, config=self._session.config))
        except Exception:  # before pytest 7 it takes other arguments
            return False

    def pytest_sessionstart(self, session: Any) -> None:
        self._session = session

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        wanted = (item for item in items if self._is_wanted(self._id(item.nodeid)))
        items[:] = [item for item in wanted if not self._is_ignored(item.nodeid)]

    def pytest_collection_finish(self, session: Any) -> None:
        report("collected", counts=Counter(self._id(item.nodeid) for item in session.items))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._send("uncollected", report, self._is_ignored(report.nodeid))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        report("started", test=self._id(nodeid), item=nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed or report.when == "call":
            self._send("result", report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        report("finished", test=self._id(nodeid), item=nodeid)

    def _send(self, event: str, result: Any, is_ignored: bool = False) -> None:
        status = "pass" if result.passed else "fail" if result.failed else "skipped"
        crash = getattr(result.longrepr, "reprcrash", None)
        output = str(result.longrepr or "")
        message = crash.message if crash else output.strip().rpartition("\n")[2]
        if status == "skipped":
            is_skip = isinstance(result.longrepr, tuple)
            message = result.longrepr[2] if is_skip else "Expected to fail."
        if is_ignored:
            status, message = "skipped", "The project has pytest ignore its file."
        captured = (f"--- {title}\n{text}" for title, text in result.sections)
        report(
            event,
            test=self._id(result.nodeid),
            item=result.nodeid,
            status=status,
            case=str(getattr(result, "context", "")),  # a subtest's
            phase=getattr(result, "when", "collect"),
            message=re.sub(r"^E\s+", "", message),
            output="\n".join([output, *captured])[-_LONGEST_OUTPUT:] if result.failed else "",
            path=relative(crash.path) if crash else None,
            line=crash.lineno if crash else None,
        )
