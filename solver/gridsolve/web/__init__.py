"""The explorer, its HTTP API and the arena."""
