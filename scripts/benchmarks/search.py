"""Proofs of the winner, with one worker and with two, beside the earlier commit with two."""

from benchmarks.harness import Trial

GRIDS = ["straight 8x8", "articulated 7x7"]
SMALL_GRIDS = ["straight 7x7", "articulated 6x6"]


def run(trial: Trial) -> None:
    for grid in SMALL_GRIDS:
        for tree in (trial.now, trial.earlier):
            tree.gridsolve(f"prove {grid}")  # compiles
        trial.compare(f"prove {grid}")
    for grid in GRIDS:
        two, earlier = trial.compare(f"prove {grid} --workers 2 --json")
        one = trial.now.gridsolve(f"prove {grid} --workers 1 --json")
        assert one["winner"] == two["winner"] == earlier["winner"]
        trial.say(f"  {two['nodes']:,} nodes; then {earlier['nodes']:,}")
        trial.say(
            f"  one worker: {one}, {one['nodes']:,} nodes. "
            f"The second gives {one.seconds / two.seconds:.2f} times"
        )
        if trial.full:
            on_ray = trial.now.gridsolve(f"prove {grid} --workers 2 --ray --json")
            trial.say(f"  on Ray: {on_ray}, {on_ray['nodes']:,} nodes")
    for line in ["straight 5x1000000", "straight 1000000x5"]:
        trial.say(f"prove {line}, by cuts: {trial.now.gridsolve(f'prove {line}')}")
