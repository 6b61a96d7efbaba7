"""The web server: the explorer, its HTTP API and the arena. `server` puts them together."""
