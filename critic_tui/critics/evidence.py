"""What a critic is shown about one test, in the order in which critics need it."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from critic_tui.change.change import Change
from critic_tui.change.diff import TOO_LARGE, UNDECODABLE
from critic_tui.change.paths import is_source
from critic_tui.critics.excerpts import Excerpts, Sources, left_out
from critic_tui.critics.parts import FileParts, Part, numbered
from critic_tui.model.fence import fenced
from critic_tui.model.messages import Unavailable, count_tokens
from critic_tui.model.tools import Toolbox
from critic_tui.related.changed import ChangedSymbol
from critic_tui.related.impact import Impact
from critic_tui.related.surroundings import Surroundings
from critic_tui.results import RelatedTest, Span, digest

# Shares of `evidence_tokens`. What is shared is paid for once; the rest, once a test.
_WHOLE_CHANGE, _MODULES, _CALLEES, _OWN = 1 / 2, 1 / 8, 1 / 10, 1 / 17
_PATH_SHARE_OF_OWN = 0.6
_MAX_LOADED, _MAX_PRELOADED = 20, 1000


class Withheld(Exception):
    """All of the change that a test reaches is withheld, so no critic can judge it."""


@dataclass(frozen=True)
class Dossier:
    """The blocks of one request. Nothing in them says how the change was named."""

    shared: str
    context: str
    test: str
    source: str  # the test's own text
    has_path: bool = False  # every step from the test to the change is quoted
    instructions: tuple[str, ...] = ("critic",)  # the prompts that explain these blocks

    @property
    def blocks(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.shared, self.context, self.test)))

    @property
    def key(self) -> str:
        return digest(*self.blocks)[:16]


class Dossiers(Protocol):
    """`Evidence`, or another way of showing a change that is measured against it."""

    def prepare(self, tests: list[RelatedTest]) -> None: ...

    def dossier(self, test: RelatedTest, must_pass: bool) -> Dossier: ...


class Evidence:
    def __init__(self, change: Change, impact: Impact, toolbox: Toolbox, tokens: int) -> None:
        self._change, self._impact, self._tokens = change, impact, tokens
        self._sources = Sources(toolbox)
        # Lock files and the like are not named: they differ between the work tree and the index.
        self._files = [FileParts(file) for file in change.files if not file.omitted]
        self._withheld = [f for f in change.files if f.omitted and is_source(f.path)]
        edited = {(test.span.path, test.span.name) for test in impact.tests if test.edited}
        # An edited test is shown to its own critic alone, so the others' answers stay valid.
        self._parts = [
            part for file in self._files for part in file.parts if not _is_test(part, edited)
        ]
        self._by_path: dict[str, list[Part]] = defaultdict(list)
        for part in self._parts:
            self._by_path[part.path].append(part)
        self._is_small = sum(part.tokens for part in self._parts) <= tokens * _WHOLE_CHANGE
        self._shared: dict[tuple[Part, ...], tuple[str, list[Span]]] = {}
        self._shown_by: dict[int, list[Part]] = {}
        self._surroundings: dict[str, Surroundings] = {}

    def prepare(self, tests: list[RelatedTest]) -> None:
        """Read in one go the files that these tests' dossiers quote."""
        changed = self._impact.changed[:_MAX_PRELOADED]
        spans = [span for symbol in changed for span in self._impact.callees(symbol)]
        for test in tests:
            around = self._around(test)
            spans += [test.span, *around.path, *around.inherited, *around.support]
        self._change.head.preload({span.path for span in spans} & self._change.head.files.keys())

    def dossier(self, test: RelatedTest, must_pass: bool) -> Dossier:
        """Raise `Unavailable` if the test and its own part of the change do not fit."""
        around, span = self._around(test), test.span
        quoted, source = quote_test(self._sources, span)
        parts = self._parts_for(around, self._tokens - count_tokens(quoted), must_pass)
        shared, callees = self._shared_block(parts)

        own = Excerpts(self._sources, int(self._tokens * _OWN), parts)
        own.quoted += [span, *callees]
        own.add_path(around.path, int(own.room * _PATH_SHARE_OF_OWN))
        for needed in (*around.inherited, *around.support):
            own.add(needed)
        if context := own.render():
            context = f"Code that the test goes through or relies on:\n{fenced('code', context)}"
        has_path = bool(around.path) and all(map(own.shows, around.path))
        question = self._test_block(test, quoted, must_pass, shared)
        return Dossier(shared, context, question, source, has_path)

    def _around(self, test: RelatedTest) -> Surroundings:
        if test.id not in self._surroundings:
            self._surroundings[test.id] = self._impact.surroundings(test.id)
        return self._surroundings[test.id]

    def _parts_for(self, around: Surroundings, room: int, must_pass: bool) -> tuple[Part, ...]:
        reached = [symbol for symbol in self._impact.changed if symbol.id in around.reached]
        for symbol in reached:
            if (reason := self._change.omitted.get(symbol.path)) in (TOO_LARGE, UNDECODABLE):
                raise Unavailable(f"It reaches {symbol.path}, which is {reason}. Run it instead.")
        if not must_pass and self._change.omitted and self._shows_nothing(reached):
            raise Withheld
        chosen = {*(self._parts if self._is_small else self._showing(reached))}
        room -= sum(part.tokens for part in chosen)
        if room < 0:
            raise Unavailable(
                f"The test and its part of the change need more than {self._tokens:,} tokens. "
                "Split the change, raise evidence_tokens, or use --run."
            )
        # No chain leads to data files, and a test that only shares words has no chain at all.
        room = min(room, int(self._tokens * _WHOLE_CHANGE))
        loaded = {*around.loaded}
        run = [s for s in self._impact.changed if s.runs_on_import and s.path in loaded]
        nameless = (part for part in self._parts if not (reached and part.name))
        for part in (*self._showing(run), *nameless):
            if part not in chosen and part.tokens <= room:
                chosen.add(part)
                room -= part.tokens
        if self._parts and not chosen:
            raise Unavailable("No part of the change fits. Raise evidence_tokens, or use --run.")
        return tuple(part for part in self._parts if part in chosen)

    def _showing(self, symbols: list[ChangedSymbol]) -> Iterator[Part]:
        return (part for symbol in symbols for part in self._parts_of(symbol))

    def _parts_of(self, symbol: ChangedSymbol) -> list[Part]:
        if (key := id(symbol)) not in self._shown_by:
            parts = self._by_path.get(symbol.path, ())
            self._shown_by[key] = [p for p in parts if p.overlaps(symbol.after, symbol.before)]
        return self._shown_by[key]

    def _shows_nothing(self, reached: list[ChangedSymbol]) -> bool:
        return all(s.path in self._change.omitted for s in reached) if reached else not self._files

    def _shared_block(self, parts: tuple[Part, ...]) -> tuple[str, list[Span]]:
        if parts not in self._shared:
            chosen = set(parts)
            files = [(file, [p for p in file.parts if p in chosen]) for file in self._files]
            texts = [file.render(own) for file, own in files if own or not file.parts]
            texts += [FileParts(file).render([]) for file in self._withheld]
            if others := [part.label for part in self._parts if part not in chosen]:
                texts.append(f"These changed too. {left_out(others)}")
            change = "\n\n".join(texts) or "Only tests changed."
            sections = [f"The change:\n{fenced('change', change)}"]
            if modules := self._modules([file for file, own in files if own]):
                sections.append(f"What the changed modules import and define:\n{modules}")
            callees = Excerpts(self._sources, int(self._tokens * _CALLEES), parts)
            paths = {part.path for part in parts}
            for symbol in self._impact.changed:
                if symbol.path in paths and not chosen.isdisjoint(self._parts_of(symbol)):
                    for span in self._impact.callees(symbol):
                        callees.add(span)
            if text := callees.render():
                sections.append(f"What the changed lines use:\n{fenced('code', text)}")
            self._shared[parts] = "\n\n".join(sections), callees.quoted
        return self._shared[parts]

    def _modules(self, files: list[FileParts]) -> str:
        room, texts, skipped = self._tokens * _MODULES, [], []
        for file in files:
            if text := _module_summary(file):
                if count_tokens(text) <= room:
                    room -= count_tokens(text)
                    texts.append(text)
                else:
                    skipped.append(file.file.path)
        texts += [left_out(skipped)] if skipped else []
        return fenced("code", "\n\n".join(texts)) if texts else ""

    def _test_block(self, test: RelatedTest, quoted: str, must_pass: bool, shared: str) -> str:
        facts = ["The change neither adds nor edits this test."]
        if test.edited:
            facts = ["The change adds or edits this test, so it may never have passed."]
        elif must_pass:
            facts = ["The change is meant to make this test pass; it may have failed before."]
        if test.generated:
            facts.append("This code makes its tests at run time. It fails if any of them does.")
        if loaded := [p for p in self._around(test).loaded if p not in self._change.omitted]:
            listed = fenced("files", "\n".join(loaded[:_MAX_LOADED]))
            facts.append(f"It likely loads these changed files, and fails with them:\n{listed}\n")
        # Only names that the prompt already holds, so that nothing new is given away.
        names = {posixpath.basename(path) for path in self._change.omitted}
        if named := sorted(name for name in names if name and (name in quoted or name in shared)):
            listed = fenced("files", "\n".join(named))
            facts.append(f"These files are part of the change, but are withheld:\n{listed}\n")
        shown = fenced("test", f"Test id: {test.id}\n{quoted}")
        return f"The test:\n{shown}\n{' '.join(facts)} Does it pass after the change?"


