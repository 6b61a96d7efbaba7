"""The names of the licences that a catalog may state."""

import re

OURS = "MIT"
"""For the results of the built-in games, unless the publisher chooses another."""
UNKNOWN = "unknown"
"""For a catalog with a user's game, until the publisher chooses one. Hugging Face has this word."""


def is_license(name: str) -> bool:
    """Return whether a name has the form of an SPDX identifier, so is safe in YAML and Markdown."""
    return re.fullmatch(r"(?=.*[A-Za-z])[A-Za-z0-9][A-Za-z0-9.+-]{0,63}", name) is not None
