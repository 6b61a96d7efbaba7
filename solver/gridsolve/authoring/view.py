"""How a position of a game written against `Rules` looks."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.states import to_ints
from gridsolve.core.arrays import Array
from gridsolve.core.notation import pair_directions
from gridsolve.core.ruleset import Trace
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
        signs = self._signs(position.state, self._size).translate(_DRAWN)
        if not self._rules.piece_letters:
            signs = signs.upper()
        lines = [
            f"{row + 1:>2}  " + " ".join(signs[row * cols :][:cols])
            for row in reversed(range(rows))
        ]
        lines.append("    " + " ".join(map(column_name, range(cols))))
        if held := self._held(position.state):
            lines.append(f"    [{held}] in hand")
        return "\n".join(lines)

    def scene(self, position: Played) -> Scene | None:
        if not (size := self._size):
            return None
        trace = self._rules.retrace(position)
        if self._rules.piece_letters:
            scene = self._scene_of_pieces(position, size)
        else:
            scene = self._scene_of_stones(trace, size)
        if trace.moves:
            last = self._taken(trace.positions[-2], trace.moves[-1], position, size)
            scene = replace(scene, last=last)
        if not scene.moves:
            scene = replace(scene, deciding=self._final_cells(position.state, size))
        return scene

    def diagram_signs(self, position: Played) -> dict[str, int]:
        if not (self._size and self._rules.drawings):
            return {}
        if letters := self._rules.piece_letters:
            return {".": FREE} | dict.fromkeys(letters.upper(), 0) | dict.fromkeys(letters, 1)
        owners = {".": FREE} | self._players_by_initial() | {"#": BLOCKED}
        taken = self._rules.user.diagram_signs
        return {sign.upper(): owner for sign, owner in owners.items() if sign in taken}

    def _scene_of_stones(self, trace: Trace[Played], size: Size) -> Scene:
        """Describe a board of stones or dominoes. Nameless players count from the first move."""
        position = trace.positions[-1]
        by_sign = self._players_by_initial() | {".": FREE}
        owners = [by_sign.get(sign, BLOCKED) for sign in self._signs(position.state, size)]
        # A state may forget who filled a cell, and which two lie under one piece. The moves still
        # say.
        links = []
        for ply, (before, after) in enumerate(itertools.pairwise(trace.positions)):
            cells = self._changed(before.state, after.state, size)
            is_domino = len(cells) == len(self._taken(before, trace.moves[ply], after, size)) == 2
            if is_domino and all(owners[cell] == BLOCKED for cell in cells):
                player = self._rules.mover(before) if self._rules.players else ply % 2
                owners[cells[0]] = owners[cells[1]] = player
                links.append((cells[0], cells[1], player))
        moves = self._places_of_moves(position, size)
        are_steps = _are_steps(moves, owners, size)
        return Scene(size, "cells", tuple(owners), tuple(links), moves, are_steps)

    def _players_by_initial(self) -> dict[str, int]:
        initials = [player[0] for player in self._rules.players]
        return {initial: initials.index(initial) for initial in initials}

    def _final_cells(self, state: int, size: Size) -> tuple[int, ...]:
        with self._checked.display:
            cells = self._rules.user.final_cells(state)
            rule = f"A cell is an int from 0 to {size.cells - 1}."
            return tuple(self._checked.integers(cells, "final_cells", 0, size.cells - 1, rule))

    def _scene_of_pieces(self, position: Played, size: Size) -> Scene:
        signs, held = self._signs(position.state, size), self._held(position.state)
        dropped = {
            name: Counter(held) - Counter(self._held(child.state))
            for name, child in self._rules.moves(position)
        }
        return Scene(
            size,
            "cells",
            owners=tuple(int(sign.islower()) if sign.isalpha() else FREE for sign in signs),
            links=(),
            moves=self._places_of_moves(position, size),
            moves_pieces=True,
            letters=tuple(sign.upper() if sign.isalpha() else "" for sign in signs),
            hands=("".join(filter(str.isupper, held)), "".join(filter(str.islower, held)).upper()),
            drops={name: min(pieces).upper() for name, pieces in dropped.items() if pieces},
        )

    def _places_of_moves(self, position: Played, size: Size) -> dict[str, tuple[int, ...]]:
        moves = self._rules.moves(position)
        return {name: self._taken(position, name, child, size) for name, child in moves}

    def planes(self, position: Played) -> Planes:
        """Each player has a plane for their cells, and one for their turn. Other filled cells come
        last. A game with no cells has one plane of one row, with the bits of its state.
        """
        if not self._size:
            bits = [(position.state >> bit) & 1 for bit in range(self._checked.bits)]
            return np.array([[bits]], np.float32)
        signs = np.array([*self._signs(position.state, self._size)])
        mover, planes = self._rules.mover(position), []
        if self._rules.piece_letters:
            return self._planes_of_pieces(signs, self._held(position.state), mover)
        for index, player in enumerate(self._rules.players):
            planes += [signs == player[0], np.full(len(signs), index == mover)]
        initials = [player[0] for player in self._rules.players]
        planes.append(~np.isin(signs, [".", *initials]))
        return np.array(planes, np.float32).reshape(-1, *self._size)

    def _planes_of_pieces(self, signs: Array, held: str, mover: int) -> Planes:
        """Each player has a plane for each kind, one for each kind in hand, and one for their turn.

        A plane for the hand has as many ones as the player holds such pieces.
        """
        assert self._size
        letters, planes = self._rules.piece_letters, []
        for player, own_letters in enumerate([letters.upper(), letters]):
            planes += [signs == letter for letter in own_letters]
            planes += [np.arange(len(signs)) < held.count(letter) for letter in own_letters]
            planes.append(np.full(len(signs), player == mover))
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

    def _held(self, state: int) -> str:
        if not self._rules.piece_letters:
            return ""
        with self._checked.display:
            return "".join(self._rules.user.hand_signs(state))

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


def _are_steps(moves: Mapping[str, tuple[int, ...]], owners: Sequence[int], size: Size) -> bool:
    """Say whether some moves are not dominoes, which have no direction and lie on free cells."""
    pairs = [(min(places), max(places)) for places in moves.values() if len(places) == 2]
    if any(owners[cell] != FREE for pair in pairs for cell in pair):
        return True
    return len(set(pairs)) < len(pairs) or not set(pairs) <= pair_directions(size).keys()
