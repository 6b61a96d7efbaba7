"""Ways into the checker, for its tests."""

import ctypes
import struct
import subprocess
import sys
from pathlib import Path

from gridsolve.games.flats.checker.boards import Board
from gridsolve.games.flats.checker.reading import PLAYERS, Part
from gridsolve.games.flats.checker.walking import Walk
from tests.conftest import ROOT

SCRIPT = ROOT / "scripts" / "check_certificate.py"
POSITION_BYTES = 64


def run_checker(*arguments, **options):
    """Run the script with no packages at all."""
    command = [sys.executable, "-I", "-S", SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def board_of(slow, node, holes=0):
    rows, cols = slow.size
    masks = {"F": node.flats, "S": node.steeps, "#": holes}
    signs = [
        next((sign for sign, mask in masks.items() if mask >> dot & 1), ".")
        for dot in range(rows * cols)
    ]
    diagram = "/".join("".join(signs[row * cols :][:cols]) for row in reversed(range(rows)))
    board = Board(slow.articulated, rows, cols)
    board.follow(f"{diagram} {PLAYERS[node.mover]}")
    board.compensation = node.compensation
    return board


def true_points(slow, node, hero):
    """What a player gets with best play, by the slow solver."""
    steeps = sum(side for _, side in slow.segments)
    if slow.articulated:
        all_points, par = 2 * len(slow.segments), len(slow.segments)
    else:
        all_points, par = len(slow.segments), steeps
    flats_points = par + slow.value(node)
    return all_points - flats_points if hero else flats_points


def mover_and_banked(position):
    return struct.unpack("ii", position[-8:])


def positions_in(data):
    return [bytes(data[at : at + POSITION_BYTES]) for at in range(0, len(data), POSITION_BYTES)]


class Probe(Walk):
    """A walk whose functions can be called singly. A position is the bytes of walk.c's struct."""

    def __init__(self, board, hero, goal=0, region_size=0):
        part = Part(hero, goal, None, region_size)
        super().__init__(board, part, 1, 0, Path(__file__).with_name("probes.c"))
        self._buffer = ctypes.create_string_buffer(256 * POSITION_BYTES)
        self.call("start_of", self._buffer)
        self.start = self._buffer[:POSITION_BYTES]

    def call(self, name, *arguments):
        return getattr(self.library, name)(ctypes.c_void_p(self.handle), *arguments)

    def ask(self, name, position, *arguments):
        aligned = ctypes.create_string_buffer(position, 2 * POSITION_BYTES)
        return self.call(name, aligned, *arguments)

    def turns(self, position):
        count = self.ask("turns_of", position, self._buffer)
        return positions_in(self._buffer[: count * POSITION_BYTES])

    def take_debts(self):
        """Return all the debts, and forget them."""
        debts = [debt for layer in self.layers_as_bytes() for debt in positions_in(bytes(layer))]
        while self.next_layer():
            pass
        return debts
