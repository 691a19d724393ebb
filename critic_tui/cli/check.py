"""`critic`, `critic check` and `critic tests`."""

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
    from critic_tui.engine.engine import Engine
    from critic_tui.engine.job import Job
    from critic_tui.engine.last_run import LastRun
    from critic_tui.report import Report

_FORMATS = "text", "json", "markdown", "sarif", "junit"
report_options = combined(
    click.option("--format", "form", type=click.Choice(_FORMATS), help="[text]"),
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
    from critic_tui.cli.progress import Progress
    from critic_tui.engine.analysis import Analysis
    from critic_tui.text import printable

    with Progress() as progress:
        analysis = Analysis(load_job(options), progress.show)
    if ids := list(analysis.tests)[: options["max_tests"]]:
        click.echo(printable("\n".join(ids)))


def wants_app(options: Options) -> bool:
    # Under pre-commit, output may look like a terminal and is not.
    is_headless = options.get("form") or options.get("show_prompts") or os.environ.get("PRE_COMMIT")
    return not is_headless and sys.stdin.isatty() and sys.stdout.isatty()


def open_app(options: Options) -> NoReturn:
    from critic_tui.tui.app import run_app

    def load(overrides: Options) -> "Job":
        return load_job(options | overrides)

    last = _last_run(options) if options.get("last") else None
    sys.exit(run_app(load, last, options.get("watch", False)))


def check_change(options: Options) -> NoReturn:
    if options.get("watch"):
        raise click.UsageError("--watch needs the app, and so a terminal.")
    if options.get("last"):
        last = _last_run(options)
        sys.exit(print_report(last.report, options | last.selection, options["advisory"]))
    job = load_job(options)
    if options.get("show_prompts"):
        from critic_tui.output.prompts import render_prompts

        click.echo(render_prompts(job))
        sys.exit(0)
    sys.exit(print_report(run_headless(job).report, options, job.settings.advisory))


def run_headless(job: "Job") -> "Engine":
    from critic_tui.cli.progress import Progress
    from critic_tui.engine.engine import Engine

    with Progress() as progress:
        engine = Engine(job, progress.show)
        engine.run()
    return engine


def print_report(report: "Report", options: Options, advisory: bool, brief: bool = False) -> int:
    """Print *report*, and return the exit code."""
    from critic_tui.gate import decide
    from critic_tui.output.formats import render

    decision, form = decide(report), options.get("form") or "text"
    text = render(form, report, decision, selection_flags(options), brief)
    # Only the text report has colours to strip.
    click.echo(text, color=form != "text" or (False if os.environ.get("NO_COLOR") else None))
    return decision.exit_code(advisory)


def _last_run(options: Options) -> "LastRun":
    from critic_tui.change.repository import Repository
    from critic_tui.engine.last_run import load_last_run

    return load_last_run(Repository(options["directory"]))
