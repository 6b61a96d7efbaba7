"""Random games on a Python board, in moves a second."""

import random
import sys
import time

from benchmarks.harness import Trial

GRIDS = ["articulated 8x8", "connect4 6x7", "domineering 8x8"]
_SECONDS = 2


def run(trial: Trial) -> None:
    for grid in GRIDS:
        rate = float(trial.now.python("-m", __name__, *grid.split()).output)
        trial.say(f"{grid}: {rate:,.0f} moves a second")


def moves_a_second(game: str, size: str) -> float:
    import gridsolve

    start, chance, moves = gridsolve.board(game, size), random.Random(0), 0
    began = time.perf_counter()
    while time.perf_counter() < began + _SECONDS:
        board = start
        while not board.is_over:
            board = board.play(chance.choice(board.legal_moves))
            moves += 1
    return moves / (time.perf_counter() - began)


if __name__ == "__main__":
    print(moves_a_second(*sys.argv[1:]))
