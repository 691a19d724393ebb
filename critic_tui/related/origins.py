"""Where in the index each changed symbol or data file starts to have an effect."""

from typing import NamedTuple

from critic_tui.change.change import Change
from critic_tui.code.mentions import BARE
from critic_tui.code.statements import BLOCK, IMPORT, MODULE, NAMELESS, STATEMENT
from critic_tui.code.syntax import is_python, last_part
from critic_tui.related.changed import ChangedSymbol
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
    return [path for path in dict.fromkeys(paths) if not is_python(path) or path in linked]


def find_origins(
    project: Project, graph: Graph, symbols: list[ChangedSymbol], others: list[str]
) -> list[Origin]:
    readers, origins = Readers(graph), []
    for symbol in symbols:
        seeds = _symbol_seeds(project, symbol)
        weight = max(seeds.values(), default=0.0)
        links = (link for seed in seeds for link in graph.links(seed))
        if symbol.before is None and all(link.weight < _NAMED for link in links):
            weight *= UNUSED  # such as a scratch script, which must not lead the search astray
        origins.append(Origin(symbol.id, symbol.path, seeds, weight, symbol))
    for path in others:
        seeds = readers.of(path)
        origins.append(Origin(path, path, seeds, max(seeds.values(), default=0.0)))
    return origins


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
