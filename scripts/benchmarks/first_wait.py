"""Small jobs with an empty kernel cache, as on a fresh install."""

import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import Tree, Trial

JOBS = ["solve articulated 4x4", "prove straight 5x5"]


def cold_seconds(trial: Trial, tree: Tree, job: str) -> float:
    return replace(tree, kernels=Path(tempfile.mkdtemp(dir=trial.folder))).gridsolve(job).seconds


def run(trial: Trial) -> None:
    trees = trial.now, trial.earlier
    for tree in trees:
        tree.python("-m", "compileall", "-q", tree.source)
    for job in JOBS:
        runs = [
            [cold_seconds(trial, tree, job) for tree in trees]
            for _ in range(3 if trial.full else 1)
        ]
        now, earlier = map(statistics.median, zip(*runs, strict=True))
        trial.say(
            f"{job}: {now:.1f} s, {now / earlier:.2f} of the {earlier:.1f} s of {trial.commit}"
        )
