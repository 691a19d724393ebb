"""The MCP tools. They can name a change, but cannot run code or touch a limit."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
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
from critic_tui.threads import in_background

_MOST_UNJUDGED = 30


def serve(options: Options) -> None:
    server = MCPServer("critic", log_level="WARNING")
    reads = ToolAnnotations(read_only_hint=True)
    indexing, asking = threading.Lock(), asyncio.Lock()

    def begin(named: Options) -> tuple[Engine, bool]:
        with indexing:
            engine = Engine(load_job(options | named))
            return engine, engine.begin()

    @contextmanager
    def serving() -> Iterator[None]:
        try:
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
        with serving(), indexing:
            job = load_job(options | {"base": base, "head": head, "staged": staged})
            analysis = Analysis(job, lambda _: None)
        tests = [*analysis.tests.values()]
        listed = [{"id": t.id, "risk": t.risk, "why": t.why} for t in tests[: max(limit, 0)]]
        return {"tests": listed, "related": len(tests), "untested": analysis.impact.untested}

    @server.tool(annotations=reads)
    async def check(
        base: str | None = None, head: str | None = None, staged: bool = False, task: str = ""
    ) -> dict[str, Any]:
        """Predict which tests a change breaks, and review it against its `task`. Runs nothing.

        The change is the work tree against HEAD, what is `staged`, or all since `base`.
        `brief` says what to fix. Only the verdict `pass` is an approval.
        """
        named = {"base": base, "head": head, "staged": staged, "task": options["task"] or task}
        with serving():
            async with asking:  # a second call then finds its answers stored
                engine, has_work = await in_background(lambda: begin(named))
                if has_work:
                    await _cancelled_once(engine.complete())
        decision = decide(report := engine.report)
        data = report_data(report, decision)
        ranked = enumerate(data["tests"])
        tests = [t for at, t in ranked if at < _MOST_UNJUDGED or t["status"] != "unjudged"]
        brief = render_markdown(report, decision)
        return data | {"tests": tests, "related": len(report.tests), "brief": brief}

    server.run()


async def _cancelled_once(work: Coroutine[None, None, None]) -> None:
    """The server cancels a call again at every await, which would cut its cleaning up short."""
    task = asyncio.create_task(work)
    try:
        await asyncio.shield(task)
    finally:
        task.cancel()
