"""How a position of a game written against `Rules` looks."""

from contextlib import suppress

import numpy as np

from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.states import to_ints
from gridsolve.core.size import Size, column_name, parse_square
from gridsolve.core.view import BLOCKED, FREE, BoardView, Planes, Scene
from gridsolve.errors import BadInput

_DRAWN = str.maketrans(".#", "·█")


class GeneralView(BoardView[Played]):
    def __init__(self, rules: GeneralRuleset) -> None:
        self._rules, self._checked = rules, rules.checked
        self._size = rules.size if rules.checked.overrides("cell_signs") else None

    def draw(self, position: Played) -> str:
        if self._size is None or self._checked.overrides("draw"):
            with self._checked.display:
                return str(self._rules.user.draw(position.state))
        rows, cols = self._size
        signs = self._signs(position.state, self._size).upper().translate(_DRAWN)
        lines = [
            f"{row + 1:>2}  " + " ".join(signs[row * cols :][:cols])
            for row in reversed(range(rows))
        ]
        return "\n".join([*lines, "    " + " ".join(map(column_name, range(cols)))])

    def scene(self, position: Played) -> Scene | None:
        if not (size := self._size):
            return None
        initials = {
            player[0]: index for index, player in reversed([*enumerate(self._rules.players)])
        } | {".": FREE}
        owners = [initials.get(sign, BLOCKED) for sign in self._signs(position.state, size)]
        # A state may forget who filled a cell, and which two lie under one piece. The moves still
        # say.
        links, state = [], position.origin
        for ply, name in enumerate(position.moves.split()):
            child = {str(its_name): child for its_name, child in self._checked.moves(state)}.get(
                name, state
            )
            player = self._checked.mover(state) if self._rules.players else ply % 2
            cells = self._changed(state, child, size)
            if len(cells) == 2 and all(owners[cell] == BLOCKED for cell in cells):
                owners[cells[0]] = owners[cells[1]] = player
                links.append((cells[0], cells[1], player))
            state = child
        moves = {
            name: self._taken(position, name, child, size)
            for name, child in self._rules.moves(position)
        }
        return Scene(size, "cells", tuple(owners), tuple(links), moves)

    def planes(self, position: Played) -> Planes:
        """Each player has a plane for their cells, and one for their turn. Other filled cells come
        last. A game with no cells has one plane of one row, with the bits of its state.
        """
        if not self._size:
            bits = [(position.state >> bit) & 1 for bit in range(self._checked.bits)]
            return np.array([[bits]], np.float32)
        signs = np.array([*self._signs(position.state, self._size)])
        mover, planes = self._rules.mover(position), []
        for index, player in enumerate(self._rules.players):
            planes += [signs == player[0], np.full(len(signs), index == mover)]
        initials = [player[0] for player in self._rules.players]
        planes.append(~np.isin(signs, [".", *initials]))
        return np.array(planes, np.float32).reshape(-1, *self._size)

    def mirror_id(self, position: Played) -> str | None:
        if not self._checked.overrides("canonical"):
            return None
        return f"{to_ints(self._checked.canonical_rows([position.state]))[0]:x}"

    def features(self, position: Played) -> dict[str, int]:
        return {"state": position.state} if self._checked.words == 1 else {}

    def _signs(self, state: int, size: Size) -> str:
        with self._checked.display:
            signs = "".join(self._rules.user.cell_signs(state))
        if len(signs) != size.cells:
            raise BadInput(
                f"In {self._rules.name}, `cell_signs` gave {len(signs)} signs for {size.cells} "
                "cells."
            )
        return signs

    def _changed(self, state: int, child: int, size: Size) -> tuple[int, ...]:
        pairs = zip(self._signs(state, size), self._signs(child, size), strict=True)
        return tuple(cell for cell, (before, after) in enumerate(pairs) if before != after)

    def _taken(self, position: Played, name: str, child: Played, size: Size) -> tuple[int, ...]:
        """Return the squares in a move's name, or else the cells that it changes."""
        with suppress(BadInput):
            return tuple(
                row * size.cols + col
                for row, col in (parse_square(end, size) for end in name.split("-"))
            )[:2]
        return self._changed(position.state, child.state, size)[:2]
