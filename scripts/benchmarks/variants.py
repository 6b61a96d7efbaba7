"""The largest tables of the games with diagonals, within 8 GB on two cores.

The release has none to compare with.
"""

from benchmarks.harness import Trial, folder_bytes

GRIDS = ["slopes 5x5", "diagonal 4x5", "articulated-slopes 3x6", "straight 5x5 --misere"]
LARGEST = [
    *(f"articulated-slopes {size}" for size in ("2x10", "10x2", "4x5", "5x4")),
    "diagonal 5x5",
]


def run(trial: Trial) -> None:
    trial.now.gridsolve("solve slopes 4x4 --no-export")
    for grid in GRIDS + LARGEST * trial.full:
        solved = trial.now.gridsolve(f"solve {grid} --workers 2 --memory 8GB --no-export --json")
        megabytes = folder_bytes(trial.now.data / "tables") / 1e6
        trial.say(
            f"{grid}: {solved['winner']} wins, {solved['states']:,} states, {megabytes:.0f} MB, "
            f"{solved}"
        )
