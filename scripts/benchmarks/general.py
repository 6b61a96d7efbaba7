"""Games written against `Rules`: Domineering beside the earlier commit, and Connect Four."""

from benchmarks.harness import Measured, Trial

SOLVE = "solve {} --no-export --json"
RUNS = 3


def fastest(trial: Trial, line: str) -> Measured:
    return min(
        (trial.now.gridsolve(SOLVE.format(line)) for _ in range(RUNS)), key=lambda run: run.seconds
    )


def run(trial: Trial) -> None:
    for tree in (trial.now, trial.earlier):
        tree.python("-m", "compileall", "-q", tree.source)
        tree.gridsolve(SOLVE.format("domineering 4x6"))
    trial.now.gridsolve(SOLVE.format("connect4 4x4"))

    earlier = trial.earlier.gridsolve(SOLVE.format("domineering 5x6"))
    two, one = (fastest(trial, f"domineering 5x6 --workers {workers}") for workers in (2, 1))
    if two["digest"] != earlier["digest"]:
        raise SystemExit("The digests of Domineering 5x6 differ.")
    trial.say(
        f"domineering 5x6: {earlier.seconds / two.seconds:.2f} times as fast as {trial.commit}"
    )
    trial.say(f"  now {two}, the best of {RUNS}; then {earlier}")
    trial.say(
        f"  the second core: {one.seconds / two.seconds:.2f} times for the whole command, "
        f"{one['seconds'] / two['seconds']:.2f} for the table alone"
    )

    two, one = (
        trial.now.gridsolve(SOLVE.format(f"connect4 5x5 --workers {workers}")) for workers in (2, 1)
    )
    trial.say(f"connect4 5x5: a {two['result']}, {two['states']:,} states, {two}")
    trial.say(
        f"  {two.seconds / earlier.seconds:.2f} of the time of {trial.commit} for domineering 5x6"
    )
    trial.say(f"  the second core: {one.seconds / two.seconds:.2f} times")

    for size in ("6x5", "5x6") if trial.full else ():
        large = trial.now.gridsolve(SOLVE.format(f"connect4 {size} --memory 8GB --force"))
        trial.say(
            f"connect4 {size} within 8 GB: a {large['result']}, {large['states']:,} states, {large}"
        )
