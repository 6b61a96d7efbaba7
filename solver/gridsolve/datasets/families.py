"""The families of long grids whose winners ship with gridsolve, each proved by one certificate."""

import functools
import json
from dataclasses import dataclass

from gridsolve.answers.outcomes import Outcome, outcome_of_verdict, sides_of
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import Options
from gridsolve.core.values import Verdict
from gridsolve.datasets.sources import shipped_catalog

FAMILIES = "families.json"


@dataclass(frozen=True)
class Family:
    """The grids with one side of a fixed length, and those of them that a certificate settles."""

    size: str
    """Such as `3xN`."""
    winner: str
    all_from: int
    """Every N from this one on is settled."""
    shorter: list[int]
    """The values of N below that which are settled too."""
    words: str
    """The same, as the checker says it."""

    def settles(self, size: str) -> bool:
        rows, cols = sides_of(size)
        length = {f"{rows}xN": cols, f"Nx{cols}": rows}.get(self.size)
        return length is not None and (length >= self.all_from or length in self.shorter)


@functools.cache
def shipped_families(game: str) -> tuple[Family, ...]:
    """Return the families of a game under its usual rules."""
    by_size = json.loads((shipped_catalog() / FAMILIES).read_bytes()).get(game, {})
    return tuple(Family(size, **fields) for size, fields in by_size.items())


def outcome_by_family(game: AnyGame) -> Outcome | None:
    """Return who wins a grid from its start, if a family settles that."""
    if game.id.file or game.id.options != Options():
        return None
    for family in shipped_families(game.id.name):
        if family.settles(game.id.size):
            verdict = Verdict(wins=family.winner == game.rules.players[0], winner=family.winner)
            return outcome_of_verdict(game, verdict, "cuts")
    return None
