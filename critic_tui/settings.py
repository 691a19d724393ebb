"""Every setting, its default, and where its value comes from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from critic_tui.change.snapshot import Snapshot
from critic_tui.errors import UsageError
from critic_tui.folders import FOLDERS
from critic_tui.text import decode, one_line, read_input

Provider = Literal["anthropic", "bedrock", "bedrock-mantle", "vertex", "foundry", "command"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]


def _setting(default: Any, *, project: bool = False, **bounds: float) -> Any:
    """Declare a setting. A repository may set it only if it is marked *project*."""
    return field(default=default, metadata={"project": project, "bounds": bounds})


@dataclass(frozen=True)
class Settings:
    model: str = _setting("claude-sonnet-5-6", project=True)
    effort: Effort | None = _setting(None, project=True)
    provider: Provider = _setting("anthropic")
    base_url: str | None = _setting(None)
    api_key: str | None = field(default=None, repr=False)
    key_command: str | None = _setting(None)
    model_command: str | None = _setting(None)

    review: bool = _setting(True, project=True)
    criteria: str = _setting(".critic/criteria.md", project=True)
    review_model: str | None = _setting(None, project=True)
    review_provider: Provider | None = _setting(None)
    review_base_url: str | None = _setting(None)
    review_api_key: str | None = field(default=None, repr=False)
    review_key_command: str | None = _setting(None)
    review_model_command: str | None = _setting(None)

    budget: float = _setting(3.0, ge=0, le=1e6)
    token_cap: int = _setting(1_500_000, ge=0)
    concurrency: int = _setting(160, ge=1)
    request_timeout: float = _setting(60.0, gt=0, le=1e6)
    deadline: float | None = _setting(None, project=True, gt=0, le=1e6)
    cache: bool = _setting(True)

    max_tests: int = _setting(30, project=True, ge=0)
    evidence_tokens: int = _setting(30_000, project=True, ge=1000)
    second_look_confidence: int = _setting(90, project=True, ge=0, le=100)
    low_confidence: int = _setting(65, project=True, ge=-1, le=100)
    long_test: int = _setting(50, project=True, ge=0)
    long_test_unit: Literal["characters", "lines"] = _setting("characters", project=True)
    advisory: bool = _setting(False, project=True)

    python: str | None = _setting(None, project=True)
    test_command: str | None = _setting(None, project=True)
    run_timeout: float = _setting(600.0, project=True, gt=0, le=1e6)
    check_timeout: float = _setting(300.0, project=True, gt=0, le=1e6)


_FIELDS = {setting.name: setting for setting in fields(Settings)}


def user_config_path() -> Path:
    return FOLDERS.user_config_path / "config.toml"


def load_settings(base: Snapshot | None, flags: Mapping[str, Any]) -> Settings:
    values = choose_settings(base, flags)
    return Settings(**{name: value for name, (value, _) in values.items()})


def choose_settings(base: Snapshot | None, flags: Mapping[str, Any]) -> dict[str, tuple[Any, str]]:
    """Return the value and the origin of each setting that is not at its default."""
    chosen: dict[str, tuple[Any, str]] = {}
    origin, table = _user_table()
    chosen |= {name: (_checked(name, value, origin), origin) for name, value in table.items()}
    try:
        chosen |= project_settings(base) if base else {}
    except UsageError as error:
        remedy = "It is read as last committed, so commit the mend with --no-verify."
        raise UsageError(f"{error} {remedy}") from None
    for name in _FIELDS:
        variable = f"CRITIC_{name.upper()}"
        if value := os.environ.get(variable):
            chosen[name] = _checked(name, value, variable), variable
    for name, value in flags.items():
        if value is not None:
            chosen[name] = value, "the command line"
    return chosen


def _user_table() -> tuple[str, dict[str, Any]]:
    path = user_config_path()
    return str(path), _parse(read_input(path, "config"), str(path)) if path.exists() else {}


def project_settings(base: Snapshot) -> dict[str, tuple[Any, str]]:
    """Those in force are the base's, so that a change cannot loosen its own review."""
    origin, table = "", dict[str, Any]()
    if ".critic.toml" in base.files:
        origin = ".critic.toml"
        table = _parse(base.read(origin), origin)
    elif "pyproject.toml" in base.files and b"critic" in base.read("pyproject.toml"):
        origin = "pyproject.toml"
        table = _parse(base.read(origin), origin, whole_file=False)
    for name in table.keys() & _FIELDS.keys():
        if not _FIELDS[name].metadata.get("project"):
            raise UsageError(
                f"{origin}: a repository may not set {name}. Move it to {user_config_path()} "
                f"or CRITIC_{name.upper()}."
            )
    return {name: (_checked(name, value, origin), origin) for name, value in table.items()}


def _parse(content: bytes, origin: str, whole_file: bool = True) -> dict[str, Any]:
    import tomllib

    try:
        document = tomllib.loads(decode(content))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{origin} is not valid TOML: {error}. Mend that line.") from error
    tool = document.get("tool")
    table = tool.get("critic") if isinstance(tool, dict) else None
    if table is None:
        table = document if whole_file else {}
    if not isinstance(table, dict):
        raise UsageError(f"{origin}: tool.critic is not a table. Write it as [tool.critic].")
    return {name.replace("-", "_"): value for name, value in table.items()}


def _checked(name: str, value: Any, origin: str) -> Any:
    from difflib import get_close_matches
    from typing import Annotated

    from pydantic import Field, TypeAdapter, ValidationError

    if name not in _FIELDS:
        near = get_close_matches(name, _FIELDS, 1)
        remedy = f"Did you mean {near[0]}?" if near else "`critic doctor` lists the settings."
        raise UsageError(f"{origin}: unknown setting {one_line(name)}. {remedy}")
    setting = _FIELDS[name]
    kind: Any = Annotated[setting.type, Field(**setting.metadata.get("bounds", {}))]
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        # The value is left out: it may be a key in the wrong place.
        problem = error.errors()[0]["msg"].replace("Input should", "it must")
        raise UsageError(f"{origin}: bad value for {name}: {problem}.") from None
