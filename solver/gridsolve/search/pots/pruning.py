"""The rules that cut a search short, as flags, so that tests can switch each one off.

Nothing here loads Numba.
"""

import enum


class Pruning(enum.Flag):
    """A set of rules. Any set gives the same answers, as docs/internals/pruning.md argues."""

    NONE = 0
    TABLE = enum.auto()
    MIRRORS = enum.auto()
    DOMINANCE = enum.auto()
    SWITCHES = enum.auto()
    SURE_SHARE = enum.auto()
    REGIONS = enum.auto()
    ALL = TABLE | MIRRORS | DOMINANCE | SWITCHES | SURE_SHARE | REGIONS


# Kernels need the flags as plain numbers.
MIRRORS = Pruning.MIRRORS.value
DOMINANCE = Pruning.DOMINANCE.value
SWITCHES = Pruning.SWITCHES.value
SURE_SHARE = Pruning.SURE_SHARE.value
REGIONS = Pruning.REGIONS.value
