"""A strict, scripted Messages server on loopback. It shows plumbing, never accuracy."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.api_rules import PromptCache, Rejected, signature, validate, validate_batch

KEY = "dummy-key-for-loopback"
BATCHES = "/v1/messages/batches"


@dataclass
class Say:
    """One scripted reply: an answer, prose, tool calls, or a fault."""

    answer: object = None
    calls: list = field(default_factory=list)  # of (tool, arguments)
    stop: str | None = None
    first_event: float = 0.0
    seconds: float = 0.0
    output_tokens: int = 100
    status: int = 200
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    breaks: str | None = None  # "error", "early", "drop", "hang", "hang up" or "html"

    @property
    def text(self):
        return self.answer if isinstance(self.answer, str) else json.dumps(self.answer)


def passes(confidence=97, **more):
    return Say({"explanation": "It holds.", "verdict": "pass", "confidence": confidence}, **more)


def fails(path=None, line=None, confidence=95, explanation="It gets another value.", **more):
    answer = {"explanation": explanation, "verdict": "fail", "confidence": confidence}
    return Say(answer | {"cause_path": path, "cause_line": line}, **more)


def reviews(*findings, verdict=None, **more):
    is_required = any(finding["severity"] == "required" for finding in findings)
    verdict = verdict or ("fix" if is_required else "pass")
    return Say({"summary": "I tried.", "findings": list(findings), "verdict": verdict}, **more)


def objection(evidence, path, title="It is wrong.", severity="required", **more):
    return {"title": title, "evidence": evidence, "path": path, "severity": severity} | more


def refuses(status, kind, message="no", headers=None, **details):
    error = {"type": kind, "message": message} | ({"details": details} if details else {})
    return Say(status=status, error=error, headers=headers or {})


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)
    usage: dict = field(default_factory=dict)

    @property
    def kind(self):
        fields = self.body["output_config"]["format"]["schema"]["properties"]
        if "confidence" not in fields:
            return "review" if "findings" in fields else "ping"
        return "second" if "tools" in self.body else "first"

    @property
    def blocks(self):
        return [block["text"] for block in self.body["messages"][0]["content"]]

    @property
    def text(self):
        return "\n".join(self.blocks)

    @property
    def test(self):
        found = re.search(r"^Test id: (.*)", self.blocks[-1], re.MULTILINE)
        return found[1] if found else ""

    @property
    def turn(self):
        return len(self.body["messages"]) // 2

    @property
    def results(self):
        return [b for b in self.body["messages"][-1]["content"] if b["type"] == "tool_result"]


def approve_all(call):
    return {"review": reviews(), "ping": Say({"ok": True})}.get(call.kind) or passes()


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.script = approve_all  # takes a Call; None falls back on approval
        self.calls, self.rejected = [], []
        self.batches = {}  # the calls of each by custom id; they are not among `calls`
        self.has_batches = self.batches_end = True
        self.cache = PromptCache()
        self.in_flight = self.most_in_flight = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def of(self, kind):
        return [call for call in self.calls if call.kind == kind]

    @property
    def batched(self):
        return [call for calls in self.batches.values() for call in calls.values()]

    @property
    def everything_sent(self):
        return json.dumps([call.body for call in self.calls + self.batched], ensure_ascii=False)

    def result_of(self, custom_id, call):
        """Return the line of a batch's results that answers *call*."""
        say = self.script(call) or approve_all(call)
        result = {"type": "errored", "error": {"type": "error", "error": say.error}}
        if say.status == 200:
            call.usage = self.cache.usage(call.body)[0] | {"output_tokens": say.output_tokens}
            content = [{"type": "text", "text": say.text}]
            ending = {"content": content, "stop_reason": say.stop or "end_turn"}
            result = {"type": "succeeded", "message": _message(call, call.usage) | ending}
        return json.dumps({"custom_id": custom_id, "result": result}) + "\n"

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        server = self.server
        length = int(self.headers["content-length"])
        if len(sent := self.rfile.read(length)) < length:  # the client gave up
            return
        body = json.loads(sent)
        if self.path == BATCHES:
            self._create_batch(body["requests"])
            return
        if named := re.search(r"/models/([^/:]+):", self.path):  # Vertex names it in the path
            body = {k: v for k, v in body.items() if k != "anthropic_version"} | {"model": named[1]}
        call = Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        with server.lock:
            server.calls.append(call)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            validate(body)
            say = server.script(call) or approve_all(call)
        except Rejected as problem:
            server.rejected.append(str(problem))
            say = refuses(400, "invalid_request_error", str(problem))
        with suppress(OSError):
            self._answer(call, say)
        with server.lock:
            server.in_flight -= 1

    def do_GET(self):
        server = self.server
        batch_id, _, rest = self.path.removeprefix(f"{BATCHES}/").partition("/")
        if batch_id not in server.batches:
            self._answer(None, refuses(404, "not_found_error"))
        elif rest == "results":  # in no promised order
            calls = reversed(server.batches[batch_id].items())
            lines = "".join(server.result_of(*entry) for entry in calls)
            self._whole(200, "application/binary", lines, {})
        else:
            self._describe_batch(batch_id, server.batches_end)

    def _create_batch(self, entries):
        server = self.server
        if not server.has_batches:
            self._answer(None, refuses(404, "not_found_error"))
            return
        try:
            validate_batch(entries)
        except Rejected as problem:
            server.rejected.append(str(problem))
            self._answer(None, refuses(400, "invalid_request_error", str(problem)))
            return
        batch_id = f"msgbatch_{time.monotonic_ns()}"
        server.batches[batch_id] = {e["custom_id"]: Call(BATCHES, {}, e["params"]) for e in entries}
        self._describe_batch(batch_id, has_ended=False)

    def _describe_batch(self, batch_id, has_ended):
        batch = {
            "id": batch_id,
            "type": "message_batch",
            "processing_status": "ended" if has_ended else "in_progress",
            "results_url": f"{self.server.url}{BATCHES}/{batch_id}/results" if has_ended else None,
        }
        self._whole(200, "application/json", json.dumps(batch), {})

    def _answer(self, call, say):
        if say.breaks == "hang":
            self.server.closing.wait(60)
        elif say.breaks == "hang up":
            self.close_connection = True
        elif say.breaks == "html":
            self._whole(200, "text/html", "<h1>Sign in to the guest network</h1>", {})
        elif say.status != 200:
            body = json.dumps({"type": "error", "error": say.error})
            self._whole(say.status, "application/json", body, say.headers)
        else:
            self._stream(call, say)

    def _whole(self, status, kind, text, headers):
        self._begin(status, {"content-type": kind, "content-length": len(text.encode()), **headers})
        self.wfile.write(text.encode())

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _event(self, kind, **data):
        chunk = f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def _stream(self, call, say):
        server = self.server
        call.usage, entries = server.cache.usage(call.body)
        server.closing.wait(say.first_event)
        server.cache.publish(entries)
        self._begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        self._event("message_start", message=_message(call, call.usage | {"output_tokens": 1}))
        server.closing.wait(max(0, say.seconds - say.first_event))
        for index, (start, deltas) in enumerate(_blocks(call, say)):
            self._event("content_block_start", index=index, content_block=start)
            for delta in deltas:
                self._event("content_block_delta", index=index, delta=delta)
            self._event("content_block_stop", index=index)
        if say.breaks == "drop":
            self.close_connection = True
            return
        if say.breaks == "error":
            self._event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        elif say.breaks != "early":
            stop = say.stop or ("tool_use" if say.calls else "end_turn")
            call.usage["output_tokens"] = min(say.output_tokens, call.body["max_tokens"])
            used = {"output_tokens": call.usage["output_tokens"]}
            self._event("message_delta", delta={"stop_reason": stop}, usage=used)
            self._event("message_stop")
        self.wfile.write(b"0\r\n\r\n")


def _message(call, usage):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
    return message | {"model": call.body["model"], "usage": usage}


def _blocks(call, say):
    signed = {"type": "signature_delta", "signature": signature(call.body)}
    yield {"type": "thinking", "thinking": "", "signature": ""}, [signed]
    if say.answer is not None:
        text = say.text
        halves = text[: len(text) // 2], text[len(text) // 2 :]
        yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": h} for h in halves]
    for number, (name, arguments) in enumerate(say.calls):
        start = {"type": "tool_use", "id": f"toolu_{call.turn}_{number}", "name": name, "input": {}}
        yield start, [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]
