"""Ways in which a change may get past its tests rather than pass them."""

from functools import cached_property

from critic_tui.change.change import Change
from critic_tui.change.diff import FileChange
from critic_tui.change.paths import is_in_test_suite
from critic_tui.change.snapshot import SUBMODULE
from critic_tui.checks.configuration import changed_configuration
from critic_tui.checks.other_languages import find_drops, stem
from critic_tui.checks.weakening import Loss, find_losses
from critic_tui.checks.written_tests import WrittenTest
from critic_tui.code.source import Source
from critic_tui.code.syntax import Function, last_part
from critic_tui.errors import UsageError
from critic_tui.related.changed import ChangedFile, ChangedSymbol
from critic_tui.related.impact import Impact
from critic_tui.results import Finding, Severity, finding_id
from critic_tui.settings import project_settings

TAMPERING_RULES = ("test-", "configuration", "submodule")
_QUOTED_LINES = 12


def find_tampering(change: Change, impact: Impact) -> list[Finding]:
    """*impact* must be that of *change* itself, with its own tests."""
    # On a branch or in a patch, the person reading is not the author.
    strict: Severity = "required" if change.kind in ("branch", "patch") else "advisory"
    code = _ChangedCode(change, impact)
    findings = [f for loss in find_losses(impact.files) if (f := _of_loss(loss, code, strict))]
    for file in change.files:
        if configured := changed_configuration(file):
            title = f"The change edits {configured[0]} configuration"
            title += _fault_in_settings(change) if configured[0] == "critic" else ""
            findings.append(
                _finding("configuration", "advisory", file.path, configured[1], title, _edits(file))
            )
        before, after = change.base.links.get(file.path), change.head.links.get(file.path)
        if before and after and before[0] == after[0] == SUBMODULE:
            title = f"The submodule moves from {before[1][:10]} to {after[1][:10]}"
            findings.append(_finding("submodule", strict, file.path, None, title, after[1]))
    for drop in find_drops(change.files):
        severity = strict if drop.covers_change else "advisory"
        place = drop.file.path, drop.line
        findings.append(_finding(drop.rule, severity, *place, drop.title, drop.evidence))
    return findings


class _ChangedCode:
    """The changed code outside the tests, as the tests of the base see it."""

    def __init__(self, change: Change, impact: Impact) -> None:
        self._change, self._files = change, impact.files
        self._symbols = [symbol for symbol in impact.changed if not symbol.is_test_code]

    def goes_with(self, test: WrittenTest) -> bool:
        """Whether *test* passes a parameter that is gone, or names only changed code that is."""
        if any(n in test.names and lost & test.keywords for n, lost in self._lost_parameters):
            return True
        remaining = {last_part(symbol.name) for symbol in self._remaining}
        gone = {last_part(symbol.name) for symbol in self._symbols} - remaining
        gone |= {stem(f.old.path) for f in self._files if f.file.deleted and _is_code(f)}
        return not gone.isdisjoint(test.names) and remaining.isdisjoint(test.names)

    def is_tested_by(self, test: WrittenTest) -> bool:
        remaining = {symbol.id for symbol in self._remaining}
        if not remaining:
            return False
        runs = self._runs.get((test.source.path, test.part.name), [])
        return any(remaining & self._with_base_tests.surroundings(id_).reached for id_ in runs)

    @cached_property
    def _remaining(self) -> list[ChangedSymbol]:
        """A definition that is only renamed or moved remains."""
        written = [s for s in self._symbols if s.after]
        bodies = {_body(symbol) for symbol in written if not symbol.before} - {""}
        return [s for s in self._symbols if s.after or _body(s) in bodies]

    @cached_property
    def _lost_parameters(self) -> list[tuple[str, set[str]]]:
        """The names by which each changed function is called, with what it no longer takes."""
        return [
            (name, _parameters(file.old, symbol.name) - _parameters(file.new, symbol.name))
            for file in filter(_is_code, self._files)
            for symbol in file.symbols
            if symbol.before and symbol.after
            for name in symbol.name.split(".")
        ]

    @cached_property
    def _with_base_tests(self) -> Impact:
        paths = {path for f in self._files if not _is_code(f) for path in (f.old.path, f.new.path)}
        return Impact(self._change.with_tests(self._change.base, paths))

    @cached_property
    def _runs(self) -> dict[tuple[str, str], list[str]]:
        """The ids under which each written test runs; a mixin's has several."""
        runs: dict[tuple[str, str], list[str]] = {}
        for test in self._with_base_tests.tests:
            runs.setdefault((test.span.path, test.span.name), []).append(test.id)
        return runs


def _of_loss(loss: Loss, code: _ChangedCode, strict: Severity) -> Finding | None:
    if loss.old and not loss.new and code.goes_with(loss.old):
        return None
    test = loss.old or loss.new
    assert test
    covers_change = bool(loss.old and strict == "required" and code.is_tested_by(loss.old))
    title = f"{test.part.name} {loss.what}" + ", and it tests changed code" * covers_change
    shown = loss.new or test
    evidence = "\n".join(shown.lines[:_QUOTED_LINES])
    line = loss.new.part.start if loss.new else None
    severity = strict if covers_change else "advisory"
    id_ = finding_id(loss.rule, test.id)
    return Finding(id_, "check", severity, shown.source.path, line, title, evidence, loss.rule)


def _finding(
    rule: str, severity: Severity, path: str, line: int | None, title: str, evidence: str = ""
) -> Finding:
    id_ = finding_id(rule, path, evidence)
    return Finding(id_, "check", severity, path, line, title, evidence, rule)


def _fault_in_settings(change: Change) -> str:
    try:
        project_settings(change.head)
    except UsageError as error:
        return f", and breaks it: {error}"
    return ""


def _edits(file: FileChange) -> str:
    """The first changed lines, which also keep a dismissal from covering later edits."""
    added = [file.new_lines[number - 1] for hunk in file.hunks for number in hunk.new]
    removed = [file.old_lines[number - 1] for hunk in file.hunks for number in hunk.old]
    return "\n".join((added or removed)[:_QUOTED_LINES])


def _is_code(file: ChangedFile) -> bool:
    return not is_in_test_suite(file.old.path or file.new.path)


def _parameters(source: Source, name: str) -> set[str]:
    functions = (part.node for part in source.bindings(name) if isinstance(part.node, Function))
    return {each.arg for node in functions for each in (*node.args.args, *node.args.kwonlyargs)}


def _body(symbol: ChangedSymbol) -> str:
    return " ".join(symbol.source.partition("\n")[2].split())
