"""Flats and Steeps, Straight and Articulated."""
