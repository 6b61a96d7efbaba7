"""Tables to a depth: the first moves of Straight or Articulated, for grids too large to solve.

A layer is the positions that lie the same number of moves from the start. The last layer is valued
by search, and each of the others is backed up from the next.
"""
