"""`critic demo`."""

import tempfile
from pathlib import Path
from typing import Any

import click

from critic_tui.cli.check import check_change, open_app, report_options, wants_app
from critic_tui.cli.options import setting_flags


@click.command()
@click.option(
    "--keep", type=click.Path(path_type=Path), metavar="DIR", help="Make it here, to stay."
)
@click.option("--no-model", is_flag=True, help="Run its tests, even where a model is set up.")
@report_options
def demo(keep: Path | None, **options: Any) -> None:
    """Try critic on a scratch project with a subtle breaking change.

    A model judges it where one is set up; otherwise its tests are run.
    """
    from critic_tui.demo import TASK, make_project
    from critic_tui.model.endpoint import critics_endpoint
    from critic_tui.settings import load_settings

    has_model = critics_endpoint(load_settings(None, setting_flags(options))).credentials
    with tempfile.TemporaryDirectory(prefix="critic-demo-") as scratch:
        folder = keep or Path(scratch, "shop")
        make_project(folder)
        options |= {"directory": folder, "task": TASK, "run": options["no_model"] or not has_model}
        (open_app if wants_app(options) else check_change)(options)
