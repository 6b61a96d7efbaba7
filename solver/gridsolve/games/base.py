"""The import path that game files copied from the first release's examples use."""

from gridsolve.core.arrays import Array, Words

__all__ = ["Array", "Words"]
