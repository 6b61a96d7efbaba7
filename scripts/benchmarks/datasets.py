"""Training data: from a table within a memory budget, and by search where there is no table."""

from benchmarks.harness import Trial

SEARCHED = [("articulated 6x6", 0, 1000), ("straight 7x7", 0, 1000), ("articulated 7x7", 8, 200)]


def run(trial: Trial) -> None:
    rows = 400_000 if trial.full else 40_000
    sample = f"export articulated 4x4 --only positions --positions {rows} --memory 470MB"
    for tree in trial.now, trial.earlier:
        tree.gridsolve("solve articulated 4x4 --positions 10")
        trial.say(f"{sample}, in {tree.name}: {tree.gridsolve(sample, keep_data=True)}")
    for grid, min_ply, count in SEARCHED:
        trial.now.gridsolve(f"export {grid} --only positions --positions 1 --min-ply 12")
        searched = trial.now.gridsolve(
            f"export {grid} --only positions --positions {count} --min-ply {min_ply}"
        )
        trial.say(
            f"{grid} from ply {min_ply}, by search: "
            f"{count / searched.seconds:.1f} positions a second; {searched}"
        )
