"""Answers with no table, for any game that is written against `Rules`."""
