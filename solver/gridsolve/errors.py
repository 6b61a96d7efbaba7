"""Every error that gridsolve raises on purpose. Each names its cause and the next step."""


class GridsolveError(Exception):
    """The base of all errors below. `exit_code` is what the command line exits with."""

    exit_code = 1


class BadInput(GridsolveError, ValueError):
    """The input is malformed, illegal, or past a stated limit."""

    exit_code = 2


class NotSolved(GridsolveError):
    """The table does not exist, or is not finished yet."""

    exit_code = 3


class Damaged(GridsolveError):
    """Stored or downloaded data is damaged, foreign, or of a newer format."""

    exit_code = 4


class Unavailable(GridsolveError):
    """Disk or memory ran out, a cluster or source is unreachable, or a table is busy."""

    exit_code = 5


class CannotAccess(BadInput):
    """A file or a folder cannot be read or written, or lies on a kind of disk that will not do."""


class OtherMoves(BadInput):
    """A user's game has the identity of a stored table or proof, but no longer its moves."""


class BadRecord(Exception):
    """A record fails its checksum or is missing. Whoever knows the table makes this `Damaged`."""


class MissingState(BadRecord):
    """A table lacks a state that was asked for, or that a move leads to."""


class WrongValue(BadRecord):
    """A table's checksums hold, but the rules give another value than it has."""


class OutOfTime(NotSolved):
    """The sources or the time ran out before all of a query was settled."""

    def __init__(self, message: str, known: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.known = known or {}
        """The settled fields of the answer, with `bounds` on a margin or score that is open."""
