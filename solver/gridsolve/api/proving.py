"""Answers by search on all cores, and keeps what it learns."""

import os
from collections.abc import Iterable, Iterator

from gridsolve.answers.board import Board, position_in, starter_of
from gridsolve.answers.positions import target_for
from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.amounts import Memory
from gridsolve.core.ids import Options, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.errors import BadInput
from gridsolve.games.registry import piles_formula
from gridsolve.jobs.proving import provable_game, prove_batch, run_proof
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof, Request
from gridsolve.storage.place import Place


def prove(
    game: GivenGame | Board,
    size: str | int | None = None,
    position: str = "",
    *,
    margin: bool = False,
    all_moves: bool = False,
    first: str | None = None,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    certificate: PathLike | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Proof:
    """Find who wins a position of a game of two players, with no table. The proof is kept.

    `wins` is for the player to move. `margin` asks for the exact value, whichever the game has: its
    `margin`, its `score` or its `plies`. `all_moves` asks for the verdict of every move, and
    `first` says who begins where the rules leave that open. A `Board` may stand for the game, the
    size and the position.

    With `store`, the proof is kept in a shared folder or a bucket, from which any machine can
    resume it.

    Straight and Articulated are searched up to 128 dots, and longer grids are cut into pieces. For
    those two games, `certificate` is a file to write, from which anyone can check the winner, or
    with `margin` the margin. That needs a C compiler.

    Raises NotSolved if no cuts settle a long grid, and Damaged if the kept proofs are damaged.

    >>> prove("straight", "3x3", margin=True).margin
    3
    >>> prove("straight", "3x1000000").method
    'cuts'
    >>> prove("cram", "4x5", grundy=True).grundy
    2
    """
    file = None if certificate is None else os.fspath(certificate)
    resources = Resources(workers, memory, address, ray)
    options = Options(grundy, misere, as_params(params))
    opened = provable_game(target_for(named(game), size, position, options))
    if isinstance(game, Board):
        position_in(opened, game, first)  # A user's file may have changed since.
        position, first = game.position, starter_of(game)
    request = Request(position, margin, all_moves, file, first)
    return run_proof(Place.of(data, store), opened, request, resources, progress)


def prove_many(
    game: GivenGame,
    size: str | int,
    positions: Iterable[str],
    *,
    margin: bool = False,
    all_moves: bool = False,
    first: str | None = None,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Iterator[Proof | BadInput]:
    """Do what `prove` does for many positions, which share the workers and what those learn.

    A bad position gives its error in place of a proof, and the rest go on. What follows a position
    and cannot be part of it, such as a score, becomes the proof's `label`.

    >>> [type(one).__name__ for one in prove_many("straight", "3x3", ["a1-b1", "z9-z8"])]
    ['Proof', 'BadInput']
    """
    opened = provable_game(Target(named(game), size, Options(grundy, misere, as_params(params))))
    asked = Request(margin=margin, all_moves=all_moves, first=first)
    resources = Resources(workers, memory, address, ray)
    return prove_batch(Place.of(data, store), opened, positions, asked, resources, progress)


def prove_piles(piles: str | tuple[int, int]) -> Proof:
    """Give the verdict and every winning move in Wythoff's Nim, for piles of up to 4,000 digits.

    It uses the golden ratio, and no search. `wins` is for the player to move, and a move is named
    by the piles that it leaves.

    >>> prove_piles((3, 5)).wins
    False
    >>> prove_piles("3,6").move
    '3,5'
    """
    return piles_formula().prove_piles(piles)
