"""Wythoff's Nim, and Corner the Lady as a view of the same table."""
