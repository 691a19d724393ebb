import asyncio
import io
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from tests.support.server import Say, fails
from tests.support.shop import PRICES, TOTAL, break_discount


async def test_the_mcp_client_gets_a_verdict_and_no_way_to_run_or_spend(broken, server):
    server.script = lambda call: fails() if call.test == TOTAL else None
    command = StdioServerParameters(command="critic", args=["mcp"], env=dict(os.environ))
    async with Client(command) as client:
        tools = (await client.list_tools()).tools
        offered = {name for tool in tools for name in tool.input_schema["properties"]}
        assert offered == {"base", "head", "staged", "limit", "task"}
        related = (await client.call_tool("related_tests", {})).structured_content
        assert (TOTAL in [test["id"] for test in related["tests"]], server.calls) == (True, [])
        report = (await client.call_tool("check", {"run": True})).structured_content
        assert (report["verdict"], TOTAL in report["brief"]) == ("fix", True)
        assert "ran" not in {test["source"] for test in report["tests"]}
        server.calls.clear()
        server.script = lambda call: Say(breaks="hang")
        hung = asyncio.create_task(client.call_tool("check", {"task": "Another"}))
        while not (server.calls or hung.done()):
            await asyncio.sleep(0.02)
        hung.cancel()
        refused = await asyncio.wait_for(client.call_tool("check", {"base": "nope"}), 30)
        assert (refused.is_error, "unknown ref" in refused.content[0].text) == (True, True)


@pytest.fixture
def stop(shop, critic, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*flags, conversation="one", event=None):
        event = event or json.dumps({"session_id": conversation, "cwd": str(shop.path)})
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(event.encode())))
        ran = critic("hook", "agent-stop", *flags)
        assert ran.code == 0
        return ran.json

    return call


def test_an_agent_is_sent_back_twice_at_most(shop, server, stop):
    server.script = lambda call: fails() if call.test == TOTAL and "+ cut" in call.text else None
    shop.git("checkout", "-qb", "agent")
    break_discount(shop)
    shop.commit()
    first = stop()
    assert (first["decision"], TOTAL in first["reason"]) == ("block", True)
    shop.write({"shop/draft.py": "def another_cause(:\n"})
    assert "draft.py" in stop()["reason"]
    for _ in range(2):
        answer = stop()
        assert ("decision" in answer, "was sent back" in answer["systemMessage"]) == (False, True)
    assert stop(conversation="two")["decision"] == "block"
    shop.write({"shop/draft.py": None})
    shop.replace(PRICES, "+ cut", "- abs(cut)")
    assert "critic: pass" in stop()["systemMessage"]


def test_no_verdict_lets_it_stop_and_tells_the_person(broken, server, stop):
    server.script = lambda call: Say("Fine by me.")
    answers = stop(), stop("--nope"), stop("--base", "nope"), stop(event="not JSON")
    assert all(answer.keys() == {"systemMessage"} for answer in answers)
    assert "unavailable" in answers[0]["systemMessage"]


def test_it_blocks_with_no_main_branch_and_nowhere_to_count(shop, stop, home, monkeypatch):
    shop.git("branch", "-m", "develop")
    shop.replace(PRICES, "RATE = 10", "RATE = (")
    (home / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "file"))
    assert stop("--no-model")["decision"] == "block"
    again = json.dumps({"cwd": str(shop.path), "stop_hook_active": True})
    assert "decision" not in stop("--no-model", event=again)
