"""Every move's margin with an empty data directory, and a table to a depth on one worker and on
two.
"""

import json
import statistics
import sys
import time
from random import Random

from benchmarks.harness import Trial

# Each grid with the first move that is timed, the random games, and the last move that is timed.
CASES = [
    ("articulated 6x6", 0, 10, 99),
    ("straight 7x7", 0, 10, 99),
    ("articulated 7x7", 8, 5, 12),
    ("straight 8x8", 8, 5, 12),
]
DEPTH_TABLE = "solve articulated 6x6 --depth 2 --no-export --json"


def time_queries(
    game: str, size: str, first: int, games: int, last: int
) -> list[tuple[int, float]]:
    """Runs in the tree under test. No position gains from the search of another."""
    import gridsolve
    from gridsolve.games.registry import open_game

    rules, random, timings = open_game(game, size).rules, Random(0), []
    plays = [[*map(rules.format, rules.playout(random))] for _ in range(games)]
    gridsolve.query(game, size, plays[0][-2])
    for play in plays:
        for moves, position in [*enumerate(play)][first : last + 1]:
            started = time.perf_counter()
            answer = gridsolve.query(game, size, position, seconds=60)
            timings.append((moves, time.perf_counter() - started))
            assert all(move.margin is not None for move in answer.moves)
    return timings


def run(trial: Trial) -> None:
    for grid, first, games, last in CASES:
        arguments = [*grid.split(), first, games * (5 if trial.full else 1), last]
        timings = json.loads(trial.now.python("-m", __name__, json.dumps(arguments)).output)
        seconds, (slowest_move, worst) = (
            [one for _, one in timings],
            max(timings, key=lambda timing: timing[1]),
        )
        trial.say(
            f"{grid}, {len(timings)} positions from move {first}: "
            f"median {statistics.median(seconds):.3f} s, "
            f"worst {worst:.2f} s, after {slowest_move} moves"
        )
    trial.now.gridsolve("solve articulated 4x4 --depth 1 --no-export")
    for runtime in ("--no-ray", "--ray"):
        one, two = (
            trial.now.gridsolve(f"{DEPTH_TABLE} {runtime} --workers {workers}")
            for workers in (1, 2)
        )
        assert one["digest"] == two["digest"]
        trial.say(
            f"{DEPTH_TABLE} {runtime}: two workers are {one.seconds / two.seconds:.2f} times as "
            "fast as one"
        )
        trial.say(f"  one {one}; two {two}")


if __name__ == "__main__":
    print(json.dumps(time_queries(*json.loads(sys.argv[1]))))
