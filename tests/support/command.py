"""Calls the command line as a user would, in this process, where the SDK is imported only once."""

import json
import signal
import subprocess
from dataclasses import dataclass

from critic_tui.cli.main import run


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def verdict(self):
        return self.json["verdict"]

    @property
    def tests(self):
        return {test["id"]: test for test in self.json["tests"]}

    @property
    def statuses(self):
        return {id_: t["status"] for id_, t in self.tests.items() if t["status"] != "unjudged"}

    @property
    def findings(self):
        return self.json["findings"]


def started(*arguments, ignoring=()):
    """Start critic as a process, whichever signals the test run itself was told to ignore."""

    def set_signals():
        for each in (signal.SIGINT, signal.SIGHUP):
            signal.signal(each, signal.SIG_IGN if each in ignoring else signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(["critic", *arguments], preexec_fn=set_signals, **pipes)


class Critic:
    def __init__(self, capfd):
        self._capfd = capfd

    def __call__(self, *arguments):
        self._capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        return Ran(code, *self._capfd.readouterr())

    def check(self, *flags):
        return self("check", "--format", "json", *flags)

    def judge(self, *flags):
        return self.check("--no-review", *flags)

    def review(self, *flags):
        return self.check("--max-tests", "0", *flags)
