"""Wythoff's theorem, in exact integers.

A position is safe if the player to move loses. The safe pairs are (⌊kφ⌋, ⌊kφ²⌋) for k = 0, 1, 2 and
so on, where φ is the golden ratio. The theorem checks tables, and never fills them.
"""

import re
from math import isqrt

from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput

Piles = tuple[int, int]

MOST_DIGITS = 4000
GOLDEN_RATIO = (1 + 5**0.5) / 2
"""This is only shown beside the pairs. Nothing is computed with it."""


def safe_pair(k: int) -> Piles:
    """Return the safe pair whose piles differ by k. The upper is the lower + k, as φ² = φ + 1."""
    lower = (k + isqrt(5 * k * k)) // 2
    return lower, lower + k


def partner(pile: int) -> int:
    """Return the other number of the one safe pair that holds this pile."""
    over_phi = (isqrt(5 * pile * pile) - pile) // 2
    # If the pile is the lower of its pair, that is pair ⌊pile / φ⌋ + 1. If it is the upper, its
    # partner is ⌊pile / φ⌋.
    lower, upper = safe_pair(over_phi + 1)
    if lower == pile:
        return upper
    return over_phi


def winning_moves(piles: Piles) -> list[Piles]:
    """Return the safe positions that one move can leave, in order. A safe position has none."""
    a, b = piles
    # A move keeps one of the piles or keeps their difference, and each has one safe pair.
    taken = min(piles) - safe_pair(abs(a - b))[0]
    candidates = {(a, partner(a)), (partner(b), b), (a - taken, b - taken)}
    return sorted((x, y) for x, y in candidates if x <= a and y <= b and (x, y) != piles)


def parse_piles(text: str) -> Piles:
    """Read `3,5`, `3 5` or `(3, 5)`."""
    match = re.fullmatch(r"([0-9]+)(?:\s*[,;]\s*|\s+)([0-9]+)", plain(text).strip("()[] \t"))
    if not match:
        raise BadInput(f"{quoted(text)} is not a position. Give the two piles, such as 3,5.")
    if max(map(len, match.groups())) > MOST_DIGITS:
        raise BadInput(f"A pile may have at most {MOST_DIGITS:,} digits.")
    return int(match[1]), int(match[2])
