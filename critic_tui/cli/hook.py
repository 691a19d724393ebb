"""`critic hook`: installs the git hook, and is what the hooks run."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from critic_tui.cli.agents import agent_stop
from critic_tui.cli.check import print_report, run_headless
from critic_tui.cli.options import Options, directory_option, job_options, load_job, setting_flags

if TYPE_CHECKING:
    from critic_tui.engine.job import Job

_COMMIT_DEADLINE = 45.0  # pre-commit hides unstaged work meanwhile


@click.group()
def hook() -> None:
    """Install, remove or run git hooks."""


hook.add_command(agent_stop)


@hook.command()
@directory_option
@click.option("--no-model", is_flag=True, help="Install a hook that only ranks and proves.")
def install(directory: Path, no_model: bool) -> None:
    """Install the pre-commit git hook. A hook that is already there keeps running, first."""
    from critic_tui.cli.git_hook import GitHook

    click.echo(GitHook(directory).install(["--no-model"] if no_model else []))


@hook.command()
@directory_option
def uninstall(directory: Path) -> None:
    """Remove the git hook, and put back the one that was there before."""
    from critic_tui.cli.git_hook import GitHook

    click.echo(GitHook(directory).uninstall())


@hook.command("pre-commit")
@job_options
def pre_commit(**options: Any) -> None:
    """Judge the staged change, without the reviewer and within 45 seconds."""
    from dataclasses import replace

    options |= _pushed_range() or {"staged": True}
    job = load_job(options | {"no_review": True})
    settings = replace(job.settings, deadline=job.settings.deadline or _COMMIT_DEADLINE)
    hook_id = "critic-offline" if options["no_model"] else "critic"
    _judge(replace(job, settings=settings), options, "commit", hook_id)


@hook.command("pre-push")
@job_options
def pre_push(**options: Any) -> None:
    """Judge and review the pushed commits. It takes the range from pre-commit."""
    from dataclasses import replace

    from critic_tui.change.branches import nearest_main
    from critic_tui.change.repository import Repository
    from critic_tui.change.selection import load_history
    from critic_tui.settings import Settings, load_settings

    repository, pushed = Repository(options["directory"]), _pushed_range()
    head = os.environ.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
    if not pushed and (main := nearest_main(repository, head)):  # to a remote that is new
        pushed = {"base": main, "head": head}
    if pushed:
        job = load_job(options | pushed)
    else:  # a project's first push, which has no base to take the settings from
        job = load_job(options, load_history(repository, head))
        settings = load_settings(job.change.head, setting_flags(options))
        job = replace(job, settings=replace(settings, criteria=Settings.criteria))
    _judge(job, options | pushed, "push", "critic-review")


def _pushed_range() -> Options:
    from critic_tui.change.branches import nearest_main
    from critic_tui.change.repository import Repository

    base, head = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    if not (base and head):
        return {}
    repository = Repository(Path())
    # After a merge or a rebase the range holds main's commits, which are not the pusher's work.
    if main := nearest_main(repository, head):
        fork = repository.merge_base(main, head)
        if not (repository.contains(base, fork) or repository.contains(fork, head)):
            base = main
    # Rounds of review follow the branch, so use its name where it is that very commit.
    branch = os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    is_branch = branch and repository.find_commit(branch) == head
    return {"base": base, "head": branch if is_branch else head}


def _judge(job: "Job", options: Options, action: str, hook_id: str) -> None:
    from critic_tui.engine.last_run import LastRun, store_last_run

    engine = run_headless(job)
    if os.environ.get("GIT_INDEX_FILE", "").endswith(".lock"):
        # `commit -a` and `commit PATH` throw their index away, and leave it all in the work tree.
        options = options | {"staged": False}
    code = print_report(engine.report, options, job.settings.advisory, brief=True)
    if code:
        closer = ""
        if not engine.report.failure:
            selection = {name: options[name] for name in ("staged", "base", "head")}
            run = LastRun(selection, engine.analysis.content, engine.report)
            store_last_run(job.change.repository, run)
            closer = "To look closer: critic --last. "
        in_framework = os.environ.get("PRE_COMMIT")
        skip = f"SKIP={hook_id} git {action}" if in_framework else f"git {action} --no-verify"
        click.echo(f"{closer}To {action} anyway: {skip}")
    sys.exit(code)
