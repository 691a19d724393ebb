"""The last run of a hook in each work tree, kept so that it opens again without a request."""

import json
from dataclasses import dataclass, fields
from typing import Any

from critic_tui.cache import Cache
from critic_tui.change.repository import Repository
from critic_tui.errors import UsageError
from critic_tui.report import Report

_MAX_BYTES = 30_000_000


@dataclass(frozen=True)
class LastRun:
    selection: dict[str, str | bool | None]  # the options that named the change
    content: str
    report: Report


def store_last_run(repository: Repository, run: LastRun) -> None:
    def as_data(item: Any) -> dict[str, Any]:
        return {field.name: getattr(item, field.name) for field in fields(item)}

    Cache("runs", _MAX_BYTES).put(
        ascii(repository.git_dir), json.dumps(run, default=as_data).encode()
    )


def load_last_run(repository: Repository) -> LastRun:
    from pydantic import TypeAdapter

    stored = Cache("runs", _MAX_BYTES).get(ascii(repository.git_dir))
    try:
        return TypeAdapter(LastRun).validate_python(json.loads(stored or b""))
    except ValueError:
        raise UsageError(
            "no run of a hook is stored for this work tree. Try `critic --staged`."
        ) from None
