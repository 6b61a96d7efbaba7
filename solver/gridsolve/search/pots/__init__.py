"""The search's hooks for games in which two players divide a pot of points.

Straight and Articulated are such games. Each brings the `PotRules` that state.py defines, and gets
a bound from small regions and a trained order of moves.
"""
