"""Times every command and the app, each beside its baseline in the same run.

    python -m benchmarks.speed [SECTION...] [--small click==8.1.8] [--large django==5.2]

The model is the scripted loopback server of the tests: 3 s a reply, its first event at 0.6 s.
"""

import argparse
import shutil
import sys
import tempfile
import time
from functools import cached_property, partial
from pathlib import Path

from benchmarks.harness import CRITIC, PARSE_ALL, Bench, Timing, edit_a_function, row
from benchmarks.offline import time_large, time_small
from benchmarks.peers import compare_with_peers
from benchmarks.terminal import EMPTY_APP, key_latency, terminal
from tests.support.server import Say, Server, passes, reviews

REPLY_SECONDS, FIRST_EVENT = 3.0, 0.6


class Speed:
    def __init__(self, bench: Bench, server: Server, options: argparse.Namespace) -> None:
        self.bench, self.server, self.options = bench, server, options
        self.model = bench.with_model(server.url)
        timing = {"first_event": FIRST_EVENT, "seconds": REPLY_SECONDS}
        answers = {"review": reviews, "first": passes}
        server.script = lambda call: answers.get(call.kind, partial(Say, {"ok": True}))(**timing)

    @cached_property
    def small(self) -> Path:
        return self._edited(self.options.small)

    @cached_property
    def large(self) -> Path:
        return self._edited(self.options.large)

    def _edited(self, requirement: str) -> Path:
        repo = self.bench.project(requirement)
        edit_a_function(repo, self.options.seed)
        self.bench.git(repo, "add", "--all")
        self.bench.time(repo, CRITIC, "tests")
        return repo

    def _critic(self, repo: Path, *words: str) -> "partial[Timing]":
        return partial(self.bench.time, repo, CRITIC, *words, env=self.model)

    def offline(self) -> None:
        time_small(self.bench, self.options.small)
        time_large(self.bench, self.options.large)

    def peers(self) -> None:
        options = self.options
        seeds = range(options.seed, options.seed + options.edits)
        compare_with_peers(self.bench, options.runnable, seeds)

    def commands(self) -> None:
        bench, here = self.bench, self.bench.scratch
        bare = partial(bench.time, here, sys.executable, "-c", "import click")
        help_, click = bench.medians(self._critic(here, "--help"), bare, repeats=21)
        row("`critic --help`", help_.seconds, "`import click`", click.seconds, "3x")
        for line in (
            "dismiss --list",
            "stats",
            "hook install",
            "hook uninstall",
            "demo --no-model",
        ):
            ours, click = bench.medians(self._critic(self.small, *line.split()), bare)
            row(f"`critic {line}`", ours.seconds, "`import click`", click.seconds, "")
        sdk = partial(bench.time, here, sys.executable, "-c", "import anthropic")
        doctor, theirs = bench.medians(self._critic(self.small, "doctor"), sdk, repeats=3)
        one_reply = theirs.seconds + REPLY_SECONDS
        row("`critic doctor`", doctor.seconds, "`import anthropic` + one reply", one_reply, "")
        for name, repo in ((self.options.small, self.small), (self.options.large, self.large)):
            trials = {
                "`critic tests`": self._critic(repo, "tests"),
                "`critic check --no-model`": self._critic(repo, "check", "--no-model"),
                "The offline hook": self._critic(repo, "hook", "pre-commit", "--no-model"),
                "`critic check --show-prompts`": self._critic(repo, "check", "--show-prompts"),
            }
            parse = partial(bench.time, repo, sys.executable, "-c", PARSE_ALL)
            baseline, *timings = bench.medians(parse, *trials.values())
            for what, timing in zip(trials, timings, strict=True):
                row(f"{what}, {name}", timing.seconds, "`ast.parse` of all", baseline.seconds, "")

    def critics(self) -> None:
        for name, repo in ((self.options.small, self.small), (self.options.large, self.large)):
            self.server.calls.clear()
            self.server.cache = type(self.server.cache)()
            self._critic(repo, "check", "--no-review")()
            calls = self.server.of("first")
            hits = sum(call.usage["cache_read_input_tokens"] > 0 for call in calls)
            alone, reviewed = self.bench.medians(
                self._critic(repo, "check", "--no-review", "--no-cache"),
                self._critic(repo, "check", "--no-cache"),
                repeats=3,
            )
            what = f"{len(calls)} first looks, {hits} from the prompt cache, {name}"
            row(what, alone.seconds, "one reply", REPLY_SECONDS, "2.5x")
            added = alone.seconds + REPLY_SECONDS
            row(f"With the reviewer, {name}", reviewed.seconds, "critics + one reply", added, "1x")
            self.server.calls.clear()
            again, offline = self.bench.medians(
                self._critic(repo, "check"), self._critic(repo, "check", "--no-model"), repeats=11
            )
            what = f"Unchanged re-run, {len(self.server.calls)} requests, {name}"
            row(what, again.seconds, "`--no-model`", offline.seconds, "1.3x")

    def app(self) -> None:
        def paint(words: bytes, *command: str, repo: Path = self.small) -> Timing:
            started = time.perf_counter()
            with terminal(command, repo, self.bench.env) as screen:
                screen.seconds_until(words)
                return Timing(time.perf_counter() - started)

        ours, empty = self.bench.medians(
            partial(paint, b"Finding the related", CRITIC),
            partial(paint, b"painted", sys.executable, "-c", EMPTY_APP),
            repeats=11,
        )
        row("First paint", ours.seconds, "an empty Textual app", empty.seconds, "1.5x")
        for name, repo in ((self.options.small, self.small), (self.options.large, self.large)):
            (ranked,) = self.bench.medians(partial(paint, b"unjudged", CRITIC, repo=repo))
            row(
                f"Ranked rows on screen, {name}",
                ranked.seconds,
                "an empty Textual app",
                empty.seconds,
                "",
            )
        env = self.bench.env | {"PYTHONPATH": str(Path(__file__).parents[1])}
        with terminal([sys.executable, "-m", "benchmarks.terminal"], self.small, env) as screen:
            latency = key_latency(screen) * 1000
        row("Key press under load, 95th percentile", latency, "the limit", 100, "1x", "ms")

    def branches(self) -> None:
        def judge(repo: Path, pattern: str, *flags: str) -> "partial[Timing]":
            return self._critic(repo, "branches", "--base", "main", pattern, *flags)

        repo = self._with_branches(self.options.large, 200)
        unseen = judge(repo, "try-0[01]?", "--no-model")()  # as the 200 are: not indexed yet
        one, twenty = self.bench.medians(
            judge(repo, "try-000", "--no-model"), judge(repo, "try-0[01]?", "--no-model"), repeats=3
        )
        row("20 branches, no model", twenty.seconds, "one branch", one.seconds, "4x")
        row("20 branches, memory", twenty.megabytes, "one branch", one.megabytes, "1.5x", "MB")
        many = judge(repo, "try-*", "--no-model")()
        row("200 branches, no model", many.seconds, "20 new branches", unseen.seconds, "10x")
        repo, flags = self._with_branches(self.options.small, 5), ("--no-cache", "--no-review")
        one, five = self.bench.medians(
            judge(repo, "try-000", *flags), judge(repo, "try-*", *flags), repeats=3
        )
        row("5 branches of 30 tests", five.seconds, "one branch", one.seconds, "2x")

    def growth(self) -> None:
        def compare(what: str, more: Timing, baseline: str, fewer: Timing) -> None:
            row(what, more.seconds, baseline, fewer.seconds, "10x")
            row(f"{what}, memory", more.megabytes, baseline, fewer.megabytes, "10x", "MB")

        repo, timings = self.bench.project(self.options.large), []
        check = self._critic(repo, "check", "--show-prompts")
        for edits in (range(30), range(30, 300)):
            for seed in edits:
                edit_a_function(repo, self.options.seed + seed)
            timings += self.bench.medians(check, repeats=3)
        compare("300 edited functions", timings[1], "30 of them", timings[0])
        repos = self.large, self.bench.copies(self.large, 10)
        edit_a_function(repos[1], self.options.seed)
        checks = [self._critic(repo, "check", "--no-model") for repo in repos]
        shutil.rmtree(Path(self.bench.env["HOME"], ".cache"))
        for cache, repeats in (("empty", 1), ("warm", 3)):
            one, ten = self.bench.medians(*checks, repeats=repeats)
            compare(f"Ten copies of {self.options.large}, {cache} cache", ten, "one", one)

    def _with_branches(self, requirement: str, count: int) -> Path:
        repo = self.bench.project(requirement)
        for number in range(count):
            self.bench.git(repo, "checkout", "-b", f"try-{number:03}", "main")
            edit_a_function(repo, self.options.seed + number)
            self.bench.git(repo, "commit", "--all", "--message", "Try")
        self.bench.git(repo, "checkout", "main")
        self.bench.time(repo, CRITIC, "branches", "--no-model", "try-000")
        return repo


def main() -> None:
    sections = "offline", "commands", "critics", "app", "branches", "growth", "peers"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="|".join(sections), default=sections)
    parser.add_argument("--small", default="click==8.1.8", metavar="REQUIREMENT")
    parser.add_argument("--large", default="django==5.2", metavar="REQUIREMENT")
    parser.add_argument("--seed", type=int, default=0, help="picks the functions to edit")
    parser.add_argument(
        "--runnable", nargs="+", default=["pyasn1==0.6.1", "mpmath==1.3.0"], metavar="REQUIREMENT",
        help="for the peers: projects that need only pytest, and that no tool imports",
    )  # fmt: skip
    parser.add_argument("--edits", type=int, default=4, help="for the peers: functions to edit")
    options = parser.parse_args()
    if {*options.sections} != {"peers"}:
        print(
            "| What | critic | Baseline | Its figure | Ratio | Target |\n|---|---|---|---|---|---|"
        )
    with tempfile.TemporaryDirectory() as scratch, Server() as server:
        speed = Speed(Bench(Path(scratch), repeats=5), server, options)
        for section in options.sections:
            getattr(speed, section)()


if __name__ == "__main__":
    main()
