"""Wythoff's theorem in exact integers: the safe pairs are (⌊kφ⌋, ⌊kφ²⌋). It checks tables and never fills them."""

import re
from math import isqrt

from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput

Piles = tuple[int, int]

MOST_DIGITS = 4000
GOLDEN_RATIO = (1 + 5**0.5) / 2
"""For showing beside the pairs. Nothing is computed with it."""


def safe_pair(k: int) -> Piles:
    lower = (k + isqrt(5 * k * k)) // 2
    return lower, lower + k


def partner(pile: int) -> int:
    """Each number is in exactly one safe pair. This is the other number there."""
    over_phi = (isqrt(5 * pile * pile) - pile) // 2
    if (pair := safe_pair(over_phi + 1))[0] == pile:
        return pair[1]
    return over_phi


def winning_moves(piles: Piles) -> list[Piles]:
    """The safe positions that one move can leave, in order. There are none from a safe position."""
    a, b = piles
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
