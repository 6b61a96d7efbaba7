"""Proofs by a formula, which need no size and no search."""

from typing import Any

from gridsolve.core.ruleset import Ruleset
from gridsolve.core.size import Size
from gridsolve.games.registry import game_name
from gridsolve.search.results import Proof


def is_proved_by_piles(game: str) -> bool:
    return game_name(game) == "wythoff"


def rules_of_piles() -> Ruleset[Any]:
    """The rules that read any piles which the formula takes."""
    from gridsolve.games.wythoff.golden import MOST_DIGITS
    from gridsolve.games.wythoff.rules import WythoffRules

    return WythoffRules(Size(10**MOST_DIGITS, 10**MOST_DIGITS), grundy=False)


def prove_by_piles(piles: str | tuple[int, int]) -> Proof:
    from gridsolve.games.wythoff.proof import prove_wythoff

    return prove_wythoff(piles)
