"""Tables and search for any variant of Flats and Steeps, in normal or misère play, from its data.

A claim is a move that takes one or two free dots. A spare move draws a segment between two dots
that its player already owns. It never matters which of those a player draws, so they are counted
and not placed.
"""
