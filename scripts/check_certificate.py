"""Checks a certificate of who wins Flats and Steeps: python scripts/check_certificate.py FILE

The checker is the folder solver/gridsolve/games/flats/checker. This runs it without the solver.
"""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "solver/gridsolve/games/flats"))
    runpy.run_module("checker", run_name="__main__")
