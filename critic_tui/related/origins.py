"""Where in the index each changed symbol or data file starts to have an effect."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from critic_tui.change.change import Change
from critic_tui.change.paths import is_in_test_suite
from critic_tui.code.index import Index
from critic_tui.code.mentions import BARE
from critic_tui.code.source import imported_by
from critic_tui.code.statements import BLOCK, IMPORT, MODULE, NAMELESS, STATEMENT
from critic_tui.code.syntax import is_python, last_part
from critic_tui.related.changed import ChangedFile, ChangedSymbol
from critic_tui.related.graph import Graph
from critic_tui.related.project import Project
from critic_tui.related.readers import Readers

UNUSED = 0.2
_NAMED = 0.35
_NEW_CODE = 0.7  # no test depended on it before
_SIDE_EFFECT = 0.3
_ONLY_HINTS = 0.15


class Origin(NamedTuple):
    id: str
    path: str
    seeds: dict[int, float]
    weight: float  # of its words
    symbol: ChangedSymbol | None = None  # None for a file in another language


def other_files(change: Change) -> list[str]:
    """Return the changed paths that are not Python source, those renamed away included."""
    paths = (path for file in change.files for path in (file.path, file.old_path) if path)
    linked = change.head.links.keys() | change.base.links.keys()
    others = [path for path in dict.fromkeys(paths) if not is_python(path) or path in linked]
    # An untracked file among tracked ones of its kind may be one more case for a test.
    if strays := [path for path in change.strays if is_in_test_suite(path)]:
        kinds = {*map(_folder_and_suffix, change.head.files)}
        others += [path for path in strays if _folder_and_suffix(path) in kinds]
    return others


def _folder_and_suffix(path: str) -> tuple[str, str]:
    return path.rpartition("/")[0], path.rpartition(".")[2]


def find_origins(
    change: Change, project: Project, graph: Graph, files: list[ChangedFile], others: list[str]
) -> list[Origin]:
    readers, origins = Readers(graph, change.head), []
    for file, symbol in ((each, symbol) for each in files for symbol in each.symbols):
        seeds = dict.fromkeys(_unseen_effects(project.index, file, symbol), _SIDE_EFFECT)
        seeds |= _symbol_seeds(project, symbol)
        weight = max(seeds.values(), default=0.0)
        links = (link for seed in seeds for link in graph.links(seed))
        if symbol.before is None and all(link.weight < _NAMED for link in links):
            weight *= UNUSED  # such as a scratch script, which must not lead the search astray
        origins.append(Origin(symbol.id, symbol.path, seeds, weight, symbol))
    for path in others:
        seeds = readers.of(path)
        origins.append(Origin(path, path, seeds, max(seeds.values(), default=0.0)))
    return origins


def _unseen_effects(index: Index, file: ChangedFile, symbol: ChangedSymbol) -> Sequence[int]:
    """Return the units that may now behave differently, although they are not edited."""
    if symbol.after or not file.new.exists:
        return []
    if symbol.kind == MODULE:  # moved, and so perhaps away from its fixtures or data
        minds = is_in_test_suite(file.new.path) or re.search("__file__|resources", file.new.text)
        return index.units(index.files[file.new.path]) if minds else []
    if (
        symbol.kind != IMPORT
        or len(re.findall(rf"\b{re.escape(symbol.name)}\b", file.old.text)) > 1
    ):
        return []
    # An import that nothing used was there for what its module does, such as registering.
    module, name = imported_by(file.old.groups[symbol.name][0])
    path = index.modules.find(file.new.path, module)
    if not (path := path and (index.modules.submodule(path, name) if name else path)):
        return []
    dropped = index.files[path]
    marks = (mark for each in index.facts[dropped].decorators.values() for mark in each)
    registries = (index.resolve(dropped, mark.partition(".")[0]) for mark in marks)
    files = dict.fromkeys([dropped, *(index.file_of[u] for u in registries if u is not None)])
    return [unit for each in files for unit in index.units(each)]


def _symbol_seeds(project: Project, symbol: ChangedSymbol) -> dict[int, float]:
    index, seeds = project.index, dict[int, float]()
    if (file := index.files.get(symbol.path)) is None:
        return seeds
    if symbol.name == NAMELESS and symbol.kind in (MODULE, IMPORT):
        seeds = dict.fromkeys(index.units(file), 1.0 if symbol.kind == MODULE else _SIDE_EFFECT)
    elif symbol.kind == IMPORT and symbol.before is None:
        users = index.rows(file).get(last_part(symbol.name)).get(BARE, ())
        seeds = dict.fromkeys(users, _SIDE_EFFECT)
    elif symbol.after is None and symbol.kind in (STATEMENT, BLOCK):
        subject = index.resolve(file, symbol.name)
        return dict.fromkeys([index.offsets[file], subject or index.offsets[file]], _NEW_CODE)
    weight = _ONLY_HINTS if symbol.edit.only_hints else 1.0 if symbol.before else _NEW_CODE
    return seeds | dict.fromkeys(project.units_of(symbol), weight)
