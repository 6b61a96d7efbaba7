"""Dobutsu shogi: Sente, then Gote, moves an animal one step or drops one that they have captured.

Taking the lion wins. So does bringing one's own lion to the far rank, unless it is taken at once.
A lion that can be taken must be.

A state shows the board as the player to move sees it, so that their pieces go upward:

    bits 0 to 47     four for each cell, row by row from their left: a kind, plus 8 if not theirs
    bits 48 to 59    two for each of their chicks, giraffes and elephants in hand, then the other's
    bit 60           the index of the player to move
    bit 61           set once a lion is taken
"""

import re
from collections import Counter
from collections.abc import Iterator

import gridsolve

ROWS, COLS, CELLS = 4, 3, 12
SQUARES = [f"{'abc'[col]}{row + 1}" for row in range(ROWS) for col in range(COLS)]
ALL_CELLS = (1 << CELLS) - 1
FAR_RANK = CELLS - COLS
"""The first cell of the far rank."""

CHICK, GIRAFFE, ELEPHANT, LION, HEN = range(1, 6)
KIND, OPPONENTS = 7, 8
LETTERS = ".cgelh"
DROPPED_KINDS = CHICK, GIRAFFE, ELEPHANT

OWN_HAND, OTHER_HAND, HAND = 48, 54, 63
TURN, TAKEN = 1 << 60, 1 << 61
LEFT_FILE = 0x00F00F00F00F

# A step is so many rows forward, and so many columns to the right.
STRAIGHT = [(1, 0), (0, -1), (0, 1), (-1, 0)]
DIAGONAL = [(1, -1), (1, 1), (-1, -1), (-1, 1)]
STEPS = [[], [(1, 0)], STRAIGHT, DIAGONAL, STRAIGHT + DIAGONAL, STRAIGHT + DIAGONAL[:2]]
"""Those of each kind."""

GAINS = [0, *(1 << (OTHER_HAND + 2 * place) for place in range(3)), TAKEN, 1 << OTHER_HAND]
"""What the capture of each kind adds to the next state. A hen goes into the hand as a chick."""


def _reach(kind: int, cell: int) -> int:
    row, col = divmod(cell, COLS)
    targets = ((row + forward, col + right) for forward, right in STEPS[kind])
    return sum(
        1 << (row * COLS + col) for row, col in targets if 0 <= row < ROWS and 0 <= col < COLS
    )


REACH = [[_reach(kind, cell) for cell in range(CELLS)] for kind in range(len(STEPS))]
"""For each kind and each cell, a mask of the cells that it can step to."""


