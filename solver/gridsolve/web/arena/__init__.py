"""Refereed games of Flats and Steeps between people, programs and the built-in players."""
