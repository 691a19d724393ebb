"""Calls that do not fit the signature of their callee, when the change alters either."""

import ast
from collections.abc import Iterator
from inspect import Parameter, Signature

from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.meaning import Meaning, Resolver
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Site
from critic_tui.code.statements import FUNCTION
from critic_tui.code.syntax import Function, named


def call_faults(scene: Scene) -> Iterator[Fault]:
    resolver, former = Resolver(scene), _former_definitions(scene)
    index, called = scene.index, {*former}
    for unit in former:
        owner = index.owner(unit)
        if owner is not None and index.short_name(unit) == "__init__":
            called.update([owner, *index.descendants(owner)])
    for site in scene.sites_using(called) if called else ():
        yield from _check(scene, resolver, site, former)
    for site in scene.new_sites:
        yield from _check(scene, resolver, site, None)


def _former_definitions(scene: Scene) -> dict[int, Function]:
    """Return what each function with altered parameters was before."""
    former: dict[int, Function] = {}
    for file in scene.files:
        for symbol in file.symbols:
            if symbol.kind == FUNCTION and symbol.before and symbol.after:
                old, new = (side.groups[symbol.name][-1].node for side in (file.old, file.new))
                if (
                    isinstance(old, Function)
                    and isinstance(new, Function)
                    and _shape(old) != _shape(new)
                ):
                    former |= dict.fromkeys(scene.project.units_of(symbol), old)
    return former


def _check(
    scene: Scene, resolver: Resolver, site: Site, former: dict[int, Function] | None
) -> Iterator[Fault]:
    """Check a new call or, given the *former* definitions, an old call of one of them."""
    call, index = site.node, scene.index
    if not isinstance(call, ast.Call) or site.tolerates("TypeError"):
        return
    guess = resolver.guess_callee(site.scope, call)
    if guess is None and former is not None and isinstance(call.func, ast.Attribute):
        guess = _only_method(scene, site, call.func)
    if guess is None or (former is not None and guess not in former):
        return
    part = scene.part(guess) if index.kinds[guess] == FUNCTION else None
    if not part or not isinstance(part.node, Function):
        return
    # Making sure is slow, so it is left for calls that seem not to fit.
    is_method = index.owner(guess) is not None
    seeming = resolver.meaning(site.scope, call.func, verify=False)
    is_unbound = seeming and seeming.unit == guess and not seeming.on_instance
    if not _misfit(call, part.node, is_method and not is_unbound):
        return
    found = resolver.callee(site.scope, call) or Meaning(guess, False, is_method)
    if found.unit != guess or not (problem := _misfit(call, part.node, found.on_instance)):
        return
    was_wrong = former is not None and _misfit(call, former[guess], found.on_instance)
    if not was_wrong and (found.is_sure or former is not None):
        span = index.span(guess)
        reason = f"{problem}; it is defined at {span.path}:{part.node.lineno}"
        yield site.fault(
            "call-signature", f"Call does not fit `{span.name}`: {problem}", reason, found.is_sure
        )


def _only_method(scene: Scene, site: Site, function: ast.Attribute) -> int | None:
    """Guess at a call on a receiver of unknown type, or on `super()`."""
    index = scene.index
    if isinstance(function.value, ast.Call) and named(function.value) == "super":
        name = site.source.parts[site.scope.part.parent].name
        cls = index.resolve(index.files[site.source.path], name)
        above = [] if cls is None else index.lineage(cls)[1:]
        return next((m for base in above if (m := index.members(base).get(function.attr))), None)
    match index.defined_as.get(function.attr):
        case [only] if index.owner(only) and not hasattr(dict, function.attr):
            return only
    return None


def _misfit(call: ast.Call, function: Function, on_instance: bool) -> str | None:
    """Return the complaint that Python would make of *call*."""
    decorators = {*map(named, function.decorator_list)}
    is_static = "staticmethod" in decorators or function.name == "__new__"
    is_bound = "classmethod" in decorators or (on_instance and not is_static)
    positional = [None] * (is_bound + sum(not isinstance(a, ast.Starred) for a in call.args))
    names = [keyword.arg for keyword in call.keywords if keyword.arg]
    is_open = len(positional) - is_bound + len(names) < len(call.args) + len(call.keywords)
    # `bind` wrongly refuses a keyword that shares its name with a positional-only parameter.
    free = {each.arg for each in function.args.posonlyargs if function.args.kwarg}
    keywords = {name: None for name in names if name not in free}
    try:
        signature = Signature(_shape(function))
        (signature.bind_partial if is_open else signature.bind)(*positional, **keywords)
    except TypeError as error:
        return str(error)
    except ValueError:  # not a valid signature, which is a syntax error
        return None
    return None


def _shape(function: Function) -> list[Parameter]:
    args = function.args
    ordered = [*args.posonlyargs, *args.args]
    with_default = {*ordered[len(ordered) - len(args.defaults) :]}
    with_default.update(
        each for each, d in zip(args.kwonlyargs, args.kw_defaults, strict=True) if d
    )
    groups = {
        Parameter.POSITIONAL_ONLY: args.posonlyargs,
        Parameter.POSITIONAL_OR_KEYWORD: args.args,
        Parameter.VAR_POSITIONAL: [args.vararg] if args.vararg else [],
        Parameter.KEYWORD_ONLY: args.kwonlyargs,
        Parameter.VAR_KEYWORD: [args.kwarg] if args.kwarg else [],
    }
    return [
        Parameter(each.arg, kind, default=None if each in with_default else Parameter.empty)
        for kind, group in groups.items()
        for each in group
    ]
