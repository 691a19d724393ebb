"""Requests and results as files in the Batches formats, for a run that is answered elsewhere."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, NonNegativeInt, model_validator

from critic_tui.critics.judgement import fault_in
from critic_tui.errors import UsageError
from critic_tui.evaluation.rows import read_rows
from critic_tui.model.messages import Json, Reply
from critic_tui.model.orders import Order


class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None
    cache_read_input_tokens: NonNegativeInt | None = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None
    model: str = ""
    usage: _Usage | None = None


class _Result(BaseModel):
    type: Literal["succeeded", "errored", "canceled", "expired"]
    message: _Message | None = None

    @model_validator(mode="after")
    def _has_message(self) -> Self:
        if self.type == "succeeded" and not self.message:
            raise ValueError("one that succeeded needs a message")
        return self


class _Line(BaseModel):
    custom_id: str
    result: _Result


Results = list[tuple[str, Json]]


@dataclass
class Imported:
    answers: int = 0
    invalid: int = 0  # errored, cut off, or not an answer
    unmatched: int = 0  # for no request of this run
    cost_usd: float | None = 0.0
    models: list[str] = field(default_factory=list)  # as the results name them


def write_lines(path: Path, rows: Iterable[Json]) -> None:
    try:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}. Check the path.") from error


def read_results(paths: Iterable[Path]) -> Results:
    lines = (line for path in paths for _, line in read_rows(path, "results file", _Line))
    return [(line.custom_id, line.result.model_dump()) for line in lines]


def import_results(results: Results, orders: dict[str, Order], known: set[str]) -> Imported:
    """Remember each valid answer to one of *orders*. The other ids in *known* have theirs."""
    imported, waiting = Imported(), dict(orders)
    for id_, result in results:
        if (order := waiting.get(id_)) is None:
            imported.unmatched += id_ not in known
            continue
        reply = Reply()
        if order.fill(result, reply, fault_in):
            del waiting[id_]
            imported.answers += 1
            imported.models = sorted({*imported.models, result["message"]["model"]} - {""})
        else:
            imported.invalid += 1
        if order.price and imported.cost_usd is not None:
            imported.cost_usd += order.price.of(reply.tokens)
        else:
            imported.cost_usd = None
    return imported
