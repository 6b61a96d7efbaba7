"""The variants of Flats and Steeps. Each is data: who may draw what.

A flat is a horizontal segment between neighbouring dots, a steep is a vertical one, and a slope is
a diagonal one. Each player is named after what they may draw anywhere.
"""

import functools
from dataclasses import dataclass, replace
from typing import Any

from gridsolve.core.notation import Direction

FLATS, STEEPS, SLOPES = range(3)

COMPENSATION_IN_WORDS = (
    "Once a game, Steeps may draw a flat that is attached to nothing: the "
    "compensation for moving second."
)

_FLAT = frozenset({Direction.FLAT})
_STEEP = frozenset({Direction.STEEP})
_SLOPE = frozenset({Direction.RISING, Direction.FALLING})


@dataclass(frozen=True, eq=False)
class Variant:
    name: str
    title: str
    own: tuple[frozenset[Direction], ...]
    """For each player in turn, what they may draw anywhere."""
    attached: frozenset[Direction] = frozenset()
    """What any player may also draw if it touches a dot of their own."""
    compensation: bool = False
    """Whether Steeps may once draw a flat that is attached to nothing."""

    def __post_init__(self) -> None:
        if len(self.own) not in (2, 3):
            raise ValueError("A variant has two or three players.")
        if self.compensation and Direction.FLAT not in self.attached:
            raise ValueError("The compensation needs flats that can be attached.")

    def __reduce__(self) -> tuple[Any, ...]:
        """A variant is compared by identity, so a worker takes its own of the same name."""
        return variant_named, (self.name, self.compensation)

    @functools.cached_property
    def players(self) -> tuple[str, ...]:
        return ("flats", "steeps", "slopes")[: len(self.own)]

    @property
    def is_articulated(self) -> bool:
        """Whether it is Articulated, with or without the compensation."""
        return self.name == "articulated"

    @functools.cached_property
    def has_slopes(self) -> bool:
        return bool(_SLOPE & self.attached.union(*self.own))


STRAIGHT = Variant("straight", "Straight Flats and Steeps", own=(_FLAT, _STEEP))
ARTICULATED = Variant(
    "articulated",
    "Articulated Flats and Steeps",
    own=(_FLAT, _STEEP),
    attached=_FLAT | _STEEP,
    compensation=True,
)
_DIAGONAL = Variant(
    "diagonal",
    "Diagonal Flats and Steeps",
    own=(_FLAT, _STEEP),
    attached=_FLAT | _STEEP | _SLOPE,
    compensation=True,
)
_WITH_SLOPES = Variant("slopes", "Flats, Steeps and Slopes", own=(_FLAT, _STEEP, _SLOPE))
_ARTICULATED_WITH_SLOPES = Variant(
    "articulated-slopes",
    "Articulated Flats, Steeps and Slopes",
    own=(_FLAT, _STEEP, _SLOPE),
    attached=_FLAT | _STEEP | _SLOPE,
)

VARIANTS = {
    variant.name: variant
    for variant in (STRAIGHT, ARTICULATED, _DIAGONAL, _WITH_SLOPES, _ARTICULATED_WITH_SLOPES)
}


_WITHOUT_COMPENSATION = {
    name: replace(variant, compensation=False) if variant.compensation else variant
    for name, variant in VARIANTS.items()
}


def variant_named(name: str, allows_compensation: bool = True) -> Variant:
    return VARIANTS[name] if allows_compensation else _WITHOUT_COMPENSATION[name]
