"""The search of any variant, in normal or misère play, on up to 64 dots.

It shares only the graph with the tables, so each checks the other.
"""
