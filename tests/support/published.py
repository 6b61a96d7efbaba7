"""Long lists of published values, which are not ours to ship.

GRIDSOLVE_REFERENCE_DATA names their folder.
"""

import csv
import os
from pathlib import Path

import pytest


def rows_of(name, excerpt=()):
    """Without the folder a test checks its `excerpt`. With it, a missing file is an error."""
    if folder := os.environ.get("GRIDSOLVE_REFERENCE_DATA"):
        with (Path(folder) / name).open() as file:
            return [*excerpt, *csv.DictReader(file)]
    if not excerpt:
        pytest.skip(f"GRIDSOLVE_REFERENCE_DATA names no folder with {name}")
    return [*excerpt]
