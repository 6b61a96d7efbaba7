"""Answers by search, without a table. It shares no encoding or move generator with the tables."""
