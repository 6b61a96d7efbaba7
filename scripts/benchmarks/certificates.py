"""Certificates beside the plain proof of the same winner, and beside the earlier commit's."""

import re

from benchmarks.harness import Trial

SMALL_GRIDS = ["articulated 5x5", "straight 7x7"]
GRIDS = ["straight 8x8", "articulated 7x7"]
LONG_GRIDS = ["articulated 8x7", "articulated 7x8", "straight 9x9"]
_WARM_UPS = ["articulated 7x6", "straight 7x8"]
"""These are just long enough to load every kernel."""


def run(trial: Trial) -> None:
    file = trial.folder / "certificate.txt"
    for grid in [*_WARM_UPS, *["straight 8x9"] * trial.full]:
        trial.now.gridsolve(f"prove {grid} --certificate", file)
    for grid in SMALL_GRIDS:
        trial.earlier.gridsolve(f"prove {grid}")  # compiles
        trial.compare(f"prove {grid} --certificate {file}")

    for grid in [*GRIDS, *LONG_GRIDS * trial.full]:
        plain = trial.now.gridsolve(f"prove {grid} --memory 12GB")
        written = trial.now.gridsolve(f"prove {grid} --memory 12GB --certificate", file)
        checked = trial.now.python("-m", "gridsolve.games.flats.checker", file, "--anew")
        steps = sum(map(int, re.findall(r", steps (\d+)", file.read_text())))
        trial.say(
            f"{grid}: proved, written and checked in {written.seconds / plain.seconds:.1f} times "
            f"the plain proof, {steps:,} steps in {file.stat().st_size / 1e6:.2f} MB"
        )
        trial.say(f"  plain {plain}; with the certificate {written}; checked again {checked}")
