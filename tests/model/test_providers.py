import json
import sys

import pytest

from tests.support.server import KEY, Server, refuses
from tests.support.shop import TOTAL

MODEL_SCRIPT = """
import json, os, sys
text = sys.stdin.read()
with open(sys.argv[1], "a") as log:
    print(json.dumps({"files": os.listdir(), "prompt": text}), file=log)
if "Test id:" in text:
    print(json.dumps({"explanation": "No.", "verdict": "FAIL", "confidence": 93}))
else:
    print("```json", json.dumps({"summary": "Fine.", "findings": [], "verdict": "pass"}), "```")
"""


@pytest.fixture
def own():
    with Server() as running:
        yield running
    assert running.rejected == []


def test_without_credentials_nothing_passes(broken, critic):
    ran = critic("check")
    assert (ran.code, ran.out.count("ANTHROPIC_API_KEY")) == (3, 1)
    assert critic.check("--no-model").verdict == "unchecked"


@pytest.mark.parametrize(
    ("setting", "key"),
    [("", "none"), ('api_key = "mine"', "mine"), ('key_command = "echo fetched"', "fetched")],
)
def test_an_endpoint_of_ones_own_never_gets_the_ambient_key(
    broken, server, own, critic, user_config, monkeypatch, setting, key
):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: ambient")
    user_config(f'base_url = "{own.url}"\n{setting}')
    assert critic.check().verdict == "pass"
    assert server.calls == []
    assert {call.headers["authorization"] for call in own.calls} == {f"Bearer {key}"}
    assert not any(word in str(own.calls[0].headers) for word in (KEY, "ambient"))


def test_the_reviewer_can_be_another_model_elsewhere(broken, server, own, critic, user_config):
    user_config(f'review_base_url = "{own.url}"\nreview_model = "other-family"')
    assert critic.check().verdict == "pass"
    assert [(call.kind, call.body["model"]) for call in own.calls] == [("review", "other-family")]
    assert KEY not in str(own.calls[0].headers)
    assert {call.kind for call in server.calls} == {"first"}


@pytest.mark.parametrize(
    ("provider", "path", "model"),
    [
        ("foundry", "/v1/messages", "claude-sonnet-5-6"),
        ("bedrock-mantle", "/v1/messages", "anthropic.claude-sonnet-5-6"),
        ("vertex", "/projects/p/locations/r/publishers/anthropic/", "claude-sonnet-5-6"),
    ],
)
def test_cloud_providers(broken, own, critic, user_config, monkeypatch, provider, path, model):
    for name, value in {"AWS_REGION": "r", "CLOUD_ML_REGION": "r"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "p")
    user_config(f'provider = "{provider}"\nbase_url = "{own.url}"\napi_key = "cloud-key"')
    assert critic.judge("--test", TOTAL).statuses == {TOTAL: "pass"}
    (call,) = own.calls
    assert (call.path.startswith(path), call.body["model"]) == (True, model)
    assert "cloud-key" in str(call.headers)


def test_a_model_command(broken, critic, user_config, tmp_path):
    script, log = tmp_path / "model.py", tmp_path / "log"
    script.write_text(MODEL_SCRIPT)
    user_config(f'provider = "command"\nmodel_command = "{sys.executable} {script} {log}"')
    ran = critic.check("--test", TOTAL)
    assert (ran.code, ran.tests[TOTAL]["unconfirmed"]) == (1, True)
    assert ran.json["review"]["summary"] == "Fine."
    assert ran.json["usage"]["cost_usd"] is None
    assert all("no tools" in note for note in ran.json["notes"]) and ran.json["notes"]
    calls = [json.loads(line) for line in log.read_text().splitlines()]
    assert [call["files"] for call in calls] == [[], []]
    assert all("price + cut" in call["prompt"] for call in calls)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('provider = "command"\nmodel_command = "no-such-model-program"', "exited with 127"),
        ('provider = "command"\nmodel_command = "echo hello"', "not JSON"),
        ('key_command = "exit 1"', "gave no key"),
    ],
)
def test_a_failing_command_is_unavailable(broken, server, critic, user_config, config, cause):
    user_config(config)
    ran = critic("check")
    assert (ran.code, ran.out.count(cause), server.calls) == (3, 1, [])


def test_doctor_shows_origins_and_makes_one_request(shop, server, critic, user_config, monkeypatch):
    shop.commit({"pyproject.toml": "[tool.critic]\nmax-tests = 7\n"})
    user_config("budget = 1.5")
    monkeypatch.setenv("CRITIC_API_KEY", "a-key-of-my-own")
    ran = critic("doctor")
    assert (ran.code, [call.kind for call in server.calls]) == (0, ["ping"])
    for expected in ("7  (from pyproject.toml)", "config.toml)", "set  (from CRITIC_API_KEY)"):
        assert expected in ran.out
    assert "a-key-of-my-own" not in ran.out
    server.script = lambda call: refuses(401, "authentication_error")
    assert critic("doctor").code == 3
