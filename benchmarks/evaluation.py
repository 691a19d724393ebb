"""What `critic eval` costs, against `critic check --no-model` on the same candidates.

    python benchmarks/evaluation.py INSTANCES CANDIDATES CLONES [--sample N]

Times are CPU seconds of whole commands, git included, with the index already cached.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from critic_tui.evaluation.clones import Clones
from critic_tui.evaluation.dataset import Candidate, load_candidates
from critic_tui.evaluation.sampling import sample

CRITIC = Path(sys.executable).with_name("critic")


def seconds(*arguments: object) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    done = subprocess.run([CRITIC, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return used() - before


def check_flags(candidate: Candidate, clones: Clones, scratch: Path) -> list[object]:
    """`critic check` needs a work tree, so an empty one borrows the clone's objects."""
    task = candidate.task
    clone = clones.stage(task).gold.repository
    subprocess.run(["git", "init", "--quiet", scratch], check=True)
    (scratch / ".git/objects/info/alternates").write_text(f"{clone.common_dir / 'objects'}\n")
    patch, tests = scratch / "change.patch", scratch / "tests.patch"
    patch.write_bytes(candidate.patch.encode())
    tests.write_bytes(task.test_patch.encode())
    return ["-C", scratch, "--base", task.base_commit, "--patch", patch, "--tests-from", tests]


def alone(candidate: Candidate, path: Path) -> Path:
    row = {
        "instance_id": candidate.task.id,
        "model_patch": candidate.patch,
        "resolved": candidate.resolved,
        "tests_no_verdict": [*candidate.labels],
    }
    path.write_text(json.dumps(row))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("instances", "candidates", "clones"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--sample", type=int, default=12, help="candidates, each of another task")
    args = parser.parse_args()
    evaluate = ["eval", "--instances", args.instances, "--clones", args.clones, "--candidates"]
    print(f"always-pass: {seconds(*evaluate, args.candidates, '--method', 'always-pass'):.2f} s")

    drawn = sample(load_candidates(args.instances, args.candidates), None, False, seed=0)
    chosen = [*{candidate.task.id: candidate for candidate in drawn}.values()][: args.sample]
    clones = Clones(args.clones, (candidate.task for candidate in chosen))
    print(f"{'task':<36}{'tests':>6}{'check':>8}{'prepare':>8}{'export':>8}")
    rows = []
    for candidate in chosen:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            check = ["check", "--no-model", *check_flags(candidate, clones, scratch)]
            one = [*evaluate, alone(candidate, scratch / "one.jsonl")]
            commands = check, [*one, "--estimate"], [*one, "--export-requests", scratch / "out"]
            rows.append([min(seconds(*command) for _ in range(2)) for command in commands])
        times = "".join(f"{each:8.2f}" for each in rows[-1])
        print(f"{candidate.task.id:<36}{len(candidate.labels):6}{times}", flush=True)
    print(f"{'median':<42}" + "".join(f"{median(each):8.2f}" for each in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
