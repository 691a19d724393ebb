"""Commands on what critic has stored: `dismiss`, `stats` and `cache`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from critic_tui.cli.options import directory_option

if TYPE_CHECKING:
    from critic_tui.state.store import State


def _state(directory: Path) -> "State":
    from critic_tui.change.repository import Repository
    from critic_tui.state.store import State

    return State(Repository(directory))


@click.command()
@click.argument("id_", metavar="[ID]", required=False)
@click.option("--reason", metavar="TEXT", help="Why it is wrong, or accepted.")
@click.option("--undo", is_flag=True, help="Take the dismissal back.")
@click.option("--list", "listing", is_flag=True, help="List this repository's dismissals.")
@directory_option
def dismiss(
    id_: str | None, reason: str | None, undo: bool, listing: bool, directory: Path
) -> None:
    """Set aside a finding, or a wrongly predicted test until its evidence changes."""
    from critic_tui.state.dismissals import Dismissals
    from critic_tui.text import one_line

    dismissals = Dismissals(_state(directory))
    if listing:
        for key, record in dismissals.records.items():
            title = record.get("finding", {}).get("title", "predicted failure")
            click.echo(one_line(f"{key} {title}: {record['reason']}"))
    elif id_ and undo:
        dismissals.undo(id_)
        click.echo(f"{one_line(id_)} counts again.")
    elif id_ and reason and reason.strip():
        dismissals.add(id_, reason)
        click.echo(f"{one_line(id_)} is dismissed. --undo takes that back.")
    else:
        raise click.UsageError("Give an ID with --reason or --undo, or give --list.")


@click.command()
@click.option("--format", "form", type=click.Choice(["text", "json"]), help="[text]")
@directory_option
def stats(form: str | None, directory: Path) -> None:
    """Show how often this repository's predictions were right, by confidence."""
    import json
    from dataclasses import asdict

    from critic_tui.state.track_record import by_confidence

    bands = by_confidence(_state(directory))
    if form == "json":
        click.echo(json.dumps({"schema": 1, "bands": [asdict(band) for band in bands]}))
    elif not any(band.predictions for band in bands):
        click.echo("No prediction has met a real run yet. Use --run, or press r in the app.")
    else:
        click.echo("confidence  predictions  right  false alarms  missed failures")
        for band in bands:
            right = f"{band.right / band.predictions:.0%}" if band.predictions else "-"
            click.echo(
                f"{f'{band.lowest}-{band.highest}':<10}  {band.predictions:>11}  {right:>5}  "
                f"{band.false_alarms:>12}  {band.missed_failures:>15}"
            )


@click.group()
def cache() -> None:
    """Manage stored answers and the code index."""


@cache.command()
def clear() -> None:
    """Delete the cache. Dismissals, rounds and stats are kept."""
    from critic_tui.cache import cache_folder
    from critic_tui.errors import UsageError

    try:
        for file in cache_folder().iterdir() if cache_folder().exists() else ():
            if ".sqlite3" in file.name:
                file.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot clear the cache: {error}. Mend its permissions.") from error
    click.echo(f"Cleared {cache_folder()}.")
