"""Everything that the index needs from one Python file, as plain data that loads quickly."""

import ast
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from critic_tui.code import marks
from critic_tui.code.mentions import PARAMETER, mentions, token_words, tokens
from critic_tui.code.operators import operator_signs
from critic_tui.code.rows import BASE, TITLE, WORD, encode, position_code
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
from critic_tui.code.syntax import (
    Function,
    Unparsable,
    dotted,
    is_inert,
    last_part,
    named,
    parse,
)
from critic_tui.code.words import phrases

METACLASS = "metaclass="
# Built-in functions with which a file can bind names that its text does not show.
REFLECTION = frozenset(["globals", "locals", "vars", "exec"])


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
    rows: str  # the names that each part mentions; in a test suite, its words too
    checksum: int  # of the rows
    in_test: bool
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
        [], {}, {}, {}, {}, [], [*_loads(tree)], "", 0, in_test, {}, {}, {}, [], "",
    )  # fmt: skip
    sources = [*_own_sources(parts, text.split("\n"))]
    _add_imports(facts, every_part, parts, sources)
    for position, part in enumerate(parts):
        _add_marks(facts, position, part)
    rows = encode(_terms(facts, parts, sources))
    return facts._replace(rows=rows, checksum=zlib.crc32(rows.encode(errors="surrogatepass")))


def _own_sources(parts: list[Part], lines: list[str]) -> Iterator[str]:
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
        skip = marks.opening_skip([each for each in node.body[:2] if not is_inert(each)][:1])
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
        facts.ignores.extend(
            each.value
            for each in getattr(value, "elts", ())
            if isinstance(each, ast.Constant) and isinstance(each.value, str)
        )


def _terms(facts: Facts, parts: list[Part], sources: list[str]) -> dict[str, dict[str, str]]:
    """Return the coded positions of the parts that hold each term, by label."""
    holders: dict[str, str] = defaultdict(str)
    for position, source in enumerate(sources):
        found, code = tokens(source), position_code(position)
        facts.sizes.append(len(found))
        for token in found:
            holders[token] += code
    known = {last_part(p.name) for p in parts if p.kind not in (BLOCK, STATEMENT)}
    known.update(facts.imports, REFLECTION)
    if facts.stars:
        known.update(token.partition(".")[0] for token in holders)
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for token in sorted(holders):
        codes = holders[token]
        for label, name in mentions(token, known, facts.in_test):
            row = table[name]
            row[label] = "".join(sorted({*row[label], *codes})) if label in row else codes
    for term, label, position in _structure(facts, parts):
        row = table[term]
        row[label] = row.get(label, "") + position_code(position)
    if facts.in_test:
        table |= {WORD + word: {"": codes} for word, codes in _words(holders, sources).items()}
    return table


def _structure(facts: Facts, parts: list[Part]) -> Iterator[tuple[str, str, int]]:
    """Yield the terms that come from the tree, each with its label and position."""
    for position, names in facts.bases.items():
        for name in dict.fromkeys(map(last_part, names)):
            yield BASE + (facts.imports.get(name, ("", ""))[1] or name), "", position
    for position in range(1, len(parts)) if facts.in_test else facts.fixtures:
        name, node = parts[position].name, parts[position].node
        if facts.in_test:
            yield from ((TITLE + each, "", position) for each in {*phrases(last_part(name))})
        if isinstance(node, Function):
            for parameter in (*node.args.args, *node.args.kwonlyargs):
                if parameter.arg != "self":
                    yield parameter.arg, PARAMETER, position


def _words(holders: dict[str, str], sources: list[str]) -> dict[str, str]:
    """Return the positions of the parts with each word, once for each token that holds it."""
    found: dict[str, str] = defaultdict(str)
    for token in sorted(holders):
        codes = holders[token]
        for word in token_words(token):
            found[word] += codes
    for position, source in enumerate(sources):
        for sign in operator_signs(source):
            found[sign] += position_code(position)
    return found
