"""Takes the server's paths out of the messages that visitors read."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

# The folders of an absolute path, up to its last slash.
_FOLDERS_OF_A_PATH = re.compile(r"""(?<![^\s'"`(=])/(?:[^\s/'"`]+/)+""")


class PrivatePaths:
    def __init__(self, data_folders: Sequence[Path], game_files: Sequence[Path]) -> None:
        """All the paths are absolute."""
        self._replacements: dict[str, str] = {}
        for folder in data_folders:
            self._replacements[f" --data {shlex.quote(str(folder))}"] = ""
            self._replacements[str(folder)] = "the data directory"
        for file in game_files:
            self._replacements[shlex.quote(str(file))] = shlex.quote(file.name)
            if file.parent.name:
                self._replacements[f"{file.parent}/"] = ""

    def removed_from(self, message: str) -> str:
        """Return the message with no `--data` in its commands, and only the names of its files."""
        for private in sorted(self._replacements, key=len, reverse=True):
            message = message.replace(private, self._replacements[private])
        # The error of a user's game may name any other file.
        return _FOLDERS_OF_A_PATH.sub("", message)
