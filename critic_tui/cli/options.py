"""The flags that name a change and say what to do with it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from critic_tui.change.change import Change
    from critic_tui.change.selection import Selection
    from critic_tui.engine.job import Job

Options = dict[str, Any]
Command = TypeVar("Command", bound=Callable[..., Any])


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _number(_: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value != value:  # no range excludes NaN
        raise click.BadParameter("it is not a number.", param=option)
    return value


def _flag(name: str, help_: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, help=help_)


directory_option = click.option(
    "-C", "directory", type=click.Path(path_type=Path), default=".", metavar="DIR",
    help="Work in this repository.",
)  # fmt: skip
tests_from_option = click.option(
    "--tests-from", metavar="REF|PATCH", help="Judge by these tests, which the change has not seen."
)
max_tests_option = click.option(
    "--max-tests", type=click.IntRange(0), metavar="N", help="The most tests to judge or run.  [30]"
)
change_options = combined(
    directory_option,
    _flag("--staged", "Judge what is staged, not the work tree."),
    click.option("--base", metavar="REF", help="Judge all since the merge base with REF."),
    click.option("--head", metavar="REF", help="With --base: judge REF, not the work tree."),
    click.option("--patch", metavar="FILE|-", help="Judge a patch, on HEAD or on --base."),
    tests_from_option,
)
model_options = combined(
    click.option("--task", metavar="TEXT", help="What the change is for, for the reviewer."),
    click.option("--task-file", type=click.Path(path_type=Path), help="The same, from a file."),
    max_tests_option,
    click.option(
        "--budget", type=click.FloatRange(0, 1e6), callback=_number, metavar="USD",
        help="The hard cap on one change.  [3]",
    ),
    click.option(
        "--deadline", type=click.FloatRange(0, 1e6, min_open=True), callback=_number,
        metavar="SECONDS", help="Stop waiting for answers after this long.",
    ),
    click.option("--model", metavar="NAME", help="The critics' model.  [claude-sonnet-5-6]"),
    _flag("--no-model", "Only rank and prove. Nothing leaves the machine."),
    _flag("--no-review", "Leave out the reviewer."),
    _flag("--no-cache", "Ask again, even where an answer is stored."),
    _flag("--advisory", "Exit non-zero only for a red check or a real test failure."),
)  # fmt: skip
job_options = combined(
    change_options,
    click.option("--test", "tests", multiple=True, metavar="ID", help="Judge these tests only."),
    model_options,
    _flag("--run", "Really run the top tests, in the project's interpreter."),
    click.option(
        "--check", "checks", multiple=True, metavar="COMMAND", help="A command that must pass."
    ),
)


def selection_of(options: Options) -> "Selection":
    from critic_tui.change.selection import Selection

    names = "directory", "staged", "base", "head", "patch"
    return Selection(**{name: options[name] for name in names if name in options})


def selection_flags(options: Options) -> list[str]:
    """Return the flags that name the same change again."""
    words = ["--staged"] if options.get("staged") else []
    if (directory := options.get("directory", Path())) != Path():
        words += ["-C", str(directory)]
    for name in ("base", "head", "patch", "tests_from"):
        words += [f"--{name.replace('_', '-')}", options[name]] if options.get(name) else []
    return words


def setting_flags(options: Options) -> Options:
    flags = {name: options.get(name) for name in ("max_tests", "budget", "deadline", "model")}
    switches = {"review": ("no_review", False), "cache": ("no_cache", False)}
    switches["advisory"] = "advisory", True
    return flags | {name: value for name, (flag, value) in switches.items() if options.get(flag)}


def load_job(options: Options, change: "Change | None" = None) -> "Job":
    from critic_tui.change.selection import load_change
    from critic_tui.engine.job import Job
    from critic_tui.settings import load_settings

    started = time.monotonic()
    change = change or load_change(selection_of(options))
    return Job(
        change,
        load_settings(change.base, setting_flags(options)),
        tests_from=options.get("tests_from"),
        named_tests=tuple(options.get("tests", ())),
        task=_task(options),
        use_model=not options.get("no_model"),
        run=options.get("run", False),
        checks=tuple(dict.fromkeys(options.get("checks", ()))),
        started=started,
    )


def _task(options: Options) -> str:
    import unicodedata

    from critic_tui.text import decode, read_input

    path = options.get("task_file")
    from_file = decode(read_input(path, "task file")) if path else ""
    lines = f"{options.get('task') or ''}\n\n{from_file}".splitlines()
    return unicodedata.normalize("NFC", "\n".join(map(str.rstrip, lines)).strip())
