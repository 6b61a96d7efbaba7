"""Proofs by a formula, which need no size and no search."""

from gridsolve.games.registry import game_name
from gridsolve.search.results import Proof


def is_proved_by_piles(game: str) -> bool:
    return game_name(game) == "wythoff"


def prove_by_piles(piles: str | tuple[int, int]) -> Proof:
    from gridsolve.games.wythoff.proof import prove_wythoff

    return prove_wythoff(piles)
