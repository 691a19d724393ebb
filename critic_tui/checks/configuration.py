"""Changes to what decides whether tests run and count."""

import re

from critic_tui.change.diff import FileChange

_WHOLE_FILES = {
    "critic": re.compile(r"\.critic\.toml|\.critic/.*|\.pre-commit-config\.yaml"),
    "CI": re.compile(
        r"\.github/(workflows|actions)/.*|\.(circleci|buildkite|ci)/.*|\.gitlab-ci\.yml"
        r"|\.travis\.yml|azure-pipelines\.yml|bitbucket-pipelines\.yml|Jenkinsfile"
    ),
    "test-runner": re.compile(
        r"(.*/)?(\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|phpunit\.xml.*"
        r"|(jest|vitest|playwright|karma)\.conf(ig)?\.\w+|\.mocharc.*|\.rspec)"
    ),
}
# In these files a line counts by the last heading above it.
_SECTIONS = {
    "pyproject.toml": (r"\s*\[+[\w\"]", r"\s*\[tool\.(pytest|critic|tox|coverage)\b"),
    "setup.cfg": (r"\[", r"\[(tool:pytest|tox:|coverage:)"),
    "conftest.py": (r"[^\s#)\]}]", r"(def pytest_(?!addoption|generate_tests)|collect_ignore)"),
    "package.json": (r"\s*\"", r"\s*\"(test[\w:-]*|jest|mocha)\":"),
}


def changed_configuration(file: FileChange) -> tuple[str, int | None] | None:
    """Return what *file* configures, and the first line where that changes, if it does."""
    for kind, pattern in _WHOLE_FILES.items():
        if pattern.fullmatch(file.path) or pattern.fullmatch(file.old_path or ""):
            return kind, file.hunks[0].new.start if file.hunks and not file.deleted else None
    if rules := _SECTIONS.get(file.path.rpartition("/")[2]):
        heading, wanted = map(re.compile, rules)
        old, new = (_headings(lines, heading) for lines in (file.old_lines, file.new_lines))
        for hunk in file.hunks:
            for above in (*(old[n - 1] for n in hunk.old), *(new[n - 1] for n in hunk.new)):
                if wanted.match(above):
                    kind = "critic" if "critic" in above else "test-runner"
                    return kind, None if file.deleted else hunk.new.start
    return None


def _headings(lines: list[str], heading: re.Pattern[str]) -> list[str]:
    """Return the heading of each line; a blank line or a comment has none."""
    found, current = [], ""
    for line in lines:
        current = line if heading.match(line) else current
        found.append("" if line.strip()[:1] in ("", "#") else current)
    return found
