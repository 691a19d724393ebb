"""The MCP tools. They can name a change, but cannot run code or touch a limit."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from critic_tui.cli.options import Options, load_job
from critic_tui.engine.analysis import Analysis
from critic_tui.engine.engine import Engine
from critic_tui.errors import UsageError
from critic_tui.gate import decide
from critic_tui.output.data import report_data
from critic_tui.output.markdown import render_markdown

_MOST_UNJUDGED = 30


def serve(options: Options) -> None:
    server = MCPServer("critic", log_level="WARNING")
    reads = ToolAnnotations(read_only_hint=True)
    one_at_a_time = threading.Lock()

    @contextmanager
    def serving() -> Iterator[None]:
        try:
            with one_at_a_time:
                yield
        except UsageError as error:
            raise ToolError(str(error)) from None

    @server.tool(annotations=reads)
    def related_tests(
        base: str | None = None, head: str | None = None, staged: bool = False, limit: int = 30
    ) -> dict[str, Any]:
        """List the tests that a change is likeliest to break, riskiest first. Free and quick.

        The change is the work tree against HEAD, what is `staged`, or all since `base`.
        """
        with serving():
            job = load_job(options | {"base": base, "head": head, "staged": staged})
            analysis = Analysis(job, lambda _: None)
        tests = [*analysis.tests.values()]
        listed = [{"id": t.id, "risk": t.risk, "why": t.why} for t in tests[: max(limit, 0)]]
        return {"tests": listed, "related": len(tests), "untested": analysis.impact.untested}

    @server.tool(annotations=reads)
    def check(
        base: str | None = None, head: str | None = None, staged: bool = False, task: str = ""
    ) -> dict[str, Any]:
        """Predict which tests a change breaks, and review it against its `task`. Runs nothing.

        The change is the work tree against HEAD, what is `staged`, or all since `base`.
        `brief` says what to fix. Only the verdict `pass` is an approval.
        """
        named = {"base": base, "head": head, "staged": staged, "task": options["task"] or task}
        with serving():
            report = Engine(load_job(options | named)).run()
        decision = decide(report)
        data = report_data(report, decision)
        ranked = enumerate(data["tests"])
        tests = [t for at, t in ranked if at < _MOST_UNJUDGED or t["status"] != "unjudged"]
        brief = render_markdown(report, decision)
        return data | {"tests": tests, "related": len(report.tests), "brief": brief}

    server.run()
