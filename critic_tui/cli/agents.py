"""Commands that coding agents call: the MCP server and the Stop hook."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from critic_tui.cli.options import Options, directory_option, load_job, model_options

if TYPE_CHECKING:
    from critic_tui.change.repository import Repository

_MOST_RETURNS = 2


@click.command()
@directory_option
@model_options
def mcp(**options: Any) -> None:
    """Serve related tests and the check over MCP, on stdio. A client cannot alter these flags."""
    from critic_tui.errors import missing_extra

    try:
        from critic_tui.cli.mcp_server import serve
    except ModuleNotFoundError as error:
        raise missing_extra("mcp") from error
    serve(options)


class _NeverBlocksOnError(click.Command):
    """In this protocol exit status 2 sends the agent back, which a bad flag would do for ever."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            click.echo(json.dumps(_no_verdict(error.format_message())))
            ctx.exit(0)


@click.command("agent-stop", cls=_NeverBlocksOnError)
@directory_option
@click.option("--base", metavar="REF", help="What the work would be merged into.  [main]")
@model_options
def agent_stop(**options: Any) -> None:
    """Claude Code's Stop hook: send the agent back on `fix`, at most twice."""
    from critic_tui.errors import UsageError
    from critic_tui.text import decode

    try:
        event = json.loads(decode(sys.stdin.buffer.read()))
    except ValueError:
        event = None
    try:
        if not isinstance(event, dict):
            raise UsageError("standard input is not a Stop event. Run this as a Stop hook.")
        if options["directory"] == Path():
            options["directory"] = Path(str(event.get("cwd", ".")))
        answer = _answer(options, str(event.get("session_id")), bool(event.get("stop_hook_active")))
    except UsageError as error:
        answer = _no_verdict(str(error))
    click.echo(json.dumps(answer))


def _answer(options: Options, conversation: str, was_sent_back: bool) -> dict[str, str]:
    from critic_tui.change.repository import Repository
    from critic_tui.engine.engine import Engine
    from critic_tui.events import Noted
    from critic_tui.gate import decide
    from critic_tui.output.markdown import render_markdown
    from critic_tui.output.text import render_text
    from critic_tui.state.store import State, StateError

    repository = Repository(options["directory"])
    base = options["base"] or _starting_point(repository)
    engine = Engine(load_job(options | {"base": base}))
    if base and not options["base"] and base == repository.branch():
        unseen = f"Commits on {base} itself are not judged, since it has no upstream. Give --base."
        engine.emit(Noted(unseen))
    report = engine.run()
    decision, state = decide(report), State(repository)
    returns = state.read("stops", conversation).get(conversation, 0)
    if decision.exit_code(engine.job.settings.advisory) == 1 and returns < _MOST_RETURNS:
        try:
            state.write("stops", {conversation: returns + 1})
        except StateError:  # with nowhere to count, it is sent back only once
            returns = _MOST_RETURNS if was_sent_back else 0
        if returns < _MOST_RETURNS:
            return {"decision": "block", "reason": render_markdown(report, decision)}
    if returns and not decision.exit_code(advisory=False):
        state.delete("stops", conversation)
    text = click.unstyle(render_text(report, decision, ["--base", base] if base else [], True))
    gave_up = "The agent was sent back already, so it is over to you.\n"
    return {"systemMessage": gave_up * (decision.verdict == "fix" and bool(returns)) + text}


def _starting_point(repository: "Repository") -> str | None:
    """On the main branch itself, the agent's commits are those that are not pushed yet."""
    from critic_tui.errors import UsageError

    if not repository.find_commit("HEAD"):
        return None
    try:
        base = repository.default_base()
    except UsageError:  # then the branch that it is on is the main one
        base = repository.branch() or "HEAD"
    has_upstream = repository.branch() == base and repository.find_commit("@{upstream}")
    return "@{upstream}" if has_upstream else base


def _no_verdict(cause: str) -> dict[str, str]:
    from critic_tui.text import one_line

    return {"systemMessage": f"critic has no verdict: {one_line(cause)}"}
