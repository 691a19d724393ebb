"""What a test runner reads from decorators and special variables."""

import ast

from critic_tui.code.statements import VARIABLE, Part
from critic_tui.code.syntax import last_part, named, strings_in

_ALWAYS = {"skip": "skipped", "SKIP": "skipped", "expectedFailure": "expected to fail"}
_ALWAYS |= {"XFAIL": "expected to fail"}
_CONDITIONAL = {"skipif": "skipped", "skipIf": "skipped", "xfail": "expected to fail"}
_SKIPPING_CALLS = {"pytest.skip", "pytest.xfail", "self.skipTest"}


def skip_reason(marks: list[ast.expr]) -> str | None:
    """Return why these marks always keep a test from counting, if they do."""
    for mark in marks:
        name = last_part(named(mark))
        state = _ALWAYS.get(name) or (_CONDITIONAL.get(name) if _always_applies(mark) else None)
        if state:
            return _with_reason(state, mark)
    return None


def opening_skip(body: list[ast.stmt]) -> str | None:
    """Return the reason of a skip that one of these statements makes unconditionally."""
    for statement in body:
        match statement:
            case ast.Expr(value=ast.Call() as call) if named(call) in _SKIPPING_CALLS:
                return _with_reason("skipped", call)
            case ast.Raise(exc=ast.expr() as error) if named(error).endswith("SkipTest"):
                return _with_reason("skipped", error)
    return None


def fixture(name: str, decorators: list[ast.expr]) -> tuple[str, bool] | None:
    """Return the name by which tests ask for a fixture, and whether they get it unasked."""
    for decorator in decorators:
        if named(decorator).endswith("fixture"):
            options = {
                option.arg: getattr(option.value, "value", None)
                for option in getattr(decorator, "keywords", ())
            }
            alias = options.get("name")
            return alias if isinstance(alias, str) else name, options.get("autouse") is True
    return None


def assigned(part: Part, *names: str) -> ast.expr | None:
    """Return the value that *part* gives to a variable with one of these names."""
    if part.kind == VARIABLE and last_part(part.name) in names:
        return getattr(part.node, "value", None)
    return None


def _always_applies(mark: ast.expr) -> bool:
    conditions = [*getattr(mark, "args", ())][:1]
    conditions += [k.value for k in getattr(mark, "keywords", ()) if k.arg == "condition"]
    return all(isinstance(c, ast.Constant) and c.value is True for c in conditions)


def _with_reason(state: str, mark: ast.expr) -> str:
    return ": ".join([state, *strings_in(mark)[:1]])
