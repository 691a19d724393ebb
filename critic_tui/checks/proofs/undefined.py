"""Names that the change leaves undefined, found by pyflakes."""

import ast
import re
from collections.abc import Iterator

from critic_tui.checks.proofs.fault import Fault
from critic_tui.checks.proofs.scene import Scene
from critic_tui.checks.proofs.sites import Site, sites
from critic_tui.code.source import Source
from critic_tui.code.statements import FUNCTION
from critic_tui.code.syntax import dotted
from critic_tui.related.changed import ChangedFile

# Built into interpreters that may be newer than ours.
_NEWER_BUILT_INS = ["PythonFinalizationError", "ImportCycleError", "frozendict", "sentinel"]
# By gettext, IPython and Jupyter. Sphinx gives its configuration `tags`.
_OFTEN_INJECTED = {"_", "ngettext", "get_ipython", "get_config"}
_NOTEBOOK = re.compile(r"^# (Databricks notebook|%%|In\[)", re.MULTILINE)
_TYPE_PARAMETERS = re.compile(r"\b(?:def|class|type) +\w+ *\[([^\0]{1,1000}?)\] *[(:=]")
_SILENCED = re.compile(r"#\s*(?:noqa(?!:)|noqa:.*F821|type: *ignore|pylint: *disable.*undefined)")
Place = tuple[int, int]


def undefined_faults(scene: Scene) -> Iterator[Fault]:
    for file in scene.files:
        if file.new.exists and not (file.new.error or file.old.error):
            yield from _in_file(scene, file)


def _in_file(scene: Scene, file: ChangedFile) -> Iterator[Fault]:
    kept = file.changed_names
    gone = {name for name in kept if file.old.bindings(name) and not file.new.bindings(name)}
    # A name that goes, or moves, can be missed anywhere in the file.
    if gone or any(s.kind != FUNCTION for s in file.symbols) or file.old.rebound - file.new.rebound:
        kept = {*file.new.groups}
    if not (found := _undefined(file.new, kept)):
        return
    # The whole of the base: a name that was undefined anywhere in it comes from somewhere else.
    already = {*_undefined(file.old, {*file.old.groups}).values()}
    for site in sites(file.new, file.new.parts):
        node = site.node
        is_found = isinstance(node, ast.Name) and (node.lineno, node.col_offset) in found
        if (
            is_found
            and (name := dotted(node)) not in already
            and not _is_excused(scene, site, name)
        ):
            reason = (
                f"`{name}` is {'removed by this change' if name in gone else 'not defined here'}"
            )
            is_certain = not file.new.is_reflective and _is_fault(site, name, name in gone)
            yield site.fault("undefined-name", f"Undefined name `{name}`", reason, is_certain)


def _is_excused(scene: Scene, site: Site, name: str) -> bool:
    if name in site.source.rebound or _SILENCED.search(site.source.lines[site.node.lineno - 1]):
        return True
    return any(receiver == "builtins" for _, receiver, _ in scene.index.mentions(name))


def _is_fault(site: Site, name: str, is_gone: bool) -> bool:
    if site.is_annotation:  # it may never be evaluated, so a name defined later is no fault
        is_lazy = site.source.bindings("annotations") or site.source.bindings(name)
        return not is_lazy and site.locals[name] == 0 and not site.tolerates("NameError")
    if site.tolerates("NameError", "UnboundLocalError"):
        return False
    if site.source.bindings(name) and site.is_for_type_checkers:  # they read a module as a whole
        return False
    is_injected = name in _OFTEN_INJECTED or (
        name == "tags" and site.source.path.endswith("conf.py")
    )
    if (is_injected and not is_gone) or _NOTEBOOK.search(site.source.text):
        return False
    # An earlier round of a loop, or a branch that pyflakes follows too literally, may bind it.
    is_bound = name in site.locals or bool(site.source.bindings(name))
    return not is_bound or not (
        site.is_in_loop or re.search(rf"\b(?:del|as) +{name}\b", site.source.text)
    )


def _undefined(source: Source, kept: set[str]) -> dict[Place, str]:
    from pyflakes import checker, messages

    generic = re.findall(r"\w+", " ".join(_TYPE_PARAMETERS.findall(source.text)))
    try:
        tree = source.pruned(kept)
        report = checker.Checker(tree, source.path, [*_NEWER_BUILT_INS, *generic]).messages
    except Exception:  # too deep for it, or syntax that it does not know: nothing is proved
        return {}
    return {
        (message.lineno, message.col): message.message_args[0]
        for message in report
        if isinstance(message, messages.UndefinedName)
    }
