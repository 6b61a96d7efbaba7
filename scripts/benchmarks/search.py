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
    for grid in ["articulated 5x5", "straight 6x6", *SMALL_GRIDS * trial.full]:
        file = trial.folder / "certificate.txt"
        written = trial.now.gridsolve(f"prove {grid} --certificate", file)
        checked = trial.now.python(
            trial.now.source.parent / "scripts" / "check_certificate.py", file
        )
        lines = len(file.read_text().splitlines())
        times = f"written in {written.seconds:.1f} s, checked in {checked.seconds:.1f} s"
        trial.say(f"certificate of {grid}: {lines:,} lines, {times}")
