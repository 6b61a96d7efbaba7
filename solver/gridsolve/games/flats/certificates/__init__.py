"""Writes certificates of Straight and Articulated, which `gridsolve.games.flats.checker` can check.

The writer walks through the debts with the checker's own code, so it knows just which positions
need a move. The search finds those moves. Nothing here needs to be trusted.
"""
