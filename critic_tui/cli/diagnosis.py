"""What `critic doctor` looks at."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from critic_tui.cache import cache_folder
from critic_tui.change.repository import Repository
from critic_tui.change.snapshot import Snapshot
from critic_tui.errors import UsageError
from critic_tui.model.endpoint import Endpoint, critics_endpoint, reviewer_endpoint, without_login
from critic_tui.model.link import Links
from critic_tui.model.messages import Unavailable
from critic_tui.model.ping import ping
from critic_tui.model.prices import price_of
from critic_tui.runner.workspace import Workspace
from critic_tui.settings import Settings, choose_settings, load_settings, user_config_path
from critic_tui.state.store import state_path
from critic_tui.text import printable

_MAY_HOLD_A_KEY = ("api_key", "key_command", "model_command")


def diagnose(directory: Path, flags: dict[str, Any], echo: Callable[[str], None]) -> bool:
    """Return whether every model in use answers."""

    def say(name: str, text: object) -> None:
        echo(printable(f"  {name:<23} {text}"))

    try:
        repository = Repository(directory)
        base = Snapshot.of_commit(repository, repository.find_commit("HEAD"))
    except UsageError:
        base = None
    settings, chosen = load_settings(base, flags), choose_settings(base, flags)
    echo("Places")
    say("repository", base.repository.root if base else "none here")
    if base:
        say("interpreter for --run", Workspace(base, True).python(settings.python))
    say("your config", f"{user_config_path()}{'' if user_config_path().exists() else ' (absent)'}")
    say("cache", cache_folder())
    say("state", state_path())
    echo("Settings")
    for name in (setting.name for setting in fields(Settings)):
        origin = f"  (from {chosen[name][1]})" if name in chosen else ""
        say(name, _shown(name, getattr(settings, name)) + origin)
    echo("Models")
    endpoints = {critics_endpoint(settings): ["critics"]}
    if settings.review:
        endpoints.setdefault(reviewer_endpoint(settings), []).append("reviewer")
    all_work = True
    for endpoint, roles in endpoints.items():
        price = "" if price_of(endpoint) else "; its price is unknown"
        say(" and ".join(roles), f"{endpoint.model_id} at {endpoint.location}{price}")
        say("credentials", endpoint.credentials or "none")
        works, result = asyncio.run(_try(endpoint, settings))
        say("request", result)
        all_work &= works
    return all_work


def _shown(name: str, value: object) -> str:
    if value is None:
        return "-"
    if name.endswith(_MAY_HOLD_A_KEY):
        return "set"
    return without_login(str(value)) if name.endswith("url") else str(value)


async def _try(endpoint: Endpoint, settings: Settings) -> tuple[bool, str]:
    if not endpoint.credentials:
        return False, (
            "none made. Set ANTHROPIC_API_KEY, or put key_command, base_url or provider in "
            "your config. --no-model and --run need no model."
        )
    links, started = Links(settings), time.monotonic()
    try:
        await ping(links.to(endpoint))
    except Unavailable as cause:
        return False, f"failed. {cause}"
    finally:
        await links.close()
    return True, f"works ({time.monotonic() - started:.1f} s)"
