"""Loaded by the project's own Python as it starts, because this folder is first on its path."""

import importlib
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

importlib.import_module("critic_probe").install()

# The environment may have a sitecustomize of its own, which this one hides.
_hidden = PathFinder.find_spec(
    __name__, [e for e in sys.path if not __file__.startswith(e or "\0")]
)
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(module_from_spec(_hidden))
