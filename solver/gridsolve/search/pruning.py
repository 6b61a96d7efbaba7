"""The rules that cut a search short. Nothing here loads Numba."""

import enum


class Pruning(enum.Flag):
    """docs/pruning.md argues for each. Any subset gives the same answers."""

    NONE = 0
    TABLE = enum.auto()
    MIRRORS = enum.auto()
    DOMINANCE = enum.auto()
    SWITCHES = enum.auto()
    SURE_SHARE = enum.auto()
    REGIONS = enum.auto()
    ALL = TABLE | MIRRORS | DOMINANCE | SWITCHES | SURE_SHARE | REGIONS


# As plain numbers, for kernels.
TABLE, MIRRORS, DOMINANCE = Pruning.TABLE.value, Pruning.MIRRORS.value, Pruning.DOMINANCE.value
SWITCHES, SURE_SHARE, REGIONS = (
    Pruning.SWITCHES.value,
    Pruning.SURE_SHARE.value,
    Pruning.REGIONS.value,
)
