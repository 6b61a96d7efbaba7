"""Search for any game in which two players divide a pot of points.

Each game brings its own `SearchRules`, which state.py defines. The main loop is in alphabeta.py.
"""
