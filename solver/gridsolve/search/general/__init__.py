"""The search for any game that is written against `Rules`.

The game is compiled apart from the search, which calls it by its address. So Numba compiles two
kernels for all such games: one with the hooks of moves.py, and one with those of sums.py.
"""
