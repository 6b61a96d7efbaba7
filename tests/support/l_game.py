"""Edward de Bono's L game, on 4x4 cells.

A player moves their L to a new place, and may then move one of two neutral stones. Whoever cannot
move their L loses. A state has a mask of 16 bits for the mover's L, the other L and the stones.
"""

import itertools

import gridsolve

CELLS = list(itertools.product(range(4), repeat=2))


def image(cell, symmetry):
    row, col = cell[::-1] if symmetry & 4 else cell
    return 3 - row if symmetry & 1 else row, 3 - col if symmetry & 2 else col


def mask(cells):
    return sum(1 << (4 * row + col) for row, col in cells)


PLACES = sorted(
    {
        mask(
            image((row + down, col + right), symmetry)
            for down, right in ((0, 0), (1, 0), (2, 0), (2, 1))
        )
        for row in range(2)
        for col in range(3)
        for symmetry in range(8)
    }
)
IMAGES = [[mask([image(cell, symmetry)]) for cell in CELLS] for symmetry in range(8)]


class LGame(gridsolve.Rules):
    def __init__(self, side):
        if side != 4:
            raise ValueError("the board has a side of 4")

    def roots(self):
        own, other = [(0, 1), (0, 2), (1, 2), (2, 2)], [(1, 1), (2, 1), (3, 1), (3, 2)]
        return [mask(own) | mask(other) << 16 | mask([(0, 0), (3, 3)]) << 32]

    def moves(self, state):
        own, other, stones = state & 0xFFFF, (state >> 16) & 0xFFFF, state >> 32
        for place in PLACES:
            if place != own and not place & (other | stones):
                yield f"l{place}", other | place << 16 | stones << 32
                for stone in (stones & -stones, stones & (stones - 1)):
                    for cell in range(16):
                        if not (place | other | stones) >> cell & 1:
                            moved = stones ^ stone | 1 << cell
                            yield f"l{place}s{moved}", other | place << 16 | moved << 32

    def canonical(self, state):
        least = state
        for cells in IMAGES:
            turned = 0
            for cell in range(16):
                turned |= ((state >> cell) & 0x100010001) * cells[cell]
            least = min(least, turned)
        return least

    def parse(self, text):
        return int(text)

    def format(self, state):
        return str(state)
