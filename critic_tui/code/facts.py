"""Everything that the index needs from one Python file, as plain data that loads quickly."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from critic_tui.code import marks
from critic_tui.code.mentions import (
    PARAMETER,
    Mention,
    Positions,
    by_name,
    by_word,
    mentions,
    tokens,
)
from critic_tui.code.statements import (
    BLOCK,
    IMPORT,
    STATEMENT,
    VARIABLE,
    Part,
    import_bindings,
    inner_statements,
    parts_of,
)
from critic_tui.code.syntax import Function, Unparsable, dotted, last_part, named, parse, strings_in
from critic_tui.code.words import phrases

METACLASS = "metaclass="
# Built-in functions with which a file can bind names that its text does not show.
REFLECTION = frozenset(["setattr", "globals", "locals", "vars", "exec"])


class Facts(NamedTuple):
    """The parts of a file by position, a column for each property. Position 0 is the module."""

    names: list[str]
    kinds: str
    starts: list[int]
    ends: list[int]
    parents: list[int]
    sizes: list[int]  # how many different tokens a part holds
    bases: dict[int, list[str]]  # for a variable, the name that it is an alias of
    decorators: dict[int, list[str]]  # with `METACLASS` for a class that names one
    made: dict[int, str]  # what is called to give a variable its value
    imports: dict[str, tuple[str, str]]  # by local name: the module, and the name there if any
    stars: list[str]  # modules imported with `*`
    loads: list[str]  # modules that importing this one is sure to import; some may be names
    uses: dict[str, dict[str, Positions]]  # by name, then by receiver
    words: dict[str, Positions]  # in files of the test suite only, as are the titles
    titles: dict[str, Positions]  # by the phrases of their own names
    fixtures: dict[int, tuple[str, bool]]  # the name to ask for, and whether it is autouse
    skips: dict[int, str]
    collected: dict[int, bool]  # the value of `__test__`
    ignores: list[str]  # the value of `collect_ignore` and `collect_ignore_glob`
    error: str  # why there is nothing else to tell


def unreadable(reason: str) -> Facts:
    return extract("", in_test=False)._replace(error=reason)


def extract(text: str, in_test: bool) -> Facts:
    """Return the facts of a file, which *in_test* says is part of a test suite."""
    try:
        tree = parse(text)
    except Unparsable as error:
        return unreadable(str(error))
    every_part = parts_of(tree)
    parts = _without_imports(every_part)
    names, kinds, starts, ends, parents, _ = zip(*parts, strict=True)
    facts = Facts(
        [*names], "".join(kinds), [*starts], [*ends], [*parents],
        [], {}, {}, {}, {}, [], [*_loads(tree)], {}, {}, {}, {}, {}, {}, [], "",
    )  # fmt: skip
    sources = [*own_sources(parts, text.split("\n"))]
    _add_imports(facts, every_part, parts, sources)
    for position, part in enumerate(parts):
        _add_marks(facts, position, part)
    _add_mentions(facts, parts, sources, in_test)
    return facts


def own_sources(parts: list[Part], lines: list[str]) -> Iterator[str]:
    """Yield the text of each part without that of its inner parts, and no line twice."""
    yield ""
    source, previous, done = "", None, 0
    for part in parts[1:]:
        if part.node is not previous:
            end = part.header_end
            source = "\n".join(lines[max(part.start - 1, done) : end])
            if end <= done:  # it shares its line with the part before
                source = " ".join(map(dotted, ast.walk(part.node)))
            previous, done = part.node, end
        yield source


def _without_imports(parts: list[Part]) -> list[Part]:
    kept = [position for position, part in enumerate(parts) if part.kind != IMPORT]
    moved = {old: new for new, old in enumerate(kept)}
    return [
        part._replace(parent=moved[part.parent]) if part.parent else part
        for part in map(parts.__getitem__, kept)
    ]


def _loads(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{module}:{name}" for _, module, name in import_bindings(node))
        elif may_skip(node):
            return


def may_skip(node: ast.stmt) -> bool:
    """Whether a statement might end its module or test early, with a skip."""
    if isinstance(node, Function | ast.ClassDef):
        return False
    pending = [node]
    while pending:
        statement = pending.pop()
        action = getattr(statement, "value", None) or getattr(statement, "exc", None)
        name = named(action).lower() if isinstance(action, ast.expr) else ""
        if "skip" in name and ".mark." not in name:
            return True
        if not isinstance(statement, Function | ast.ClassDef):
            pending += inner_statements(statement)
    return False


def _add_imports(facts: Facts, every: list[Part], parts: list[Part], sources: list[str]) -> None:
    pending = [part.node for part in every if part.kind == IMPORT][::-1]
    holders = (p for p, source in zip(parts, sources, strict=True) if "import " in source)
    # Imports inside functions come first, so that one at the top of the file wins.
    pending += [part.node for part in holders if isinstance(part.node, Function)]
    while pending:
        node = pending.pop()
        if not isinstance(node, ast.Import | ast.ImportFrom):
            pending += inner_statements(node)
            continue
        for local, module, name in import_bindings(node):
            if local == "*":
                facts.stars.append(module)
            else:
                facts.imports[local] = module, name


def _add_marks(facts: Facts, position: int, part: Part) -> None:
    node = part.node
    if isinstance(node, ast.Module):
        skip = marks.opening_skip(node.body)
    elif isinstance(node, Function | ast.ClassDef):
        decorators = node.decorator_list
        if isinstance(node, ast.ClassDef):
            facts.bases[position] = [*map(named, node.bases)]
            if any(option.arg == "metaclass" for option in node.keywords):
                facts.decorators[position] = [METACLASS]
        skip = marks.opening_skip(node.body[:2])
        if decorators:
            facts.decorators.setdefault(position, []).extend(map(named, decorators))
            skip = marks.skip_reason(decorators) or skip
            if fixture := marks.fixture(node.name, decorators):
                facts.fixtures[position] = fixture
    else:
        return _add_variable(facts, position, part)
    if skip:
        facts.skips[position] = skip
    return None


def _add_variable(facts: Facts, position: int, part: Part) -> None:
    if part.kind != VARIABLE:
        return
    if isinstance(value := getattr(part.node, "value", None), ast.Call):
        facts.made[position] = named(value)
    elif alias := dotted(value):
        facts.bases[position] = [alias]
    if (value := marks.assigned(part, "pytestmark")) and (
        skip := marks.skip_reason(getattr(value, "elts", [value]))
    ):
        facts.skips[part.parent] = skip
    elif isinstance(value := marks.assigned(part, "__test__"), ast.Constant):
        facts.collected[part.parent] = bool(value.value)
    elif value := marks.assigned(part, "collect_ignore", "collect_ignore_glob"):
        facts.ignores.extend(strings_in(value))


def _add_mentions(facts: Facts, parts: list[Part], sources: list[str], in_test: bool) -> None:
    holders = defaultdict(list)
    for position, source in enumerate(sources):
        found = tokens(source)
        facts.sizes.append(len(found))
        for token in found:
            holders[token].append(position)
    known = {last_part(p.name) for p in parts if p.kind not in (BLOCK, STATEMENT)}
    known.update(facts.imports, REFLECTION)
    if facts.stars:
        known.update(token.partition(".")[0] for token in holders)
    mentioned = (
        (mention, positions)
        for token, positions in sorted(holders.items())
        for mention in mentions(token, known, in_test)
    )
    facts.uses.update(by_name(chain(mentioned, _requests(facts, parts, in_test))))
    if in_test:
        facts.words.update(by_word(holders))
        titles = defaultdict(list)
        for position, part in enumerate(parts[1:], 1):
            for phrase in dict.fromkeys(phrases(last_part(part.name))):
                titles[phrase].append(position)
        facts.titles.update((phrase, tuple(found)) for phrase, found in titles.items())


def _requests(facts: Facts, parts: list[Part], in_test: bool) -> list[tuple[Mention, list[int]]]:
    """Return the parameters of tests and fixtures, which name the fixtures that they need."""
    askers = defaultdict(list)
    for position in range(len(parts)) if in_test else facts.fixtures:
        if isinstance(node := parts[position].node, Function):
            for parameter in (*node.args.args, *node.args.kwonlyargs):
                askers[PARAMETER, parameter.arg].append(position)
    askers.pop((PARAMETER, "self"), None)
    return [*askers.items()]
