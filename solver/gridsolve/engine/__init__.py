"""Shards and their schedule: solve, resume, verify."""
