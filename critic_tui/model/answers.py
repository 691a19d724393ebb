"""The schema of an answer, and reading one out of a reply."""

import json
import re
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from critic_tui.model.messages import Answer, Json

_CODE_FENCE = re.compile(r"\A\s*```(?:json)?\s(.*)```\s*\Z", re.DOTALL)
_ENUM_FIELDS = ("verdict", "severity")


class BadAnswer(Exception):
    """The message says what is wrong, to the model and to the user alike."""


@cache
def _adapter(answer_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(answer_type)


@cache
def schema_of(answer_type: Any) -> Json:
    """Return the schema as structured output wants it: closed, with every field required."""
    schema = _adapter(answer_type).json_schema()
    definitions = schema.pop("$defs", {})

    def strict(node: Json) -> Json:
        if "$ref" in node:
            return strict(definitions[node["$ref"].rpartition("/")[2]])
        result: Json = {key: node[key] for key in ("type", "enum") if key in node}
        if "anyOf" in node:
            result["anyOf"] = [*map(strict, node["anyOf"])]
        if "items" in node:
            result["items"] = strict(node["items"])
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            result |= {"properties": fields, "required": [*fields], "additionalProperties": False}
        return result

    return strict(schema)


def read_answer(answer_type: type[Answer], text: str) -> Answer:
    try:
        data = json.loads(_CODE_FENCE.sub(r"\1", text), object_hook=_lower_enums)
    except (ValueError, RecursionError):
        raise BadAnswer("it is not JSON") from None
    kind: Any = answer_type
    try:
        answer: Answer = _adapter(kind).validate_python(data, strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the answer"
        raise BadAnswer(f"{place}: {problem['msg'].lower()}") from None
    return answer


def _lower_enums(data: Json) -> Json:
    """Models before 5.6 may change the case of an enum."""
    return data | {k: data[k].lower() for k in _ENUM_FIELDS if isinstance(data.get(k), str)}
