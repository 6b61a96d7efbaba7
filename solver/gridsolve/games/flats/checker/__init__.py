"""Checks certificates of Straight and Articulated, so that nobody need trust gridsolve's search.

This folder takes no code from the solver, and works wherever it is copied. It needs Python 3.10 and
a C compiler. docs/guides/certificates.md gives the format, and docs/internals/lemmas.md all that
the checker trusts.

To audit it, read in this order:

    reading.py      cuts a file into its parts. Each says that a player is sure of so many points.
    boards.py       reads a position by the literal rules, and says who wins with those points.
    cuts.py         does that for a long grid whose parts are its pieces.
    checking.py     joins those, and has each part's points verified.
    walking.py      builds walk.c, and feeds it the moves of a part.
    walk.c          is the proof itself.
    checkpoints.py  lets a stopped check go on. Only a check that says it was resumed rests on it.

format_1.py checks the earlier format on its own.
"""
