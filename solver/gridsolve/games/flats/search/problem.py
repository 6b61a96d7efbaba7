"""Puts together what the search needs for one game on one grid."""

from pathlib import Path
from types import ModuleType

from gridsolve.games.flats.search import articulated, straight
from gridsolve.games.flats.search.claims import Claims
from gridsolve.games.flats.search.geometry import geometry_reader, mask_words, setup_for
from gridsolve.search.network import Weights, load_weights
from gridsolve.search.null_window import Problem
from gridsolve.search.pruning import Pruning
from gridsolve.search.state import SearchRules


def variant_of(is_articulated: bool) -> ModuleType:
    return articulated if is_articulated else straight


def weights_file(is_articulated: bool) -> Path:
    return Path(__file__).with_name("articulated.npz" if is_articulated else "straight.npz")


def problem_for(
    claims: Claims, pruning: Pruning, weights: Weights | None, region: int | None
) -> Problem:
    variant, words, dots = variant_of(claims.articulated), mask_words(claims), claims.size.cells
    rules = SearchRules(
        geometry_reader(words), *(getattr(variant, name) for name in SearchRules._fields[1:])
    )
    # Every claim takes a dot, and a wait may come between any two. A move is a segment, a dot or a switch.
    most_plies, most_moves = 2 * dots + 2, 3 * dots + 1
    weights = load_weights(weights_file(claims.articulated)) if weights is None else weights
    setup = setup_for(claims, pruning, region or variant.region_for(claims.dots.bit_count()))
    return Problem(rules, setup, words, weights, most_plies, most_moves)
