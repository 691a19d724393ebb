"""Compare static test discovery with `pytest --collect-only` on the projects of a corpus.

    python benchmarks/discovery.py CORPUS [--projects DIR ...]

Each project is downloaded and gets an environment of its own, in which pytest imports it.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from critic_tui.change.selection import Selection, load_change
from critic_tui.related.impact import Impact


def collected(python: Path, project: dict, tree: Path) -> set[str]:
    options = [word for word in project["pytest_args"] if word.startswith("-W")]
    command = [python, "-m", "pytest", "--collect-only", "--verbosity=-1", "--rootdir=.", *options]
    paths = os.pathsep.join(str(tree / entry) for entry in project["pythonpath"])
    environment = {"PATH": os.defpath, "PYTHONPATH": paths, "HOME": str(tree.parent)}
    output = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True)
    lines = output.stdout.partition("\n\n")[0].split("\n")
    return {line.partition("[")[0] for line in lines if "::" in line}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--projects", type=Path, nargs="*", default=[], help="more project files")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.corpus))
    corpus, label = map(importlib.import_module, ("corpus", "label"))
    agreed = total = 0
    for folder in [corpus.PROJECTS, *arguments.projects]:
        for name, project in corpus.load_projects(folder).items():
            with tempfile.TemporaryDirectory() as scratch:
                tree = Path(scratch, name)
                corpus.checkout_release(project, tree)
                tests = Impact(load_change(Selection(tree))).project.tests
                theirs = collected(label.environment(project), project, tree)
            stand_ins = tuple(f"{test.id}::" for test in tests if test.generated)
            ours = {test.id for test in tests if not test.generated}
            generated = {each for each in theirs - ours if each.startswith(stand_ins)}
            theirs -= generated
            agreed, total = agreed + len(ours & theirs), total + len(ours | theirs)
            print(
                f"{name:12} both={len(ours & theirs)} generated={len(generated)}",
                f"missed={len(theirs - ours)} extra={len(ours - theirs)}",
                *sorted(theirs - ours)[:2],
                *sorted(ours - theirs)[:2],
            )
    print(f"agreement={agreed / total:.4f} of {total} ids")


if __name__ == "__main__":
    main()
