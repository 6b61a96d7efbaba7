"""Makes the openings that ship with gridsolve, by `gridsolve solve GAME SIZE --depth D`.

python scripts/build_openings.py            # writes them all again
python scripts/build_openings.py --check    # says whether those in the tree are what it would write

With --data the tables are kept, so that a stopped run goes on.
"""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import gridsolve
from gridsolve.answers.on_demand import TINY_STATES
from gridsolve.core.ids import Scope, Target
from gridsolve.core.size import Size
from gridsolve.games.flats import openings
from gridsolve.games.flats.depth.encoding import DepthEncoding
from gridsolve.games.registry import open_game
from gridsolve.inventory.selection import table_to_read
from gridsolve.storage.place import Place

LONGEST_SIDE = {"articulated": 6, "straight": 7}
DEPTH = 3


def grids() -> Iterator[tuple[str, Size]]:
    for game, longest in LONGEST_SIDE.items():
        for size in map(Size._make, itertools.product(range(1, longest + 1), repeat=2)):
            # A query solves the whole table of a tiny grid.
            if open_game(game, str(size)).encodings()[0].estimate().states > TINY_STATES:
                yield game, size


def main(
    data: Annotated[Path | None, typer.Option(help="Where to keep the tables.")] = None,
    check: Annotated[bool, typer.Option(help="Compare, and write nothing.")] = False,
    workers: int | None = None,
) -> None:
    differing = []
    with tempfile.TemporaryDirectory() as temporary:
        place = Place.of(data or temporary)
        for game, size in sorted(grids(), key=lambda grid: grid[1].cells):
            solved = gridsolve.solve(
                game, str(size), depth=DEPTH, data=place.data.path, workers=workers, export=False
            )
            location = table_to_read(place, Target(game, str(size), scope=Scope(depth=DEPTH)))
            assert isinstance(location.encoding, DepthEncoding)
            file, path = (
                openings.pack(location.encoding, location.open().read),
                openings.path_of(location.encoding.rules),
            )
            print(
                f"{path.name}: {solved.states:,} states, {len(file):,} bytes, "
                f"{solved.seconds:.1f} s",
                flush=True,
            )
            if not check:
                path.write_bytes(file)
            elif not path.exists() or path.read_bytes() != file:
                differing.append(path.name)
    if differing:
        raise SystemExit(f"These differ: {', '.join(differing)}")


if __name__ == "__main__":
    typer.run(main)
