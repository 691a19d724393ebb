"""`critic branches`."""

import json
import sys
from typing import TYPE_CHECKING, Any

import click

from critic_tui.cli.check import wants_app
from critic_tui.cli.options import (
    Options,
    directory_option,
    load_job,
    model_options,
    tests_from_option,
)

if TYPE_CHECKING:
    from critic_tui.triage.triage import Triage


@click.command()
@click.argument("refs", nargs=-1, metavar="[REF|GLOB|WORKTREE]...")
@directory_option
@click.option("--base", metavar="REF", help="What they would be merged into.  [main]")
@click.option("--compare", is_flag=True, help="Judge rivals by one common set of tests.")
@tests_from_option
@model_options
@click.option("--batch", is_flag=True, help="Send first looks as a batch: slow, at half price.")
@click.option("--yes", is_flag=True, help="Go on even if the estimate is above $5.")
@click.option("--format", "form", type=click.Choice(["text", "json", "markdown"]), help="[text]")
def branches(**options: Any) -> None:
    """Judge and rank branches. Nothing is checked out or executed.

    By default: every unmerged local branch, and worktrees with uncommitted work.
    The exit status is that of the best branch.
    """
    if wants_app(options):
        from critic_tui.tui.app import run_inbox

        sys.exit(run_inbox(lambda: load_triage(options), options["yes"], options["batch"]))
    import asyncio

    from critic_tui.output import inbox
    from critic_tui.triage.branch import standings

    triage = load_triage(options)
    triage.plan()
    if not options["yes"]:
        _confirm(triage)
    asyncio.run(triage.complete(options["batch"], lambda text: click.echo(text, err=True)))
    rows = standings(triage.branches)
    if options["form"] == "json":
        click.echo(json.dumps(inbox.inbox_data(rows, triage.base, triage.cost)))
    else:
        click.echo(
            (inbox.inbox_markdown if options["form"] == "markdown" else inbox.inbox_text)(rows)
        )
    sys.exit(triage.exit_code())


def load_triage(options: Options) -> "Triage":
    from critic_tui.change.repository import Repository
    from critic_tui.triage.triage import Triage

    repository = Repository(options["directory"])
    refs, base, compare = options["refs"], options["base"], options["compare"]
    return Triage(repository, refs, base, compare, lambda change: load_job(options, change))


def _confirm(triage: "Triage") -> None:
    from critic_tui.errors import UsageError

    if (question := triage.question) and not (
        sys.stdin.isatty() and click.confirm(f"{question} Go on?", err=True)
    ):
        raise UsageError(f"{question} Nothing was sent. Add --yes, or name fewer branches.")
