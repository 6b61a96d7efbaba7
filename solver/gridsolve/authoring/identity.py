"""What a user's game consists of: its file, its own modules, and what it reads."""

import hashlib
import importlib.util
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gridsolve.authoring.addresses import FileAddress
from gridsolve.errors import BadInput

LONGEST_SOURCE = 1 << 20
_HALF = 32


@dataclass(frozen=True)
class Part:
    """A module or a data file."""

    name: str
    """Its name, which is the same wherever the game is copied to."""
    sha256: str
    path: Path = field(compare=False)
    content: bytes | None = field(default=None, compare=False, repr=False)
    """Its bytes, for nodes that lack the file. A large data file does not travel."""


@dataclass(frozen=True)
class UserFile:
    path: Path
    text: str = field(repr=False)
    class_name: str | None = None
    """Which of the file's classes is the game, if it may have several."""
    modules: tuple[Part, ...] = ()
    data: tuple[Part, ...] = ()
    variables: tuple[tuple[str, str | None], ...] = field(default=(), repr=False)
    """The environment variables that it reads, with their values."""
    fingerprint: str | None = None
    """A hash of the moves in some seeded games.

    It shows a change that the digest misses, as of a package.
    """
    complete: bool = False
    """Whether it has been run. Only that tells what it imports and reads."""

    @classmethod
    def read(cls, address: FileAddress) -> "UserFile":
        text = read_source(address.path)
        return cls(address.path, text, address.shortest(text).class_name)

    @property
    def address(self) -> FileAddress:
        return FileAddress(self.path, self.class_name)

    @property
    def game(self) -> str:
        """What a command takes as GAME in order to open it."""
        return str(self.address)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the text, if the game is all of that one file and reads nothing.

        Otherwise its first half is replaced by half of a hash of everything. The second half then
        still tells whether two games have the same text.
        """
        own = sha256_of_text(self.text)
        if not (self.modules or self.data or self.variables or self.class_name):
            return own
        listed = [
            sorted((part.name, part.sha256) for part in parts)
            for parts in (self.modules, self.data)
        ]
        everything = [own, listed, *filter(None, (self.variables, self.class_name))]
        return sha256_of_text(ascii(everything))[:_HALF] + own[_HALF:]

    @property
    def digest_of_files(self) -> str:
        """What the game has in common with itself under other environment variables."""
        return replace(self, variables=()).digest

    @property
    def outdated_digests(self) -> set[str]:
        """The digests that it had while they left out variables, or modules and data too."""
        if self.class_name:  # No class could be chosen then.
            return set()
        return {self.digest_of_files, sha256_of_text(self.text)} - {self.digest}

    def may_be(self, digest: str) -> bool:
        """Say whether a game with this digest had this text, without running anything."""
        return digest[_HALF:] == self.digest[_HALF:]


def sha256_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def sha256_of_file(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def read_source(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = file.read(LONGEST_SOURCE + 1)
        if len(source) > LONGEST_SOURCE:
            raise BadInput(f"{path} is over 1 MiB, the limit for a game file.")
        return importlib.util.decode_source(source)
    except OSError as error:
        raise BadInput(f"Cannot read the game file {path}: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        raise BadInput(f"{path} is not Python source in UTF-8.") from None
