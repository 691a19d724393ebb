"""What a run would send, as it would be sent."""

import json
from typing import Any

from critic_tui.engine.engine import Engine
from critic_tui.engine.job import Job
from critic_tui.model.messages import Question
from critic_tui.model.model import Model
from critic_tui.output.wording import dollars
from critic_tui.text import counted, one_line, printable


def render_prompts(job: Job) -> str:
    engine = Engine(job)
    engine.analyse()
    requests, refused = engine.preview()
    lines: list[str] = []
    seen: dict[str, int] = {}
    for number, (title, model, question) in enumerate(requests, 1):
        lines.append(f"===== Request {number}: {one_line(title)}, to {model.endpoint.location}")
        for name, text in _pieces(model, question):
            first = seen.setdefault(text, number)
            lines += [
                f"--- {name}",
                printable(text) if first == number else f"(as in request {first})",
            ]
    lines += [f"Not sent: {one_line(title)}. {cause}" for title, cause in refused.items()]
    tokens = sum(question.tokens for _, _, question in requests)
    lines.append(
        f"Nothing was sent. {counted(len(requests), 'request')}, about {tokens:,} input tokens. "
        f"Estimated cost: {dollars(engine.report.usage.estimate_usd)}, before any second look or "
        f"tool turn. The cap is ${job.settings.budget:g}."
    )
    return "\n".join(lines)


def _pieces(model: Model, question: Question[Any]) -> list[tuple[str, str]]:
    body = model.conversation(question).body()
    system, (message,) = body.pop("system"), body.pop("messages")
    blocks = [("user", block["text"]) for block in message["content"]]
    return [("parameters", json.dumps(body)), ("system", system), *blocks]
