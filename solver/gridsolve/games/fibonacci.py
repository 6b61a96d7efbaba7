"""Fibonacci Nim: take at least one stone and at most twice the last take.

Taking the last stone wins.

A state is the pile << 16 | the most that may be taken, which is never above the pile.
"""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import gridsolve

PILE_SHIFT, LIMIT = 16, 0xFFFF


class FibonacciNim(gridsolve.Rules):
    title = "Fibonacci Nim"
    depths_per_shard = 256

    def __init__(self, pile: int) -> None:
        if not 1 <= pile <= 5000:
            raise ValueError("the pile must be from 1 to 5,000")
        self.pile = pile
        self.states = (pile + 1) * (pile + 2) // 2

    def roots(self) -> NDArray[np.int64]:
        """The start, where all but one may be taken, and then every pair of pile and limit."""
        start = (self.pile << PILE_SHIFT) | (self.pile - 1)
        return np.concatenate(
            [
                [start],
                *((pile << PILE_SHIFT) + np.arange(pile + 1) for pile in range(self.pile + 1)),
            ]
        )

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        for taken in range(1, (state & LIMIT) + 1):
            left = (state >> PILE_SHIFT) - taken
            yield str(taken), (left << PILE_SHIFT) | min(2 * taken, left)

    def actions(self) -> list[str]:
        return [str(taken) for taken in range(1, self.pile + 1)]

    def depth(self, state: int) -> int:
        return self.pile - (state >> PILE_SHIFT)

    def final_words(self, state: int) -> str:
        return "No stone may be taken." if state >> PILE_SHIFT else "The last stone is taken."

    def parse(self, text: str) -> int:
        match = re.fullmatch(r"([0-9]{1,18})(?:\s*[,;]\s*|\s+)([0-9]{1,18})", text.strip("() "))
        if not match:
            raise ValueError("give the pile and the most that may be taken, such as 10,4")
        pile, limit = map(int, match.groups())
        if pile > self.pile:
            raise ValueError(f"the piles of this table go up to {self.pile}")
        return (pile << PILE_SHIFT) | min(limit, pile)

    def format(self, state: int) -> str:
        return f"{state >> PILE_SHIFT},{state & LIMIT}"

    def draw(self, state: int) -> str:
        return f"A pile of {state >> PILE_SHIFT}, of which up to {state & LIMIT} may be taken."

    def depths(self, states: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.pile - (states >> PILE_SHIFT)
