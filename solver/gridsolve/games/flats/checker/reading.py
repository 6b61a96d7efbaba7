"""Reads the text of a certificate of format 2. Nothing here says whether it is true."""

import base64
import hashlib
import lzma
import re
from typing import NamedTuple

from .errors import Refused

FORMAT = "gridsolve certificate 2"
PLAYERS = ("flats", "steeps")
MOST_STEPS = 2_000_000_000
_MOST_PARTS = 1000
_MOST_XZ_BYTES = 1 << 28

_NUMBER = "[0-9]{1,10}"
_SIDE = "[1-9][0-9]{0,17}"
_GAME = f"game (straight|articulated) ({_SIDE})x({_SIDE})"
_PART = (
    f"part (?P<hero>flats|steeps) gets (?P<goal>{_NUMBER})"
    f"(?: in (?P<role>opening|end|inner) piece (?P<length>{_NUMBER}))?"
    f", regions (?P<region_size>{_NUMBER}), steps (?P<steps>{_NUMBER})"
)
_BASE_64 = "[A-Za-z0-9+/=]+"


class Piece(NamedTuple):
    """A stretch of a long grid. cuts.py says what the roles are."""

    role: str
    length: int


class Part(NamedTuple):
    """That a player, the hero, is sure of `goal` points. The moves are the proof of it."""

    hero: int
    goal: int
    piece: Piece | None
    """Where that is. Without a piece, it is in the certificate's position."""
    region_size: int
    moves: bytes = b""


class Certificate(NamedTuple):
    claim: str
    """What it says that it proves, in words."""
    game: str
    rows: int
    cols: int
    position: str | None
    """It is None if the parts are the pieces of a cut."""
    parts: list[Part]


def lines_of(text: str) -> list[str]:
    """Return the lines of a certificate. Space around them does not matter, nor their line ends."""
    return [line.strip() for line in text.strip().splitlines()]


def digest_of(lines: list[str]) -> str:
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()


def read(lines: list[str]) -> Certificate:
    """Return what the lines hold, or raise Refused with the number of the line that is wrong."""
    reader = _Reader(lines)
    reader.take(FORMAT, f"`{FORMAT}`")
    claim = reader.take("claim (.+)", "the claim")[1]
    game, rows, cols = reader.take(_GAME, "the game").groups()
    place = reader.take("(cuts)|position(.*)", "the position, or `cuts`")
    position = None if place[1] else " ".join(place[2].split())
    parts: list[Part] = []
    while reader.has_next("part .*") and len(parts) < _MOST_PARTS:
        parts.append(_read_part(reader, MOST_STEPS - sum(len(part.moves) for part in parts)))

    # This catches accidents. A false proof with a correct digest is still refused.
    digest = reader.take("end ([0-9a-f]{64})", f"the end, or one of up to {_MOST_PARTS} parts")[1]
    if reader.number < len(lines) or digest != digest_of(lines[:-1]):
        raise reader.refusal(
            "the file was altered: its digest is wrong, or it goes on past its end"
        )
    return Certificate(claim, game, int(rows), int(cols), position, parts)


def _read_part(reader: "_Reader", most_steps: int) -> Part:
    head = reader.take(_PART, "a part, with its points, its regions and its steps")
    encoded = []
    while reader.has_next(_BASE_64):
        encoded.append(reader.take(_BASE_64, "moves")[0])

    steps = int(head["steps"])
    if steps > most_steps:
        raise reader.refusal(f"a certificate may have at most {MOST_STEPS:,} steps")
    try:
        packed = base64.b64decode("".join(encoded), validate=True)
        moves = lzma.LZMADecompressor(memlimit=_MOST_XZ_BYTES).decompress(packed, steps + 1)
    except (ValueError, lzma.LZMAError):
        raise reader.refusal("the moves of a part are damaged") from None
    if len(moves) != steps:
        raise reader.refusal(f"a part does not have the {steps:,} steps that it names")

    piece = Piece(head["role"], int(head["length"])) if head["role"] else None
    hero = PLAYERS.index(head["hero"])
    return Part(hero, int(head["goal"]), piece, int(head["region_size"]), moves)


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self.number = 0
        """That of the line that was taken last, counted from 1."""

    def has_next(self, pattern: str) -> bool:
        is_left = self.number < len(self._lines)
        return is_left and re.fullmatch(pattern, self._lines[self.number]) is not None

    def take(self, pattern: str, expected: str) -> re.Match[str]:
        """Match the next line against a pattern. If that fails, raise Refused with `expected`."""
        self.number += 1
        if self.number > len(self._lines):
            raise self.refusal("the file is cut short")
        match = re.fullmatch(pattern, self._lines[self.number - 1])
        if match is None:
            raise self.refusal(f"expected {expected}")
        return match

    def refusal(self, reason: str) -> Refused:
        return Refused(f"line {self.number}: {reason}")
