"""How code shows that it runs a special method, which it hardly ever names."""

from critic_tui.code.words import words

_SYMBOLS = {
    "add": " + ", "sub": " - ", "mul": " * ", "truediv": " / ", "div": " / ", "floordiv": " // ",
    "mod": " % ", "pow": "**", "matmul": " @ ", "and": " & ", "or": " | ", "xor": " ^ ",
    "lshift": " << ", "rshift": " >> ", "invert": "~", "neg": "(-", "lt": " < ", "le": " <= ",
    "gt": " > ", "ge": " >= ", "ne": " != ", "eq": " != ", "contains": " in ", "iter": "for ",
    "next": "for ", "getitem": "]", "setitem": "] = ", "delitem": "del ", "delattr": "del ",
    "enter": "with ", "exit": "with ", "bool": "not ", "iadd": " += ", "isub": " -= ",
    "imul": " *= ", "ior": " |= ", "iand": " &= ",
}  # fmt: skip
_SIGNS = {symbol: f"__{name}__" for name, symbol in reversed(_SYMBOLS.items())}
_COPYING = "pickle copy deepcopy dumps loads"
_WORDS = {
    "getstate": _COPYING, "setstate": _COPYING, "reduce": _COPYING, "reduce_ex": _COPYING,
    "getnewargs": _COPYING, "deepcopy": "copy", "eq": "equal equality compare", "ne": "equal",
    "lt": "sorted compare order less", "le": "compare", "gt": "compare greater", "ge": "compare",
    "iter": "list iterate", "len": "length", "str": "string print", "bool": "truth empty",
    "invert": "not negate", "enter": "context", "exit": "context", "getitem": "index slice",
    "getattr": "attribute", "setattr": "attribute", "missing": "default", "hash": "hashable set",
}  # fmt: skip


def operator_signs(source: str) -> list[str]:
    """Return a word for each operator that *source* seems to use."""
    return [sign for symbol, sign in _SIGNS.items() if symbol in source]


def signs_of(method: str) -> list[str]:
    """Return the words by which to know code that runs the special *method*."""
    name = method.strip("_")
    if name not in _SYMBOLS and name[1:] in _SYMBOLS:  # reflected, in place or asynchronous
        name = name[1:]
    operator = [_SIGNS[_SYMBOLS[name]]] if name in _SYMBOLS else []
    return [*operator, *words(f"{name} {_WORDS.get(name, '')}")]
