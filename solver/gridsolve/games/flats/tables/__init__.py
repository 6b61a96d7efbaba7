"""The encodings and kernels of the full tables of Straight and Articulated.

`by_margin.py` is the encoding that the engine sees. `straight.py` and `articulated.py` say what a
state of each game is, and the modules named after them hold their compiled kernels.
"""

from gridsolve.games.flats.tables.by_margin import encodings_for

__all__ = ["encodings_for"]
