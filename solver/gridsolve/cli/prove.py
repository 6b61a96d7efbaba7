"""The command that answers by search on all cores."""

from typing import Annotated, Any

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.text import counted, signed
from gridsolve.errors import BadInput


def prove(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    position: options.Position = None,
    margin: Annotated[bool, typer.Option("--margin", help="Find the exact margin.")] = False,
    all_moves: Annotated[bool, typer.Option("--all-moves", help="Give every move's verdict.")] = False,
    config: options.Config = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Answer by search, with no table. For wythoff, give the piles in place of a size."""
    from gridsolve.games.registry import game_name

    where: dict[str, Any] = {"workers": workers, "memory": memory, "address": address, "ray": ray, "data": data}
    text = " ".join(position or [])
    with Terminal(json) as terminal:
        if config and not game:
            for result in gridsolve.run_plan(config, progress=terminal.progress, **where):
                terminal.print(result, run_in_words)
        elif config or game is None or size is None:
            raise BadInput("Give a game and a size, as in `gridsolve prove straight 7x7`, or else --config FILE.")
        elif game_name(game) == "wythoff":
            terminal.print(gridsolve.prove_piles(f"{size} {text}"), run_in_words)
        else:
            proof = gridsolve.prove(
                game, size, text, margin=margin, all_moves=all_moves, progress=terminal.progress, **where
            )
            terminal.print(proof, run_in_words)


def run_in_words(result: "gridsolve.Solved | gridsolve.Proof") -> str:
    return render.solved_in_words(result) if isinstance(result, gridsolve.Solved) else _proof(result)


def _verdict(
    wins: bool, winner: str | None, margin: int | None, plies: int | None, player: str = "The player to move"
) -> str:
    sentence = f"{winner.title()} wins" if winner else f"{player} {'wins' if wins else 'loses'}"
    if margin is not None:
        return sentence + (
            f" by {counted(abs(margin), 'segment')}"
            if margin
            else ": the segments come out even, so Flats runs out first"
        )
    return sentence + (f" in {counted(plies, 'ply')}" if plies else "")


def _proof(proof: "gridsolve.Proof") -> str:
    sentence = _verdict(proof.wins, proof.winner, proof.margin, None)
    if proof.size is None:
        return "\n".join([f"{sentence}, by the golden ratio.", *(f"  Leave {move.move}" for move in proof.moves or ())])
    after = f" after {proof.position}" if proof.position else ""
    lines = [f"{proof.game} {proof.size}{after}: {sentence}."]
    if proof.moves:
        lines += render.moves_by_value(
            [
                (
                    move.move,
                    ("wins" if move.wins else "loses")
                    + ("" if move.margin is None else f", margin {signed(move.margin)}"),
                )
                for move in proof.moves
            ]
        )
    elif proof.move:
        lines.append(f"  A winning move: {proof.move}")
    return "\n".join([*lines, f"  By search, {counted(proof.nodes, 'node') if proof.nodes else 'with no new nodes'}."])
