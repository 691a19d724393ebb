"""The command that runs a set of tests."""

import posixpath
import re
import shlex
from collections.abc import Container, Iterable
from pathlib import PurePosixPath

from critic_tui.change.paths import is_test_folder
from critic_tui.change.snapshot import Snapshot
from critic_tui.code.settings import Roots

_PYTEST_ROOTS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_DJANGO_IN_PYTEST = re.compile(rb"DJANGO_SETTINGS_MODULE|--ds\b|django\.setup")


def usual_command(snapshot: Snapshot, folder: str, has_pytest: bool) -> str:
    """Return Python's arguments for running the tests of the project in *folder*."""

    def text(name: str) -> bytes:
        path = posixpath.normpath(f"{folder}/{name}")
        return snapshot.read(path) if path in snapshot.files else b""

    is_django = b"django" in text("manage.py")
    configs = (*_PYTEST_ROOTS, "conftest.py")
    if has_pytest and (not is_django or any(_DJANGO_IN_PYTEST.search(text(c)) for c in configs)):
        return "-m pytest {files}"
    return "manage.py test --noinput {labels}" if is_django else "-m unittest {labels}"


def file_of(test_id: str) -> str:
    return test_id.partition("::")[0]


def project_folder(test_id: str, files: Container[str], roots: Roots) -> str:
    """Return the folder to run a test from; a repository may hold several projects."""
    settings = roots.of(file_of(test_id))
    marks = ("manage.py",) if settings.for_pytest else ("manage.py", *_PYTEST_ROOTS)
    return nearest_folder(test_id, files, marks, settings.root)


def nearest_folder(
    test_id: str, files: Container[str], marks: Iterable[str] = _PYTEST_ROOTS, top: str = ""
) -> str:
    """Return the nearest folder that holds one of *marks* or is *top*, and is not one of tests."""
    for folder in map(str, PurePosixPath(file_of(test_id)).parents):
        is_root = folder == top or any(f"{folder}/{name}" in files for name in marks)
        if is_root and not is_test_folder(posixpath.basename(folder)):
            return folder
    return "."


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
