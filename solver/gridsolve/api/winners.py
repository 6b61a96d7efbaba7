"""Says who wins each size of a game, from all that is at hand."""

from collections.abc import Sequence

from gridsolve.answers.outcomes import Outcome
from gridsolve.answers.positions import picture_path
from gridsolve.answers.winners import legend_of, winners_of
from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.ids import Options
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.core.size import expand_sizes
from gridsolve.errors import NotSolved
from gridsolve.games.registry import is_file
from gridsolve.storage.place import Place

Sizes = str | int | Sequence[str | int] | None


def outcomes(
    game: GivenGame,
    sizes: Sizes = None,
    *,
    misere: bool = False,
    params: GivenParams = None,
    data: PathLike | None = None,
    store: str | None = None,
    published: bool = True,
) -> list[Outcome]:
    """List who wins each size that is solved. Nothing is searched.

    It takes the tables and proofs that are here and, with `published`, the results that ship with
    gridsolve. `sizes` may have ranges. It limits the list, and adds those of them that a formula or
    kept cuts settle. An outcome's `wins` is for the player who begins.

    What is damaged is left out, with a warning on the `gridsolve` logger. Raises Damaged if two
    outcomes of one grid disagree.

    >>> [(one.size, one.winner) for one in outcomes("articulated", "5..6x6")]
    [('5x6', 'steeps'), ('6x6', 'steeps')]
    """
    game = named(game)
    shipped: list[Outcome] | None = [] if published else None
    if published and not is_file(game):
        from gridsolve.datasets.sources import shipped_outcomes

        shipped = shipped_outcomes()
    grids = None if sizes is None else expand_sizes(sizes)
    return winners_of(
        Place.of(data, store),
        game,
        Options(misere=misere, params=as_params(params)),
        grids,
        shipped,
    )


def plot_outcomes(
    games: Sequence[GivenGame],
    file: PathLike,
    *,
    sizes: Sizes = None,
    misere: bool = False,
    params: GivenParams = None,
    data: PathLike | None = None,
    store: str | None = None,
    published: bool = True,
) -> None:
    """Draw the `outcomes` of some games side by side, as PNG, SVG or PDF.

    Raises NotSolved if a game has no solved size.

    >>> plot_outcomes(["straight", "articulated"], "winners.svg", sizes="2..4x2..4")
    """
    path = picture_path(file)
    found = [
        outcomes(
            game, sizes, misere=misere, params=params, data=data, store=store, published=published
        )
        for game in games
    ]
    if not found or not all(found):
        raise NotSolved("No size of this game is solved yet, so there is nothing to draw.")
    from gridsolve.datasets import pictures

    legends = [legend_of(named(game), its) for game, its in zip(games, found, strict=True)]
    pictures.save(pictures.winners(legends), path)
