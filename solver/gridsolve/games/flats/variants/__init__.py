"""Tables and search for any variant of Flats and Steeps, in normal and in misère play, from its data alone.

It never matters which spare segment a player draws, so they are counted and not placed.
"""
