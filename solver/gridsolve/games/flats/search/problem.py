"""Joins the rules, geometry and network of one game on one grid into a problem to search."""

from pathlib import Path
from types import ModuleType

from gridsolve.games.flats.search import articulated, straight
from gridsolve.games.flats.search.geometry import geometry_reader, mask_words, setup_for
from gridsolve.games.flats.search.ownership import OwnershipRules
from gridsolve.search.null_window import Problem
from gridsolve.search.pots.hooks import hooks_for
from gridsolve.search.pots.network import Weights, copy_of, load_weights
from gridsolve.search.pots.pruning import Pruning
from gridsolve.search.pots.refitting import Refitter
from gridsolve.search.pots.state import PotRules


def variant_of(is_articulated: bool) -> ModuleType:
    """Return the module that has the compiled rules of the game."""
    return articulated if is_articulated else straight


def weights_file(is_articulated: bool) -> Path:
    return Path(__file__).with_name("articulated.npz" if is_articulated else "straight.npz")


def pot_rules_for(ownership: OwnershipRules) -> PotRules:
    variant = variant_of(ownership.articulated)
    words = mask_words(ownership)
    return PotRules(
        mask_words=words,
        geometry_of=geometry_reader(words),
        pot=variant.pot,
        moves=variant.moves,
        play=variant.play,
        representative=variant.representative,
        sure_share=variant.sure_share,
        split_off=variant.split_off,
        shifted=variant.shifted,
        patterns=variant.patterns,
    )


def problem_for(
    ownership: OwnershipRules, pruning: Pruning, weights: Weights | None, region: int | None
) -> Problem:
    """Return the problem. Without `weights` or a size of `region`, it has the usual ones.

    The usual weights are refitted during a long search. Any that are given stay as they are.
    """
    region = region or variant_of(ownership.articulated).region_for(ownership.dots.bit_count())
    dots = ownership.size.cells
    most_plies = 2 * dots + 2  # Every move takes a dot, and a wait may come between any two.
    most_moves = 3 * dots + 1  # A move is a segment, a dot or a switch.
    rules = pot_rules_for(ownership)
    hooks = hooks_for(rules)
    geometry = setup_for(ownership, pruning, region)
    study = None
    if weights is None:
        weights = copy_of(load_weights(weights_file(ownership.articulated)))
        study = Refitter(rules, geometry, weights).study
    return Problem(
        hooks._replace(bytes_per_node=variant_of(ownership.articulated).TABLE_BYTES_PER_NODE),
        setup=(geometry, weights),
        stack_rows=(most_plies + 2) * (most_moves + 1),
        stores_bounds=Pruning.TABLE in pruning,
        study=study,
    )
