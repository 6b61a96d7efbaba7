"""The import path that game files copied from the first release's examples use."""

from gridsolve.core.size import Size, column_name, parse_size, parse_square, square_name
from gridsolve.core.text import plain, quoted

__all__ = ["Size", "column_name", "parse_size", "parse_square", "plain", "quoted", "square_name"]
