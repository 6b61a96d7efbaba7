"""Straight and Articulated by search. It shares no encoding or move generator with the tables."""
