"""`critic`, `critic check` and `critic tests`."""

import json
import os
import sys
from typing import TYPE_CHECKING, Any, NoReturn

import click

from critic_tui.cli.options import (
    Options,
    change_options,
    combined,
    job_options,
    load_job,
    max_tests_option,
    selection_flags,
)

if TYPE_CHECKING:
    from critic_tui.engine.job import Job

report_options = combined(
    click.option("--format", "form", type=click.Choice(["text", "json"]), help="[text]"),
    click.option("--show-prompts", is_flag=True, help="Print what would be sent; send nothing."),
)


@click.command()
@job_options
@report_options
def check(**options: Any) -> None:
    """Judge a change without the app.

    Exit status: 0 pass or unchecked, 1 fix, 2 usage, 3 unavailable, 4 escalate.
    """
    check_change(options)


@click.command()
@change_options
@max_tests_option
def tests(**options: Any) -> None:
    """Print the ids of the related tests, riskiest first: all, unless --max-tests is given."""
    from critic_tui.engine.analysis import Analysis
    from critic_tui.text import printable

    analysis = Analysis(load_job(options), lambda _: None)
    if ids := list(analysis.tests)[: options["max_tests"]]:
        click.echo(printable("\n".join(ids)))


def wants_app(options: Options) -> bool:
    # Under pre-commit, output may look like a terminal and is not.
    is_headless = options.get("form") or options.get("show_prompts") or os.environ.get("PRE_COMMIT")
    return not is_headless and sys.stdin.isatty() and sys.stdout.isatty()


def open_app(options: Options) -> NoReturn:
    from critic_tui.tui.app import run_app

    sys.exit(run_app(lambda overrides: load_job(options | overrides)))


def check_change(options: Options) -> NoReturn:
    job = load_job(options)
    if options.get("show_prompts"):
        from critic_tui.output.prompts import render_prompts

        click.echo(render_prompts(job))
        sys.exit(0)
    sys.exit(run_and_report(job, options))


def run_and_report(job: "Job", options: Options, brief: bool = False) -> int:
    """Run *job*, print its report, and return the exit code."""
    from critic_tui.cli.progress import Progress
    from critic_tui.engine.engine import Engine
    from critic_tui.gate import decide

    with Progress() as progress:
        report = Engine(job, progress.show).run()
    decision = decide(report)
    if options.get("form") == "json":
        from critic_tui.output.data import report_data

        click.echo(json.dumps(report_data(report, decision)))
    else:
        from critic_tui.output.text import render_text

        text = render_text(report, decision, selection_flags(options), brief)
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
    return decision.exit_code(job.settings.advisory)
