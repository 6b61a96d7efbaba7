"""The record in a ledger of what is proved about the start of the game.

It has the fields of a verdict, and `winning_moves`, for the player who usually begins. Where others
may begin, `other_starters` has the fields of a verdict under each one's name.
"""

import dataclasses

from gridsolve.search.results import Proof, Request
from gridsolve.storage.ledger import Cost
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.version import __version__

_EXACT_VALUES = "margin", "score", "plies"


def with_proof(outcome: Fields, request: Request, proof: Proof, cost: Cost) -> Fields | None:
    """Return the record with a proof added, or None if that is not of the start.

    Nothing that was known is lost. `cost` is that of all the proof's runs.
    """
    if request.position:
        return None
    if request.first:
        others = outcome.get("other_starters", {})
        verdict = others.get(request.first, {}) | _verdict_of(proof)
        return outcome | {"other_starters": others | {request.first: verdict}}

    merged: Fields = {"margin": None, "winning_moves": [], "complete": False, "nodes": 0} | outcome
    if request.margin:  # A move that keeps the exact value goes first.
        moves = _winning_moves(proof) + merged["winning_moves"]
    else:
        moves = merged["winning_moves"] + _winning_moves(proof)
    merged["winning_moves"] = list(dict.fromkeys(moves))
    merged["complete"] |= proof.moves is not None or not proof.wins
    if proof.method == "search" or "winner" not in outcome:
        merged["method"] = proof.method
        merged["pieces"] = proof.pieces and [dataclasses.asdict(piece) for piece in proof.pieces]
    if proof.certificate:
        merged["certified"] = True
    # Version 1.1 and before recorded no time, and only the nodes of a proof's last run.
    has_whole_cost = "seconds" in merged or not merged["nodes"]
    if cost.nodes and has_whole_cost:
        merged["nodes"] += cost.nodes
        merged["seconds"] = round(merged.get("seconds", 0) + cost.seconds, 1)
    merged["software"] = __version__
    return merged | _verdict_of(proof)


def _verdict_of(proof: Proof) -> Fields:
    """Return the fields of the verdict that a proof states."""
    measures = {name: getattr(proof, name) for name in ("result", "grundy", *_EXACT_VALUES)}
    stated = {name: value for name, value in measures.items() if value is not None}
    return {"wins": proof.wins, "winner": proof.winner} | stated


def _winning_moves(proof: Proof) -> list[str]:
    if proof.moves is not None:
        return [move.move for move in proof.moves if move.wins]
    return [proof.move] if proof.move else []
