"""The files of a project at one moment, read-only."""

import importlib.util
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from critic_tui.change.blobs import read_blobs, write_blobs
from critic_tui.change.repository import Repository
from critic_tui.text import decode

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
MAX_FILE_BYTES = 5_000_000
_READ_BYTES = MAX_FILE_BYTES + 1  # of a larger file, enough to tell that it is


class Undecodable(Exception):
    """A Python file that Python itself could not turn into text."""


class TooLarge(Undecodable):
    """A Python file of which only the start is read."""


@dataclass(eq=False)
class Snapshot:
    repository: Repository
    files: dict[str, str] = field(default_factory=dict)  # regular files only: path to blob id
    links: dict[str, tuple[str, str]] = field(default_factory=dict)  # path to mode and id
    executable: set[str] = field(default_factory=set)
    # By blob id: what git does not hold, and what has been read on its own.
    contents: dict[str, bytes] = field(default_factory=dict)
    private: set[str] = field(default_factory=set)  # untracked, and never to be sent

    @classmethod
    def of_commit(cls, repository: Repository, commit: str | None) -> "Snapshot":
        """Return the files of *commit*; there are none before the first."""
        snapshot = cls(repository)
        if commit:
            for record in repository.records("ls-tree", "-r", "-z", "--full-tree", commit):
                details, _, path = record.partition("\t")
                snapshot.add(path, details[:6], details.rpartition(" ")[2])
        return snapshot

    def moved(self, start: str, end: str) -> "Snapshot":
        """Return the files of commit *end*, given that these are those of *start*."""
        snapshot = self.copy()
        listing = "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"
        records = self.repository.records(*listing, start, end)
        for details, path in zip(records[::2], records[1::2], strict=True):
            _, mode, _, blob, status = details.split(" ")
            snapshot.remove(path)
            if status != "D":
                snapshot.add(path, mode, blob)
        return snapshot

    def copy(self) -> "Snapshot":
        parts = dict(self.files), dict(self.links), set(self.executable), dict(self.contents)
        return Snapshot(self.repository, *parts, set(self.private))

    def add(self, path: str, mode: str, blob: str) -> None:
        if mode in (SYMLINK, SUBMODULE):
            self.links[path] = mode, blob
        else:
            self.files[path] = blob
            if mode == EXECUTABLE:
                self.executable.add(path)

    def add_content(self, path: str, mode: str, content: bytes) -> None:
        blob = self.repository.blob_id(content)
        self.contents[blob] = content
        self.add(path, mode, blob)

    def add_file(self, path: str, mode: str) -> None:
        """Add a regular file of the work tree."""
        with (self.repository.root / path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = file.read(min(size, _READ_BYTES))
            if size <= MAX_FILE_BYTES:
                return self.add_content(path, mode, content)
            file.seek(0)
            blob = self.repository.file_id(file, size)
        self.contents[blob] = content
        return self.add(path, mode, blob)

    def remove(self, path: str) -> None:
        self.files.pop(path, None)
        self.links.pop(path, None)
        self.executable.discard(path)

    def take(self, source: "Snapshot", paths: Iterable[str]) -> None:
        """Make each of *paths* what it is in *source*, which may be absent."""
        for path in paths:
            self.remove(path)
            if entry := source.entry(path):
                self.add(path, *entry)
        self.contents.update(source.contents)

    def entry(self, path: str) -> tuple[str, str] | None:
        """Return the mode and id of *path*."""
        if path in self.files:
            return EXECUTABLE if path in self.executable else FILE, self.files[path]
        return self.links.get(path)

    def differences(self, other: "Snapshot") -> set[str]:
        """Return the paths that are not the same in both."""
        files = other.files
        paths = {path for path, blob in self.files.items() if files.get(path) != blob}
        links = {path for path, _ in self.links.items() ^ other.links.items()}
        return (
            paths
            | (files.keys() - self.files.keys())
            | links
            | (self.executable ^ other.executable)
        )

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each path with its content, which is not kept, or the start of one too large."""
        stored = []
        for path in paths:
            if (content := self.contents.get(self._blob(path))) is None:
                stored.append(path)
            else:
                yield path, content
        contents = read_blobs(self.repository, [*map(self._blob, stored)], _READ_BYTES)
        yield from zip(stored, contents, strict=True)

    def write_out(self, targets: Mapping[Path, str]) -> None:
        """Fill each target with the whole of the file that it stands for."""
        import shutil

        stored = {}
        for target, path in targets.items():
            content = self.contents.get(blob := self._blob(path))
            if content is not None and len(content) != _READ_BYTES:
                target.write_bytes(content)
            elif content is None or self.repository.having([blob]):
                stored[target] = blob
            else:
                shutil.copyfile(self.repository.root / path, target)
        if stored:
            write_blobs(self.repository, stored)

    def preload(self, paths: Iterable[str]) -> None:
        """Read *paths* together and keep them, for many calls of `read` or `text`."""
        self.contents.update((self._blob(path), data) for path, data in [*self.read_many(paths)])

    def read(self, path: str) -> bytes:
        if self._blob(path) not in self.contents:
            self.preload([path])
        return self.contents[self._blob(path)]

    def text(self, path: str) -> str:
        return file_text(path, self.read(path))

    def _blob(self, path: str) -> str:
        return self.files.get(path) or self.links[path][1]


def file_text(path: str, content: bytes) -> str:
    """Return *content* as text whose lines end in a bare newline."""
    if not path.endswith((".py", ".pyi")):
        return decode(content).replace("\r\n", "\n")
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge
    try:
        return importlib.util.decode_source(content)
    except (SyntaxError, ValueError, LookupError) as error:
        raise Undecodable(str(error)) from error
