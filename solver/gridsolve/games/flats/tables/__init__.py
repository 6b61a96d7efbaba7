"""The encodings and kernels of the full tables of Straight and Articulated."""

from gridsolve.games.flats.tables.by_margin import encodings_for

__all__ = ["encodings_for"]
