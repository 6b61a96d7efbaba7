"""The registry: one line for each built-in game, with where its entry is.

Each is imported only when asked for.
"""

from gridsolve.games.flats.definitions import VARIANTS

BY_RULES = "by_rules:GeneralGame"
"""For a module of this package that has the game's name and one subclass of `Rules`."""

ENTRIES = {
    **dict.fromkeys(VARIANTS, "flats.game:FlatsAndSteeps"),
    "wythoff": "wythoff.game:Wythoff",
    "lady": "wythoff.game:Lady",
    "fibonacci": BY_RULES,
    "domineering": BY_RULES,
    "cram": BY_RULES,
    "connect4": BY_RULES,
    "quixo": BY_RULES,
    "dobutsu": BY_RULES,
}
NAMES = tuple(ENTRIES)
# A user's file of such a name gets a suffix. A name added here would orphan the tables of users'
# files.
RESERVED = "straight", "articulated", "wythoff", "lady", "fibonacci", "domineering"
