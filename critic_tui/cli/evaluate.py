"""`critic eval`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from critic_tui.cli.options import combined, setting_flags
from critic_tui.evaluation.names import METHODS

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_LISTED = "\b\nMethods:\n" + "\n".join(f"  {name:<22}{what}" for name, what in METHODS.items())
_SOME_UNAVAILABLE = 3

_data_options = combined(
    click.option("--instances", type=_FILE, required=True, help="Tasks, in SWE-bench's JSONL."),
    click.option("--candidates", type=_FILE, required=True, help="Patches with real results."),
    click.option("--clones", type=_FOLDER, metavar="DIR", help="Holds a clone of each project."),
    click.option(
        "--method", "method_name", type=click.Choice([*METHODS]), default="critic",
        metavar="NAME", help="One of those below.  [critic]",
    ),
    click.option("--gold-only", is_flag=True, help="Judge only tests that the test patch edits."),
    click.option("--sample", type=click.IntRange(1), metavar="N", help="Draw N candidates."),
    click.option("--balanced", is_flag=True, help="Draw as many resolved as unresolved."),
    click.option("--seed", type=click.IntRange(0), default=0, help="Of all draws.  [0]"),
)  # fmt: skip
_threshold_options = combined(
    click.option(
        "--confidence-rule", type=click.Choice(["on", "off", "characters", "lines"]),
        help="Whether a doubtful pass on a long test fails, and the unit of length.",
    ),
    click.option("--long-test", type=click.IntRange(0), metavar="N", help="That length.  [50]"),
    click.option(
        "--threshold", type=click.IntRange(0, 100), metavar="N",
        help="The most confidence that is doubtful [65], or the least similarity [50].",
    ),
    click.option("--sweep", is_flag=True, help="Tune it on a third of the tasks."),
)  # fmt: skip
_asking_options = combined(
    click.option("--model", metavar="NAME", help="The model to measure.  [claude-sonnet-5-6]"),
    click.option(
        "--budget",
        type=click.FloatRange(0, 1e6),
        metavar="USD",
        help="The hard cap on the whole run.  [3]",
    ),
    click.option("--no-cache", is_flag=True, help="Ignore the answers of earlier runs."),
    click.option("--estimate", is_flag=True, help="Say what it would cost; send nothing."),
    click.option("--batch", is_flag=True, help="Send first looks as a batch, at half price."),
    click.option(
        "--export-requests", type=_FILE, help="Write them as Batches JSONL; send nothing."
    ),
    click.option("--import-results", type=_FILE, multiple=True, help="Read their results first."),
)
_output_options = combined(
    click.option("--format", "form", type=click.Choice(["text", "json"]), help="[text]"),
    click.option("--predictions", type=_FILE, help="Write every verdict here, as JSONL."),
    click.option("--plots", type=_FOLDER, metavar="DIR", help="Draw plots of confidence here."),
)


@click.command("eval", epilog=_LISTED)
@_data_options
@_threshold_options
@_asking_options
@_output_options
def evaluate(
    form: str | None, model: str | None, budget: float | None, no_cache: bool, **flags: Any
) -> None:
    """Measure a model or a method against patches whose test results are known.

    Exit status: 0, or 3 if some answers were unavailable. The same command asks only for those.
    """
    from rich.console import Console
    from rich.text import Text

    from critic_tui.evaluation.conduct import Conductor
    from critic_tui.evaluation.experiment import Experiment
    from critic_tui.evaluation.tables import render
    from critic_tui.settings import load_settings

    chosen = setting_flags({"model": model, "budget": budget, "no_cache": no_cache})
    experiment = Experiment(load_settings(None, chosen), **flags)
    conductor = Conductor(experiment)
    if not experiment.measures:
        data, words = conductor.preview()
        click.echo(json.dumps(data) if form == "json" else words)
        return
    data = conductor.measure()
    if form == "json":
        click.echo(json.dumps(data))
    else:
        console = Console()
        for piece in render(data):
            console.print(piece, soft_wrap=isinstance(piece, Text))
    if any(part and part["unavailable"] for part in (data["counts"], data["sweep"])):
        sys.exit(_SOME_UNAVAILABLE)
