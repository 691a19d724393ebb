"""The command that runs a set of tests."""

import posixpath
import shlex
from collections.abc import Container, Iterable

_PYTEST_ROOTS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def file_of(test_id: str) -> str:
    return test_id.partition("::")[0]


def project_folder(test_id: str, files: Container[str]) -> str:
    """Return the nearest folder with a test configuration; a repository may hold several."""
    folder = posixpath.dirname(file_of(test_id))
    while folder and not any(f"{folder}/{name}" in files for name in _PYTEST_ROOTS):
        folder = posixpath.dirname(folder)
    return folder or "."


def import_folder(test_id: str, files: Container[str]) -> str:
    """Return the folder from which the test's module is imported."""
    folder = posixpath.dirname(file_of(test_id))
    while folder and f"{folder}/__init__.py" in files:
        folder = posixpath.dirname(folder)
    return folder or "."


def label(test_id: str, files: Container[str]) -> str:
    """Return the dotted name by which unittest and Django know a test."""
    file, *names = test_id.split("::")
    module = posixpath.relpath(file, import_folder(test_id, files)).removesuffix(".py")
    return ".".join([*module.split("/"), *names])


def filled(template: str, tests: list[str], files: Container[str], folder: str) -> str:
    """Put the tests into a shell command, in the form that it asks for."""
    forms = {
        "{files}": (_argument(file_of(test), folder) for test in tests),
        "{ids}": (_argument(test, folder) for test in tests),
        "{labels}": (label(test, files) for test in tests),
    }
    form = next((form for form in forms if form in template), None)
    words = shlex.join(dict.fromkeys(forms[form or "{files}"]))
    return template.replace(form, words) if form else f"{template} {words}"


def pytest_command(tests: Iterable[str]) -> str:
    return shlex.join(["pytest", *(_argument(test, ".") for test in tests)])


def _argument(name: str, folder: str) -> str:
    name = name.removeprefix(f"{folder}/")
    return f"./{name}" if name.startswith(("-", "@")) else name
