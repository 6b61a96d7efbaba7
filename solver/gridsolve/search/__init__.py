"""Search for any game in which two players divide a pot of points. Each game brings its own `SearchRules`."""
