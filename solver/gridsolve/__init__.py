"""A distributed solver for games on large grids."""
