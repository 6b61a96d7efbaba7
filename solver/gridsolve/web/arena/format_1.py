"""Reads the rows of an arena of format 1, which had two seats and no checksums."""

import sqlite3

from pydantic import TypeAdapter

from gridsolve.games.guides import ARENA_SIDES, IN_ARENA
from gridsolve.web.arena.match import Match

_SIDES = ARENA_SIDES[:2]
_COPIED = (
    "id",
    "game",
    "size",
    "position",
    "seconds_per_move",
    "opened",
    "status",
    "reason",
    "version",
)
_MATCH = TypeAdapter(Match)


def match_of(row: sqlite3.Row) -> Match:
    """Return the match in a row, or raise ValueError or LookupError if the row is damaged.

    The game is replayed, which is the only check that this format allows.
    """
    fields = {name: row[name] for name in _COPIED}
    fields["seats"] = [
        row[side] and {"name": row[side], "token_hash": row[f"{side}_token_hash"]}
        for side in _SIDES
    ]
    fields["winner"] = _SIDES.index(row["winner"]) if row["status"] == "finished" else None
    fields["basis"] = [None] * len(str(row["position"]).split())
    if row["game"] not in IN_ARENA:
        raise ValueError(f"game {row['id']} has no rules")
    match = _MATCH.validate_python(fields)
    is_stuck = not match.turn.legal_moves and match.status != "waiting"
    wrong_loser = is_stuck and match.loser != match.turn.mover
    if is_stuck != (match.reason == "no_move") or wrong_loser:
        raise ValueError(f"the moves of game {match.id} do not lead to its result")
    seats_fit = bool(match.awaited) == (match.status == "waiting")
    result_fits = (match.winner is None) == (match.reason is None)
    if not (seats_fit and result_fits):
        raise ValueError(f"the status of game {match.id} does not fit it")
    return match
