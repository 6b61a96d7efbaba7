"""Refereed games between people, programs and the built-in players."""
