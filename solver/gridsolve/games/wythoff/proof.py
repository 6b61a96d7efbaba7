"""The verdict of any two piles, by the golden ratio."""

from gridsolve.errors import BadInput
from gridsolve.games.wythoff import golden
from gridsolve.search.results import Proof, ProvedMove


def prove_wythoff(given: str | golden.Piles) -> Proof:
    piles = golden.parse_piles(given) if isinstance(given, str) else given
    if min(piles) < 0 or max(piles) >= 10**golden.MOST_DIGITS:
        raise BadInput(f"A pile is a number from 0 up, with at most {golden.MOST_DIGITS:,} digits.")
    moves = tuple(ProvedMove(f"{a},{b}", True) for a, b in golden.winning_moves(piles))
    return Proof(
        "wythoff",
        None,
        f"{piles[0]},{piles[1]}",
        None,
        bool(moves),
        None,
        0,
        moves[0].move if moves else None,
        None,
        moves,
        method="formula",
        words=f"The player to move {'wins' if moves else 'loses'}",
    )
