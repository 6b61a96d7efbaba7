"""The command that answers by search on all cores."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.batch import answer_batch
from gridsolve.cli.terminal import Terminal
from gridsolve.core.paths import expanded
from gridsolve.core.size import expand_sizes
from gridsolve.core.text import counted, plain, signed
from gridsolve.errors import BadInput

_SIZE_OR_RANGE = re.compile(r"[0-9]+(\.{2,3}[0-9]+)?([x×][0-9]+(\.{2,3}[0-9]+)?)?")


def prove(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    position: options.Position = None,
    margin: Annotated[bool, typer.Option("--margin", help="Find the exact margin.")] = False,
    all_moves: Annotated[
        bool, typer.Option("--all-moves", help="Give every move's verdict.")
    ] = False,
    certificate: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write a proof of the winner that anyone can check."
        ),
    ] = None,
    batch: options.Batch = None,
    config: options.Config = None,
    license: options.License = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Answer by search, with no table, for a position or for several sizes. For wythoff, give piles and no size."""
    from gridsolve.api.proving import prove_piles_in_batch
    from gridsolve.games.formulas import is_proved_by_piles

    where: dict[str, Any] = {
        "workers": workers,
        "memory": memory,
        "address": address,
        "ray": ray,
        "data": data,
    }
    wanted: dict[str, Any] = {"margin": margin, "all_moves": all_moves}
    words = position or []
    if license is not None and not config:
        raise BadInput("--license goes with --config, since only a plan exports its proofs.")
    with Terminal(json) as terminal:
        where["progress"] = terminal.progress
        if config and not game:
            if batch or certificate:
                raise BadInput(
                    "--batch and --certificate do not go with --config. A plan has the key `certificate`."
                )
            for result in gridsolve.run_plan(config, license=license, **wanted, **where):
                terminal.print(result, run_in_words)
        elif config or game is None or (size is None and not (batch and is_proved_by_piles(game))):
            raise BadInput(
                "Give a game and a size, as in `gridsolve prove straight 7x7`, or else --config FILE."
            )
        elif is_proved_by_piles(game):
            if certificate or (batch and size):
                raise BadInput(
                    f"For {game}, give either piles or --batch. A formula needs no certificate."
                )
            if batch:
                answer_batch(batch, "", None, prove_piles_in_batch, _batch_line, terminal)
            else:
                terminal.print(gridsolve.prove_piles(" ".join([size or "", *words])), run_in_words)
        elif batch:
            sizes, text = _sizes_and_position(size or "", words)
            if text or certificate or len(sizes) > 1:
                raise BadInput("--batch takes one size, and no position or --certificate.")
            grid = _checked_sizes(game, sizes, wanted={})[0]
            _prove_batch(game, grid, batch, wanted, where, terminal)
        else:
            sizes, text = _sizes_and_position(size or "", words)
            if certificate and len(sizes) > 1:
                raise BadInput("A certificate is for one size.")
            wanted |= {"position": text, "certificate": certificate}
            grids = _checked_sizes(game, sizes, wanted)
            _prove_grids(game, grids, wanted, where, terminal)


def _prove_grids(
    game: str, grids: list[str], wanted: dict[str, Any], where: dict[str, Any], terminal: Terminal
) -> None:
    from gridsolve.jobs.agendas import Job
    from gridsolve.jobs.running import run_job
    from gridsolve.jobs.settings import Settings
    from gridsolve.jobs.steps import Step
    from gridsolve.storage.directory import DataDirectory

    settings = Settings(
        where["workers"], where["memory"], where["address"], where["ray"], export=False
    )
    job = Job([Step("prove", game, grid, wanted) for grid in grids], settings)
    for proof in run_job(job, DataDirectory(where["data"]), terminal.progress):
        terminal.print(proof, run_in_words)


def _prove_batch(
    game: str,
    grid: str,
    batch: Path,
    wanted: dict[str, Any],
    where: dict[str, Any],
    terminal: Terminal,
) -> None:
    from gridsolve.answers.mistakes import MisreadBatch
    from gridsolve.api.proving import provable
    from gridsolve.games.registry import game_name
    from gridsolve.jobs.running import running_batch
    from gridsolve.jobs.steps import Step
    from gridsolve.storage.directory import DataDirectory

    file = "-" if str(batch) == "-" else str(expanded(batch).absolute())
    step = Step("batch", game_name(game), grid, wanted | {"file": file})

    def proofs(texts: Iterator[str]) -> Iterator["gridsolve.Proof | BadInput"]:
        # The whole of a file may help to read its first lines. A pipe is answered as it comes.
        positions = list(texts) if file != "-" and Path(file).is_file() else texts
        results = gridsolve.prove_many(game, grid, positions, **wanted, **where)
        with running_batch(step, DataDirectory(where["data"])):
            for result in results:
                if isinstance(result, MisreadBatch):
                    break  # This ends the batch for good, so it is taken off the record first.
                yield result
            else:
                return
        yield result

    answer_batch(batch, grid, provable(game, grid).rules.drawings, proofs, _batch_line, terminal)


def _sizes_and_position(size: str, words: list[str]) -> tuple[list[str], str]:
    """After the first size come more sizes, or else a position."""
    if all(_SIZE_OR_RANGE.fullmatch(plain(word)) for word in words):
        return expand_sizes([size, *words]), ""
    return expand_sizes([size]), " ".join(words)


def _checked_sizes(game: str, sizes: list[str], wanted: dict[str, Any]) -> list[str]:
    """As they are always written. A bad one is refused before the first is proved."""
    from gridsolve.api.proving import checked_request, provable

    grids = [provable(game, size) for size in sizes]
    for grid in grids:
        checked_request(grid, wanted)
    return list(dict.fromkeys(grid.id.size for grid in grids))


def run_in_words(result: "gridsolve.Solved | gridsolve.Proof") -> str:
    return (
        render.solved_in_words(result)
        if isinstance(result, gridsolve.Solved)
        else _proof_in_words(result)
    )


def _batch_line(proof: "gridsolve.Proof") -> str:
    return f"{proof.position or 'start'}: {proof.words}." + (
        f" A winning move: {proof.move}" if proof.move else ""
    )


def _proof_in_words(proof: "gridsolve.Proof") -> str:
    if proof.size is None:
        return "\n".join(
            [
                f"{proof.words}, by the golden ratio.",
                *(f"  Leave {one.move}" for one in proof.moves or ()),
            ]
        )
    after = f" after {proof.position}" if proof.position else ""
    lines = [f"{proof.game} {proof.size}{after}: {proof.words}."]
    if proof.moves:
        lines += render.moves_by_value([(move.move, _move_in_words(move)) for move in proof.moves])
    elif proof.move:
        lines.append(f"  A winning move: {proof.move}")
    nodes = counted(proof.nodes, "node") if proof.nodes else "with no new nodes"
    lines.append(f"  By {proof.method}, {nodes}{':' if proof.pieces else '.'}")
    lines += [f"    {piece}" for piece in proof.pieces or ()]
    if proof.certificate:
        lines.append(f"  The certificate {proof.certificate} has passed the checker.")
    return "\n".join(lines)


def _move_in_words(move: "gridsolve.ProvedMove") -> str:
    return ("wins" if move.wins else "loses") + (
        "" if move.margin is None else f", margin {signed(move.margin)}"
    )
