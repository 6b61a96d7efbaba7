"""The ways in which compiling a piece of code can end early."""

from gridsolve.errors import GridsolveError


class NotCompilable(GridsolveError):
    """The game must run as Python. The text says why, for the user."""


class CompilerFault(NotCompilable):
    """The compiler itself failed. The game runs as Python all the same."""


class Refused(Exception):
    """A construct does not compile. The text, if any, says what is wrong with its values.

    The nearest line of the game's own code turns this into `NotCompilable`.
    """


class TooWide(GridsolveError):
    """A constant needs arithmetic of 128 bits."""


class DeadEnd(Exception):
    """Control never passes this point: the code has returned, jumped or given up.

    Whoever began the branch catches this, and goes on with the next.
    """
