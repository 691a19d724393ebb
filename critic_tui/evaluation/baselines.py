"""The methods that look at no test."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from critic_tui.evaluation.records import Entry, Record, guess
from critic_tui.evaluation.sampling import lot

_CHANGED_LINE = re.compile(r"^(?!\+\+\+ |--- )([+-])(.*)", re.MULTILINE)
_TOKEN = re.compile(r"\w+|\S")


def always_pass(records: list[Record]) -> list[Record]:
    return [record.judged_whole(guess(True), 1.0) for record in records]


def weighted_random(records: list[Record], seed: int) -> list[Record]:
    """Let each test pass by chance, as often as those of *records* really do."""
    results = [e.passed for record in records for e in record.entries if e.passed is not None]
    results = results or [record.candidate.resolved for record in records]
    share = sum(results) / len(results)

    def drawn(record: Record, entry: Entry) -> Entry:
        chance = lot(seed, record.candidate.name, entry.label)
        return replace(entry, outcome=guess(chance < share))

    return [replace(r, entries=[drawn(r, entry) for entry in r.entries]) for r in records]


def similarity(patch: str, gold: str) -> float:
    """Return how alike the added and removed tokens of two patches are, from 0 to 1."""
    return SequenceMatcher(None, _signed_tokens(patch), _signed_tokens(gold), False).ratio()


def _signed_tokens(patch: str) -> list[str]:
    lines = _CHANGED_LINE.findall(patch)
    return [sign + token for sign, line in lines for token in _TOKEN.findall(line)]