class Dobutsu(gridsolve.Rules):
    title = "Dobutsu shogi"
    players = ("sente", "gote")
    diagram_pieces = {"l": "lion", "g": "giraffe", "e": "elephant", "c": "chick", "h": "hen"}  # noqa: RUF012
    states = 250_000_000

    def __init__(self, rows: int, cols: int) -> None:
        if (rows, cols) != (ROWS, COLS):
            raise ValueError("the board is 4x3")
        self.squares = [SQUARES, SQUARES[::-1]]
        """The name of each cell, for each player to move."""

    def roots(self) -> list[int]:
        return [self.from_diagram("ELG" + ".C." + ".c." + "gle", 0)]

    def to_move(self, state: int) -> int:
        return (state >> 60) & 1

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        if state & TAKEN:
            return
        own = filled = attacked = their_lion = 0
        for cell in range(CELLS):
            piece = _piece_at(state, cell)
            filled |= int(piece != 0) << cell
            if piece == LION + OPPONENTS:
                their_lion = 1 << cell
            elif 0 < piece < OPPONENTS:
                own |= 1 << cell
                attacked |= REACH[piece][cell]
        allowed, free = ALL_CELLS ^ own, ALL_CELLS ^ filled
        if attacked & their_lion:
            allowed, free = their_lion, 0
        elif their_lion < 1 << COLS:  # It has reached its far rank, and is safe.
            return

        turned, squares = _turned(state), self.squares[self.to_move(state)]
        for cell in _cells_in(own):
            kind = _piece_at(state, cell)
            lifted = turned - _in_next_state(kind + OPPONENTS, cell)
            for target in _cells_in(REACH[kind][cell] & allowed):
                captured = _piece_at(state, target) & KIND
                placed = HEN if kind == CHICK and target >= FAR_RANK else kind
                change = _in_next_state(placed + OPPONENTS - captured, target) + GAINS[captured]
                yield f"{squares[cell]}-{squares[target]}", lifted + change
        for kind in DROPPED_KINDS:
            if turned & (3 * GAINS[kind]):
                for target in _cells_in(free):
                    child = turned - GAINS[kind] + _in_next_state(kind + OPPONENTS, target)
                    yield f"{LETTERS[kind]}@{squares[target]}", child

    def actions(self) -> list[str]:
        steps = [
            f"{SQUARES[cell]}-{SQUARES[target]}"
            for cell in range(CELLS)
            for target in _cells_in(REACH[LION][cell])
        ]
        return steps + [f"{LETTERS[kind]}@{square}" for kind in DROPPED_KINDS for square in SQUARES]

    def final_words(self, state: int) -> str:
        loser, winner = self.players[self.to_move(state)], self.players[1 - self.to_move(state)]
        if state & TAKEN:
            return f"{winner.title()} has taken the lion."
        if any(_piece_at(state, cell) == LION + OPPONENTS for cell in range(COLS)):
            return f"{winner.title()}'s lion has reached the far row safely."
        return f"{loser.title()} has no move left."

    def canonical(self, state: int) -> int:
        """Return the lesser of two mirror images, with Sente to move in the mover's place.

        All the positions in which a lion is taken are one state.
        """
        if state & TAKEN:
            return TAKEN
        state &= TURN - 1
        differing = ((state >> 8) ^ state) & LEFT_FILE
        return min(state, state ^ differing ^ (differing << 8))

    def read_move(self, state: int, word: str) -> str:
        if step := re.fullmatch("[lgech]?([a-c][1-4])[-x]*([a-c][1-4])[+]?", word):
            name = "-".join(step.groups())
        elif drop := re.fullmatch("([cge])[@*]([a-c][1-4])", word):
            name = "@".join(drop.groups())
        else:
            raise ValueError("is not a move: write a step such as b2-b3, or a drop such as c@a2")
        moves = dict(self.moves(state))
        if name not in moves and any(child & TAKEN for child in moves.values()):
            raise ValueError("does not take the lion, which ends the game")
        return name

    def cell_signs(self, state: int) -> str:
        board = _as_sente_sees_it(state)
        pieces = [_piece_at(board, cell) for cell in range(CELLS)]
        return "".join(
            LETTERS[piece & KIND] if piece & OPPONENTS else LETTERS[piece].upper()
            for piece in pieces
        )

    def hand_signs(self, state: int) -> str:
        board = _as_sente_sees_it(state)
        sentes, gotes = (
            "".join(
                LETTERS[kind] * ((board >> (hand + 2 * (kind - 1))) & 3) for kind in DROPPED_KINDS
            )
            for hand in (OWN_HAND, OTHER_HAND)
        )
        return sentes.upper() + gotes

    def from_diagram(self, signs: str, mover: int) -> int:
        _check_pieces(signs, self.diagram_pieces)
        state = 0
        for cell, sign in enumerate(signs[:CELLS]):
            state |= (LETTERS.index(sign.lower()) + OPPONENTS * sign.islower()) << (4 * cell)
        for sign in signs[CELLS:]:
            hand = OTHER_HAND if sign.islower() else OWN_HAND
            state += 1 << (hand + 2 * (LETTERS.index(sign.lower()) - 1))
        state = _turned(state) if mover else state
        if any(_piece_at(state, cell) == LION for cell in range(FAR_RANK, CELLS)):
            name = self.players[mover].title()
            raise ValueError(f"{name}'s lion is on the far rank, so the game ended a move ago")
        return state


def _check_pieces(signs: str, names: dict[str, str]) -> None:
    """Refuse a diagram unless it has the eight pieces of the game."""
    board, hands = signs[:CELLS], signs[CELLS:].lower()
    if "l" in hands or "h" in hands:
        raise ValueError("a hand holds only chicks, giraffes and elephants")
    if board.count("L") != 1 or board.count("l") != 1:
        raise ValueError("each player needs one lion: L is Sente's, and l is Gote's")
    counts = Counter(signs.lower().replace("h", "c"))
    for letter in "cge":
        if counts[letter] != 2:
            raise ValueError(
                f"the game has two {names[letter]}s, and the diagram has {counts[letter]}. "
                f"Pieces in hand follow the board in brackets, as in [{letter.upper()}]"
            )


def _piece_at(state: int, cell: int) -> int:
    return (state >> (4 * cell)) & 15


def _in_next_state(piece: int, cell: int) -> int:
    """Return the bits of a piece on a cell, once the board is turned round."""
    return piece << (4 * (CELLS - 1 - cell))


def _turned(state: int) -> int:
    """Return the same position with the other player to move."""
    turned = ((state >> OWN_HAND) & HAND) << OTHER_HAND | ((state >> OTHER_HAND) & HAND) << OWN_HAND
    for cell in range(CELLS):
        piece = _piece_at(state, cell)
        turned |= _in_next_state(piece ^ OPPONENTS if piece else 0, cell)
    return turned | (TURN & ~state)


def _as_sente_sees_it(state: int) -> int:
    return _turned(state) if state & TURN else state


def _cells_in(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1
