import json
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from tests.support.server import Say, fails, objection, reviews
from tests.support.shop import DISCOUNT, FREE, GUILTY_LINE, PRICES, TOTAL, many_tests

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_bytes())
HOSTILE = "1. <img src=x> **a** [b](http://c) @all {0} ``` ]]> & | \x1b[31m\x00"
SHOWN = HOSTILE.replace("\x1b", r"\x1b").replace("\x00", r"\x00")


@pytest.fixture
def mixed(broken, server):
    """A failure, a pass, a missing answer and a finding, with text that tries to be markup."""
    broken.replace(PRICES, "RATE = 10", "RATE = 10  # ``` <b>")
    answers = {
        TOTAL: fails(PRICES, GUILTY_LINE, explanation=HOSTILE),
        DISCOUNT: Say(stop="refusal"),
        "": reviews(objection("RATE = 10  # ``` <b>", PRICES, HOSTILE)),
    }
    server.script = lambda call: answers.get(call.test)


def test_json_follows_its_published_schema(mixed, critic):
    report = critic.check("--check", "true").json
    jsonschema.validate(report, SCHEMA)
    assert report.keys() == SCHEMA["properties"].keys()


def test_markdown_shows_text_as_text(mixed, critic):
    ran = critic("check", "--format", "markdown")
    html = MarkdownIt("commonmark").enable("table").render(ran.out)
    page = ElementTree.fromstring(f"<page>{html}</page>")
    assert not {"img", "a", "b", "ol"} & {element.tag for element in page.iter()}
    paragraphs = ["".join(p.itertext()).replace("\u200b", "") for p in page.iter("p")]
    assert paragraphs.count(SHOWN) == 2
    blocks = [code.text for code in page.iterfind("pre/code")]
    assert blocks == [f"pytest {TOTAL}\n", "RATE = 10  # ``` <b>\n"]
    assert (ran.code, "@all" in ran.out) == (1, False)


def test_sarif_places_each_result_and_admits_what_is_missing(mixed, critic):
    (run,) = critic("check", "--format", "sarif").json["runs"]
    failure, finding = run["results"]
    place = failure["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == (PRICES, GUILTY_LINE)
    assert (failure["ruleId"], finding["level"]) == ("test-failure/predicted", "error")
    assert r"\[b\](http://c) @all {{0}}" in finding["message"]["text"]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {
        r["ruleId"] for r in run["results"]
    }
    assert run["invocations"][0]["executionSuccessful"] is False


def test_junit_labels_predictions(mixed, critic):
    root = ElementTree.fromstring(critic("check", "--format", "junit").out)
    cases = {case.get("name"): case[0] for case in root.iter("testcase")}
    assert SHOWN in cases["test_total (predicted)"].get("message")
    assert cases["test_total (predicted)"].tag == "failure"
    assert cases[f"{FREE.rpartition(':')[2]} (predicted)"].tag == "system-out"
    assert cases["test_discount"].tag == "error"
    assert (root.get("failures"), root.get("errors")) == ("2", "1")


def test_the_hooks_text_fits_a_screen_and_its_command_confirms(shop, server, critic):
    odd = "tests/it's $(odd)/test_many.py"
    shop.commit({odd: many_tests(40)["tests/test_many.py"]})
    shop.replace(PRICES, "price - cut", "price + cut")
    shop.git("add", "--all")
    server.script = lambda call: fails(explanation=f"Because of {call.test}.")
    ran = critic("hook", "pre-commit")
    assert len(ran.out.splitlines()) <= 24
    command = next(line for line in ran.out.splitlines() if line.startswith("Confirm it: "))
    confirmed = critic(*shlex.split(command)[3:], "--format", "json")
    assert {t["source"] for t in confirmed.tests.values() if t["status"] == "fail"} == {"ran"}
    assert critic("--last").code == 1


def test_bash_completion(critic):
    script = critic("completions", "bash").out
    probe = (
        "COMP_WORDS=(critic check --no-r); COMP_CWORD=2; _critic_completion critic; echo $COMPREPLY"
    )
    done = subprocess.run(["bash", "-c", f"{script}\n{probe}"], capture_output=True, text=True)
    assert done.stdout == "--no-review\n"


def test_a_run_that_did_not_finish_is_not_clean_in_any_format(broken, critic, monkeypatch):
    monkeypatch.setattr("critic_tui.code.store._FILES_A_ROUND", 1)
    monkeypatch.setattr("critic_tui.code.store._memory", {})
    late = "check", "--no-model", "--deadline", "0.000001", "--format"
    (run,) = critic(*late, "sarif").json["runs"]
    assert run["invocations"][0]["executionSuccessful"] is False
    assert ElementTree.fromstring(critic(*late, "junit").out).get("errors") == "1"
