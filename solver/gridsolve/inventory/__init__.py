"""Finds the tables and proofs that a user means, among those that are stored."""
