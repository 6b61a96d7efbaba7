"""Published values that are not ours to ship. Tests read them if they lie beside the checkout."""

import csv
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("GRIDSOLVE_REFERENCE_DATA", Path(__file__).parents[3] / "shared" / "data"))


def rows_of(name):
    if not (FOLDER / name).exists():
        pytest.skip(f"{name} is not in GRIDSOLVE_REFERENCE_DATA")
    with (FOLDER / name).open() as file:
        return list(csv.DictReader(file))
