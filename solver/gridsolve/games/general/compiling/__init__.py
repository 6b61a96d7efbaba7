"""Compiles a game's plain Python.

translation.py rewrites each method so that `self` is an array of constants (constants.py, read through tables.py) and
each operator is checked (exact.py). Numba compiles the result into one loop (program.py). Wherever the compiled code
could differ from Python, as when a number overflows, it stops, and Python makes the moves of that one state.
"""
