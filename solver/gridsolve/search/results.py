"""What `prove` answers. Nothing here loads Numba."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProvedMove:
    move: str
    wins: bool
    """For the player who makes it."""
    margin: int | None = None


@dataclass(frozen=True)
class Proof:
    """`wins` is for the player to move, and `margin` is Flats minus Steeps."""

    game: str
    size: str | None
    position: str
    to_move: str | None
    wins: bool
    winner: str | None
    nodes: int
    """Expanded by this call. Subproblems that were already kept cost none."""
    move: str | None
    """A winning move, if there is one."""
    margin: int | None = None
    moves: tuple[ProvedMove, ...] | None = None
    """Every move, if asked for. For Wythoff's Nim, every winning one."""
