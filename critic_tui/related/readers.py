"""The code that may read a file which is not Python."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from critic_tui.change.paths import is_in_test_suite, is_source
from critic_tui.change.snapshot import Snapshot
from critic_tui.code.mentions import BARE, names_in
from critic_tui.code.syntax import last_part
from critic_tui.related.graph import Graph

_MAX_READERS = 25  # a word in more strings than this does not name one file
_MAX_TEMPLATES, _MAX_SEARCHED = 50, 3000
_INCLUDE = re.compile(rb"\{%-?\s*(?:extends|include|import|from)\b[^%]{1,200}")
_FOR_PEOPLE = re.compile(r"(?i)(^|/)(\.|docs?/|change|news|release)|\.(md|rst)$")
_BY_NAME, _BY_FOLDER, _BY_NEARNESS = 1.0, 0.7, 0.3


class Readers:
    def __init__(self, graph: Graph, head: Snapshot) -> None:
        self._graph, self._index, self._head = graph, graph.index, head

    def of(self, path: str) -> dict[int, float]:
        """Return the units that read the file, or a template that is built on it."""
        found = self._of_file(path)
        for other in self._built_on(path):
            found = dict.fromkeys(self._quoting(posixpath.basename(other)), _BY_FOLDER) | found
        return found

    def _built_on(self, path: str) -> list[str]:
        """Return the templates that extend or include *path*, at any remove."""
        top, mark, _ = path.partition("templates/")
        queue = [path]
        for each in queue if mark else ():
            name = each.removeprefix(top + mark).encode(errors="replace")
            users = (other for other, text in self._templates.items() if name in text)
            queue += [other for other in users if other not in queue][: _MAX_TEMPLATES - len(queue)]
        return queue[1:]

    @cached_property
    def _templates(self) -> dict[str, bytes]:
        """The lines of each template that name another."""
        paths = [path for path in self._head.files if "templates/" in path][:_MAX_SEARCHED]
        texts = self._head.read_many(paths)
        return {path: b" ".join(_INCLUDE.findall(text)) for path, text in texts}

    def _of_file(self, path: str) -> dict[int, float]:
        """Return the units that name the file or, failing that, its folder, or lie next to it."""
        *folders, name = path.split("/")
        stem = name.partition(".")[0] or name
        if is_source(path) and (users := self._users_of_compiled.get(stem)):
            return dict.fromkeys(users, _BY_NAME)
        if readers := self._quoting(name):
            closer = readers & self._quoting(folders[-1]) if folders else None
            return dict.fromkeys(sorted(closer or readers), _BY_NAME)
        above = ["/".join(folders[:end]) for end in range(len(folders), 0, -1)]
        in_package = any(f"{folder}/__init__.py" in self._index.files for folder in above)
        if in_package or is_in_test_suite(path):
            texts = [stem, *reversed(folders[1:][-3:])]
        else:  # such as `config/` or `migrations/`
            texts = [] if is_source(path) or _FOR_PEOPLE.search(path) else folders[-1:]
        for text in texts:
            if 0 < len(readers := self._quoting(text.removeprefix("test-"))) <= _MAX_READERS:
                return dict.fromkeys(sorted(readers), _BY_FOLDER)
        for folder in above:
            if is_in_test_suite(f"{folder}/") and (near := self._scopes_below.get(folder)):
                return dict.fromkeys(near, _BY_NEARNESS)
        return {}

    def _quoting(self, text: str) -> set[int]:
        """Return the units whose strings hold every name in *text*."""
        holders = [{*self._graph.uses(name).quoted} for name in names_in(text)]
        return set.intersection(*holders) if holders else set()

    @cached_property
    def _scopes_below(self) -> dict[str, list[int]]:
        scopes = defaultdict(list)
        for scope in sorted(self._graph.test_scopes):
            folder = self._index.path(scope)
            while folder := posixpath.dirname(folder):
                scopes[folder].append(scope)
        return scopes

    @cached_property
    def _users_of_compiled(self) -> dict[str, list[int]]:
        """The units that use what they import, by the module that no Python file provides."""
        index, users = self._index, defaultdict[str, list[int]](list)
        for file, facts in enumerate(index.facts):
            for local, (module, name) in facts.imports.items():
                is_ours = module.startswith(".") or index.modules.candidates(module.split(".")[0])
                if (is_ours or module.startswith("_")) and index.resolve(file, local) is None:
                    found = index.rows(file).get(local).get(BARE, [index.offsets[file]])
                    for stem in {last_part(module), name}:
                        users[stem] += found
        return users
