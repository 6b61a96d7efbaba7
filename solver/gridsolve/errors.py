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
