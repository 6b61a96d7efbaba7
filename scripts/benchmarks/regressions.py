"""Solves, proofs, queries and the first wait, each beside the earlier commit.

Above 1 is slower than it.
"""

import shutil

from benchmarks.harness import Tree, Trial

RUNS = 7
COMMANDS = [
    "solve domineering 5x6 --no-export",
    "solve connect4 5x4 --no-export",
    "solve straight 5x6 --encoding 2 --no-export",
    "solve articulated 4x6 --no-export",
    "solve slopes 4x5 --no-export",
    "solve wythoff 8000 --no-export",
    "solve articulated 4x5",
    "prove straight 8x8 --workers 1",
    "prove articulated 6x7 --workers 1",
    "query articulated 6x6 c3-d3 b4-b5 d4-e4 e2-e3",
    "query domineering 6x6 --seconds 100",
    "query connect4 6x7 4453444336 --seconds 100",
    "query straight 4x4 b2-c2",
]
FIRST_COMMANDS = [
    "solve articulated 4x4",
    "prove straight 5x5",
    "solve domineering 4x5 --no-export",
]


def run(trial: Trial) -> None:
    trees = trial.now, trial.earlier
    for tree in trees:
        tree.python("-m", "compileall", "-q", tree.source)
    for command in COMMANDS:
        for tree in trees:
            tree.gridsolve(command)  # This compiles its kernels.
        _compare(trial, command, trees, RUNS)

    for command in FIRST_COMMANDS:
        new_trees = [
            Tree(tree.name, tree.source, trial.folder / "new-kernels", tree.data) for tree in trees
        ]
        _compare(trial, command, tuple(new_trees), 3, with_empty_cache=True)


def _compare(
    trial: Trial, command: str, trees: tuple[Tree, ...], runs: int, with_empty_cache: bool = False
) -> None:
    """The trees take turns, so that a slow spell of the machine falls on both.

    The fastest run of each counts.
    """
    fastest = [float("inf")] * len(trees)
    for _ in range(runs):
        for index, tree in enumerate(trees):
            if with_empty_cache:
                shutil.rmtree(tree.kernels, ignore_errors=True)
            fastest[index] = min(fastest[index], tree.gridsolve(command).seconds)
    now, then = fastest
    cache = ", with no compiled kernels" if with_empty_cache else ""
    trial.say(
        f"{now / then:.2f}  {command}{cache}: {now:.2f} s, and {then:.2f} s in {trial.commit}"
    )
