"""Rebuilds results/ with gridsolve itself.

    python scripts/rebuild_results.py --data DIR

From an empty DIR it takes about an hour and a half on two cores, and 13 GB. What DIR already holds is not
solved again, and with `--no-solve` only that is published.
"""

import shutil
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import gridsolve

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
MOST_STATES = 200_000
"""Larger tables are published by their outcome alone."""
SHOWCASES = {("straight", "4x4"), ("articulated", "4x4"), ("wythoff", "8x8")}


def main(data: Annotated[Path, typer.Option(help="Where the tables and proofs go.")], solve: bool = True) -> None:
    if solve:
        for result in chain(
            *(gridsolve.run_plan(ROOT / "configs" / name, data=data) for name in ("published.toml", "winners.toml"))
        ):
            print(result.game, result.size, flush=True)
    draft = data / "results"
    shutil.rmtree(draft, ignore_errors=True)
    for table in gridsolve.status(data=data):
        if table.kind == "table" and table.state == "finished":
            whole = ["states"] * (table.states is not None and table.states <= MOST_STATES)
            sampled = ["positions"] * ((table.game, table.size) in SHOWCASES)
            gridsolve.export(table.game, table.size, out=draft, datasets=["pairs", *whole, *sampled], data=data)
    gridsolve.export(out=draft, datasets=["outcomes"], data=data)
    gridsolve.plot_outcomes(["straight", "articulated"], draft / "winners.png", data=data, published=False)
    shutil.rmtree(RESULTS, ignore_errors=True)
    shutil.move(draft, RESULTS)


if __name__ == "__main__":
    typer.run(main)
