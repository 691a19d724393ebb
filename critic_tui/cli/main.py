"""The `critic` command. Each subcommand imports what it needs only when it runs."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import Any

import click

from critic_tui.cli import agents, branches, check, demo, doctor, evaluate, hook, records
from critic_tui.cli.options import job_options
from critic_tui.cli.streams import mend_streams

USAGE, FAILED, INTERRUPTED = 2, 3, 130


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="critic-tui", prog_name="critic")
@job_options
@check.report_options
@click.option("--watch", is_flag=True, help="Judge again on every save, within one budget.")
@click.option("--last", is_flag=True, help="Open the run that last blocked a commit or push.")
@click.pass_context
def critic(context: click.Context, /, **options: Any) -> None:
    """See which tests a change will break, without running them.

    With no command, open the live app; without a terminal, do as `critic check` does.
    """
    if name := context.invoked_subcommand:
        _hand_down(context, name, options)
    elif check.wants_app(options):
        check.open_app(options)
    else:
        check.check_change(options)


def _hand_down(context: click.Context, name: str, options: dict[str, Any]) -> None:
    """Let `critic -C DIR check` mean what `critic check -C DIR` does."""
    typed = click.core.ParameterSource.COMMANDLINE
    given = {key: v for key, v in options.items() if context.get_parameter_source(key) is typed}
    command = critic.commands[name]
    inner: dict[str, click.Command] = getattr(command, "commands", {})
    known = {parameter.name for each in (command, *inner.values()) for parameter in each.params}
    for parameter in critic.params:
        if parameter.name in given.keys() - known:
            raise click.UsageError(f"`critic {name}` has no option {parameter.opts[0]}.")
    context.default_map = {name: given | dict.fromkeys(inner, given)}


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completions(shell: str) -> None:
    """Print the script that makes a shell complete critic's commands and flags."""
    from click.shell_completion import shell_complete

    shell_complete(critic, {}, "critic", "_CRITIC_COMPLETE", f"{shell}_source")


for _command in (
    branches.branches, evaluate.evaluate, agents.mcp, completions,
    check.check, check.tests, demo.demo, doctor.doctor, hook.hook,
    records.dismiss, records.stats, records.cache,
):  # fmt: skip
    critic.add_command(_command)


def main() -> None:
    # A closed terminal or a `kill` must stop child processes and remove exports, as Ctrl-C does.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:  # as it is under `nohup`
            signal.signal(ending, _interrupt)
    mend_streams()
    collect_rarely()
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


def collect_rarely() -> None:
    """Imports and the index make millions of objects that live to the end."""
    gc.set_threshold(200_000, 20, 100)


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Do as Ctrl-C does, even in a script's background job, which ignores Ctrl-C itself."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit code."""
    from critic_tui.errors import UsageError

    try:
        return int(critic.main(arguments, "critic", standalone_mode=False) or 0)
    except SystemExit as ending:
        return int(ending.code or 0)
    except click.ClickException as error:
        return _complain(f"{error.format_message()} See `critic --help`.", USAGE)
    except UsageError as error:
        return _complain(str(error), USAGE)
    except (KeyboardInterrupt, click.Abort):
        return _complain("interrupted.", INTERRUPTED)
    except MemoryError:
        return _complain("no verdict: out of memory. Raise the limit, or free some.", FAILED)
    except OSError as error:
        remedy = (
            f"Check the permissions and free space of {error.filename or 'the disk and TMPDIR'}."
        )
        return _complain(f"no verdict: {error.strerror or type(error).__name__}. {remedy}", FAILED)
    except Exception as error:
        return _complain(_crash_message(error), FAILED)


def _complain(message: str, code: int) -> int:
    from critic_tui.text import one_line

    click.echo(f"critic: {one_line(message)}", err=True)
    return code


def _crash_message(error: BaseException) -> str:
    """Say where, and not what: an exception's text may hold a key or a piece of a secret file."""
    import traceback

    if os.environ.get("CRITIC_TRACEBACK"):
        traceback.print_exception(error)
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "critic_tui" in frame.filename][-1]
    place = f"{ours.filename.rpartition('critic_tui')[2][1:]}:{ours.lineno}"
    return (
        f"no verdict, because of a bug in critic ({type(error).__name__} at {place}). "
        "Set CRITIC_TRACEBACK=1 for the details."
    )
