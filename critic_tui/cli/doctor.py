"""`critic doctor`."""

import sys
from typing import Any

import click

from critic_tui.cli.options import directory_option


@click.command()
@directory_option
@click.option("--model", metavar="NAME", help="Try this model.")
def doctor(**options: Any) -> None:
    """Show what is configured and from where, and prove it with one tiny request."""
    from critic_tui.cli.diagnosis import diagnose

    sys.exit(0 if diagnose(options["directory"], {"model": options["model"]}, click.echo) else 3)
