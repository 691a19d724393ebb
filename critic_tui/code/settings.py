"""The settings that decide what pytest collects, for each project root in a repository."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from critic_tui.change.snapshot import Snapshot

# In the order in which pytest prefers them, each with the sections that hold its settings.
_SOURCES = {
    "pytest.toml": ["pytest"],
    ".pytest.toml": ["pytest"],
    "pytest.ini": ["pytest"],
    ".pytest.ini": ["pytest"],
    "pyproject.toml": ["tool.pytest.ini_options", "tool.pytest"],
    "tox.ini": ["pytest"],
    "setup.cfg": ["tool:pytest"],
}
_EXAMPLE = re.compile(r"(^|/)(examples?|samples?|docs?)(/|$)")
_DEFAULTS = {
    "python_files": "test_*.py *_test.py",
    "python_classes": "Test",
    "python_functions": "test",
    "norecursedirs": "*.egg .* _darcs build CVS dist node_modules venv {arch}",
}


class Settings:
    """The options of one root. Without any, the tests may as well be run by unittest."""

    def __init__(self, root: str, options: Mapping[str, Any] | None) -> None:
        self.root = root
        self.for_pytest = options is not None
        self._options = _DEFAULTS | dict(options or {})

    def values(self, option: str) -> list[str]:
        value = self._options.get(option, [])
        if isinstance(value, list):
            return [*map(str, value)]
        try:
            return shlex.split(str(value))
        except ValueError:
            return str(value).split()

    @cached_property
    def files(self) -> re.Pattern[str]:
        return _path_pattern(self.values("python_files"))

    @cached_property
    def classes(self) -> re.Pattern[str]:
        return _name_pattern(self.values("python_classes"))

    @cached_property
    def functions(self) -> re.Pattern[str]:
        return _name_pattern(self.values("python_functions"))

    @cached_property
    def skipped_folders(self) -> re.Pattern[str]:
        return _path_pattern(self.values("norecursedirs"))

    @cached_property
    def test_paths(self) -> re.Pattern[str]:
        return tree_pattern(self.root, self.values("testpaths"))

    @cached_property
    def ignored(self) -> re.Pattern[str]:
        options = " ".join(self.values("addopts"))
        return tree_pattern(self.root, re.findall(r"--ignore(?:-glob)?[= ](\S+)", options))


class Roots:
    """The nearest settings of every folder."""

    def __init__(self, snapshot: Snapshot) -> None:
        order = [*_SOURCES]
        paths = [path for path in snapshot.files if path.rpartition("/")[2] in _SOURCES]
        paths.sort(key=lambda path: -order.index(posixpath.basename(path)))
        snapshot.preload(paths)
        self._by_folder = {"": Settings("", None)}
        for path in paths:
            if (options := options_of(path, snapshot.text(path))) is not None:
                root = posixpath.dirname(path)
                self._by_folder[root] = Settings(root, options)
        if self._by_folder[""].for_pytest:  # then it decides whether the examples are tested
            self._by_folder = {r: s for r, s in self._by_folder.items() if not _EXAMPLE.search(r)}

    def of(self, path: str) -> Settings:
        folder = nearest = path.rpartition("/")[0]
        while nearest not in self._by_folder:
            nearest = nearest.rpartition("/")[0]
        return self._by_folder.setdefault(folder, self._by_folder[nearest])


def tree_pattern(root: str, globs: Iterable[str]) -> re.Pattern[str]:
    """Match the paths that *globs* name from *root*, and everything below them."""
    paths = (posixpath.normpath(posixpath.join(root, glob)) for glob in globs)
    return _any_of(
        glob for path in paths for glob in (["*"] if path == "." else [path, f"{path}/*"])
    )


def _path_pattern(globs: list[str]) -> re.Pattern[str]:
    """Match `/path`: a glob without a slash is about its last part alone."""
    ends = [
        f"(?=[^/]*$){fnmatch.translate(g)}" if "/" not in g else fnmatch.translate(g) for g in globs
    ]
    return re.compile(f"(?s:.*)/(?:{'|'.join(ends) or '(?!)'})")


def _name_pattern(patterns: list[str]) -> re.Pattern[str]:
    return _any_of(pattern if {*pattern} & {*"*?["} else f"{pattern}*" for pattern in patterns)


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")


def options_of(path: str, text: str) -> Mapping[str, Any] | None:
    """Return the pytest options that a file sets, if it is one that can."""
    if (name := posixpath.basename(path)) not in _SOURCES:
        return None
    if "pytest" in text:
        try:
            sections = _toml(text, _SOURCES[name]) if name.endswith(".toml") else _ini(text)
        except (ValueError, RecursionError):
            return None
        for section in _SOURCES[name]:
            if isinstance(options := sections.get(section), Mapping):
                return options
    return {} if "pytest" in name else None


def _toml(text: str, sections: list[str]) -> Mapping[str, Any]:
    import tomllib

    document, found = tomllib.loads(text), {}
    for section in sections:
        table: Any = document
        for key in section.split("."):
            table = table.get(key) if isinstance(table, dict) else None
        found[section] = table
    return found


def _ini(text: str) -> Mapping[str, Any]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:
        raise ValueError(error) from error
    return dict(parser)