def quote_test(sources: Sources, span: Span) -> tuple[str, str]:
    """Return a test as it is shown, and as it is written."""
    lines = sources.lines(span.path)
    if not lines:
        raise Unavailable(f"{span.path} is withheld from models. Run the test instead.")
    written = "\n".join(lines[span.start - 1 : span.end])
    return sources.quote(span, range(span.start, span.end + 1)), written


def _is_test(part: Part, edited: set[tuple[str, str]]) -> bool:
    """A fixture or helper may be named like a test, so one that remains must be a known test."""
    is_removed = not any(row and row.new for row in part.rows)
    is_known = (part.path, part.name) in edited
    return is_known or (is_removed and part.is_test and "fixture" not in part.text)


def _module_summary(file: FileParts) -> str:
    """The imports, the headers of changed classes, and the names that the module defines."""
    outline = file.outline
    classes = {part.name.rpartition(".")[0] for part in file.parts} - {""}
    spans = [*outline.imports, *(piece for piece in outline.pieces if piece.name in classes)]
    numbers = [number for span in spans for number in range(span.start, span.end + 1)]
    names = {
        span.name: None
        for span in outline.definitions
        if span.name.rpartition(".")[0] in {"", *classes}
        and span.name.rpartition(".")[2].isidentifier()
    }
    if not (numbers or names):
        return ""
    imports = numbered(file.file.new_lines, numbers) or "(no imports)"
    return f"File {file.file.path}\n{imports}\nDefines: {', '.join(names)}"
