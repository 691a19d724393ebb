"""What the reviewer is shown."""

from collections import defaultdict
from dataclasses import dataclass

from critic_tui.change.change import Change
from critic_tui.change.diff import TOO_LARGE, UNDECODABLE
from critic_tui.change.paths import is_in_test_suite, is_source
from critic_tui.critics.parts import FileParts, Part, numbered
from critic_tui.critics.rounds import Round, lines_changed_since
from critic_tui.model.fence import fenced
from critic_tui.model.messages import Unavailable
from critic_tui.resources import prompt
from critic_tui.results import CheckResult, Finding, RelatedTest, Span

_LOG_CHARACTERS = 6000


@dataclass(frozen=True)
class Subject:
    """The work under review, and all that is known about it without a model."""

    change: Change
    task: str
    criteria: str  # the project's own
    tests: list[RelatedTest]  # new or edited
    findings: list[Finding]
    checks: list[CheckResult]


class Briefing:
    def __init__(self, subject: Subject, earlier: Round | None, tokens: int) -> None:
        """Raise `Unavailable` if the new and changed tests cannot all be shown."""
        self._subject, self._earlier = subject, earlier
        self._files = [FileParts(file) for file in subject.change.files]
        self._since = lines_changed_since(earlier, subject.change) if earlier else {}
        self._tests_by_path: dict[str, list[Span]] = defaultdict(list)
        for test in subject.tests:
            self._tests_by_path[test.span.path].append(test.span)
        self._shown = self._choose(tokens)
        unseen = (part for file in self._files for part in file.parts if part not in self._shown)
        self.left_out = [*dict.fromkeys(part.label for part in unseen)]

    def blocks(self) -> tuple[str, ...]:
        subject = self._subject
        sections = [prompt("criteria")]
        if subject.criteria:
            sections.append(f"The project's criteria:\n{fenced('criteria', subject.criteria)}")
        task = f"The task:\n{fenced('task', subject.task)}" if subject.task else "No task is given."
        files = [file.render(p for p in file.parts if p in self._shown) for file in self._files]
        sections += [task, "The change:\n" + fenced("change", "\n\n".join(files))]
        if self.left_out:
            listed = fenced("parts", "\n".join(self.left_out))
            sections.append(
                f"These parts changed too, and are left out for lack of room:\n{listed}"
            )
        # Only names that the change already holds, so that nothing new is given away.
        names = (path.rpartition("/")[2] for path in subject.change.strays)
        if named := [name for name in names if name and any(name in text for text in files)]:
            listed = fenced("files", "\n".join(named))
            sections.append(f"These new files exist, and are withheld:\n{listed}")
        closing = [f"The machine checks:\n{fenced('log', self._log())}"]
        if self._earlier:
            closing += [prompt("later_round"), *self._history(self._earlier)]
        return "\n\n".join(sections), "\n\n".join([*closing, "Try to refute this change."])

    @property
    def facts(self) -> str:
        """What is shown about the change that is in no file, and may be quoted too."""
        return "\n".join([self._log(), *(file.render([]) for file in self._files)])

    def is_in_scope(self, finding: Finding) -> bool:
        """In a later round, whether a new finding is about code that has changed since."""
        if not (self._earlier and finding.path in self._earlier.lines and finding.line):
            return True  # no earlier round had that file before it
        quoted = range(finding.line, finding.line + finding.evidence.strip().count("\n") + 1)
        return not self._since.get(finding.path or "", set()).isdisjoint(quoted)

    def _choose(self, room: int) -> set[Part]:
        for file in self._subject.change.files:
            if file.omitted in (TOO_LARGE, UNDECODABLE) and _holds_tests(file.path):
                raise Unavailable(f"The reviewer must see {file.path}, which is {file.omitted}.")
        parts = [part for file in self._files for part in file.parts]
        gone = {file.path for file in self._subject.change.files if file.deleted}
        shown = {part for part in parts if part.path not in gone and self._is_test_code(part)}
        room -= sum(part.tokens for part in shown)
        if room < 0:
            raise Unavailable(
                "The reviewer must see every new or changed test, and they do not fit. "
                "Split the change, or raise evidence_tokens."
            )
        code = {part for part in parts if is_source(part.path) and part.path not in gone}
        for part in sorted(parts, key=lambda p: (p.path not in self._since, p not in code)):
            if part not in shown and part.tokens <= room:
                shown.add(part)
                room -= part.tokens
        if code and code.isdisjoint(shown):
            raise Unavailable("None of the changed code fits a review. Raise evidence_tokens.")
        return shown

    def _is_test_code(self, part: Part) -> bool:
        if _holds_tests(part.path):
            return True
        return any(map(part.overlaps, self._tests_by_path.get(part.path, ())))

    def _log(self) -> str:
        entries = [
            f"{finding.severity}: {finding.place}: {finding.title}"
            for finding in self._subject.findings
            if finding.rule != "command"
        ]
        for check in self._subject.checks:
            output = check.output
            if len(output) > _LOG_CHARACTERS:
                whole_lines = output[-_LOG_CHARACTERS:].partition("\n")[2]
                output = f"[earlier output left out]\n{whole_lines}"
            entries.append(f"$ {check.command}\n{output.rstrip()}\n[{check.ending}]")
        return "\n".join(entries) or "No machine check found anything."

    def _history(self, earlier: Round) -> list[str]:
        findings = "\n\n".join(
            f"id {f.id}, {f.severity}, {f.place}: {f.title}\n{f.evidence}" for f in earlier.findings
        )
        shown_paths = {part.path for part in self._shown}
        changed = "\n\n".join(
            f"File {file.path}\n{numbered(file.new_lines, self._since[file.path])}"
            for file in self._subject.change.files
            if file.path in self._since and file.path in shown_paths
        )
        return [
            f"The earlier findings:\n{fenced('findings', findings)}",
            f"The lines changed since:\n{fenced('lines', changed or 'None.')}",
        ]


def _holds_tests(path: str) -> bool:
    return is_source(path) and is_in_test_suite(path)
