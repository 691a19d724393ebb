"""Which files Python runs when it imports one."""

from collections.abc import Iterator

from critic_tui.code.index import Index


def surely_loaded(index: Index, file: int) -> Iterator[int]:
    """Yield the package of *file*, and what it imports at its top without any condition."""
    path = index.paths[file]
    loaded = index.modules.packages(path)[:1]
    for entry in index.facts[file].loads:
        module_name, _, name = entry.partition(":")
        if (found := index.modules.find(path, module_name)) and index.modules.is_sure(path, found):
            loaded.append(found)
            submodule = index.modules.submodule(found, name) if name else None
            if submodule and index.resolve(index.files[found], name) is None:
                loaded.append(submodule)
    return (index.files[each] for each in loaded)


def maybe_loaded(index: Index, file: int) -> Iterator[int]:
    """Yield what *file* imports anywhere, in a function or under a condition too."""
    return (index.file_of[module] for module in sorted(index.imported_modules(file)))
