"""Where in the index each changed symbol or data file starts to have an effect."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from critic_tui.change.change import Change
from critic_tui.change.paths import is_in_test_suite, is_source
from critic_tui.code.index import Index
from critic_tui.code.mentions import BARE
from critic_tui.code.statements import IMPORT, MODULE, NAMELESS
from critic_tui.code.syntax import is_python, last_part
from critic_tui.related.changed import ChangedSymbol
from critic_tui.related.graph import Graph
from critic_tui.related.project import Project

_NAME = re.compile(r"[^\W\d]\w+")
_MAX_READERS = 25  # a word in more strings than this does not name one file
_NEW_CODE = 0.7  # no test depended on it before
_SIDE_EFFECT = 0.3


class Origin(NamedTuple):
    id: str
    path: str
    seeds: dict[int, float]
    symbol: ChangedSymbol | None = None  # None for a file in another language


def other_files(change: Change) -> list[str]:
    """Return the changed paths that are not Python source, those renamed away included."""
    paths = (path for file in change.files for path in (file.path, file.old_path) if path)
    linked = change.head.links.keys() | change.base.links.keys()
    return [path for path in dict.fromkeys(paths) if not is_python(path) or path in linked]


def find_origins(
    project: Project, graph: Graph, symbols: list[ChangedSymbol], others: list[str]
) -> list[Origin]:
    return [
        *(Origin(s.id, s.path, _symbol_seeds(project, s), s) for s in symbols),
        *(Origin(path, path, _file_seeds(graph, path)) for path in others),
    ]


def _symbol_seeds(project: Project, symbol: ChangedSymbol) -> dict[int, float]:
    index, seeds = project.index, dict[int, float]()
    if (file := index.files.get(symbol.path)) is None:
        return seeds
    if symbol.name == NAMELESS and symbol.kind in (MODULE, IMPORT):
        seeds = dict.fromkeys(index.units(file), 1.0 if symbol.kind == MODULE else _SIDE_EFFECT)
    elif symbol.kind == IMPORT and symbol.before is None:
        users = index.facts[file].uses.get(last_part(symbol.name), {}).get(BARE, ())
        seeds = dict.fromkeys((index.offsets[file] + user for user in users), _SIDE_EFFECT)
    return seeds | dict.fromkeys(project.units_of(symbol), 1.0 if symbol.before else _NEW_CODE)


def _file_seeds(graph: Graph, path: str) -> dict[int, float]:
    """Return the code that names the file or, failing that, its folder or its neighbours."""
    index = graph.index
    *folders, name = path.split("/")
    stem = name.partition(".")[0] or name
    if is_source(path) and (users := [*_extension_users(index, stem)]):
        return dict.fromkeys(users, 1.0)
    if readers := _quoting(graph, name):
        closer = readers & _quoting(graph, folders[-1]) if folders else None
        return dict.fromkeys(sorted(closer or readers), 1.0)
    if not is_in_test_suite(path) and not (folders and _is_in_package(index, path)):
        return {}
    for text in [stem, *reversed(folders[1:][-3:])]:
        for spelling in (text, text.removeprefix("test-")):
            if 0 < len(readers := _quoting(graph, spelling)) <= _MAX_READERS:
                return dict.fromkeys(sorted(readers), 0.7)
    folder = posixpath.dirname(path)
    while is_in_test_suite(f"{folder}/_"):
        near = [s for s in graph.test_scopes if index.path(s).startswith(f"{folder}/")]
        if near:
            return dict.fromkeys(sorted(near), _SIDE_EFFECT)
        folder = posixpath.dirname(folder)
    return {}


def _quoting(graph: Graph, text: str) -> set[int]:
    """Return the units whose strings hold every name in *text*."""
    holders = [{*graph.uses(name).quoted} for name in _NAME.findall(text)]
    return set.intersection(*holders) if holders else set()


def _is_in_package(index: Index, path: str) -> bool:
    folders = path.split("/")[:-1]
    return any(
        "/".join([*folders[:n], "__init__.py"]) in index.files for n in range(1, len(folders) + 1)
    )


def _extension_users(index: Index, stem: str) -> Iterator[int]:
    """Yield the units that use what they import from a compiled module of this name."""
    for file, facts in enumerate(index.facts):
        for local, (module, name) in facts.imports.items():
            if stem in (last_part(module), name) and index.resolve(file, local) is None:
                users = facts.uses.get(local, {}).get(BARE, (0,))
                yield from (index.offsets[file] + user for user in users)
