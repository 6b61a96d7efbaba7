"""Solves, verifies, repairs and plans tables, for any game that has an encoding."""
