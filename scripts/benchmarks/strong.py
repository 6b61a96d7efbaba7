"""`strong` on 8x8, half of the games from each side, against a player that takes free dots near the
centre.

python -m benchmarks.strong GAME SIZE GAMES SECONDS
"""

import json
import math
import random
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from benchmarks.harness import Trial

if TYPE_CHECKING:
    from gridsolve.core.view import Scene


def central_move(scene: "Scene", generator: random.Random) -> str:
    """The most free dots, then the nearest to the centre, then any."""
    rows, cols = scene.size

    def cost(move: str) -> tuple[int, float, float]:
        free = [divmod(dot, cols) for dot in scene.moves[move] if scene.owners[dot] < 0]
        distance = sum(math.dist(dot, ((rows - 1) / 2, (cols - 1) / 2)) for dot in free)
        return -len(free), round(distance, 6), generator.random()

    return min(scene.moves, key=cost)


def series(game: str, size: str, games: int, seconds: float) -> Counter[str]:
    from gridsolve.answers.answerer import Budget
    from gridsolve.answers.sources import answerer_for
    from gridsolve.core.ids import Target
    from gridsolve.storage.place import Place

    answerer = answerer_for(Place.of(), Target(game, size), memory="128MB")
    rules, opponent = answerer.game.rules, answerer.game.opponent()
    generator, counts = random.Random(0), Counter[str]()

    def ask(positions: Sequence[Any], seconds: float) -> list[Any]:
        return answerer.known(positions, Budget(seconds, search=seconds > 0))

    for number in range(games):
        side, position = number % len(rules.players), rules.parse("")
        while moves := dict(rules.moves(position)):
            if rules.mover(position) == side:
                move, exact = opponent.choose(position, ask, seconds)
                counts["exact moves" if exact else "estimated moves"] += 1
            else:
                scene = answerer.game.view.scene(position)
                assert scene
                move = central_move(scene, generator)
            position = moves[move]
        counts[f"won as {rules.players[side]}"] += (rules.mover(position) - 1) % len(
            rules.players
        ) == side
    return counts


def run(trial: Trial) -> None:
    seconds = 0.5 if trial.full else 0.1
    for game in ("articulated", "straight")[: 1 + trial.full]:
        counts = json.loads(
            trial.now.python("-m", __name__, game, "8x8", "100", str(seconds)).output
        )
        trial.say(f"{game} 8x8, 100 games at {seconds} s a move: {counts}")


if __name__ == "__main__":
    print(
        json.dumps(
            series(sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])), sort_keys=True
        )
    )
