"""Turns a position, with what is known of it, into the JSON that a page draws."""

from contextlib import suppress
from typing import Any

import gridsolve
from gridsolve.core.plain_data import to_json
from gridsolve.core.values import Bounds, Known, verdict_of
from gridsolve.core.view import Scene
from gridsolve.errors import BadInput
from gridsolve.web.answers import Assessment, GridPosition
from gridsolve.web.schemas import Verdict

_MOST_MOVES_RETRACED = 1000


def described(found: Assessment) -> dict[str, Any]:
    """Return the fields of `schemas.Position`."""
    asked = found.asked
    rules = found.asked.rules
    view = found.asked.grid.answerer.game.view
    scene = view.scene(asked.position) if rules.lists_moves else None

    def option(move: str) -> dict[str, Any]:
        places = {"places": scene.moves.get(move), "drop": scene.drops.get(move)} if scene else {}
        after = {"move": move, "position": rules.format(found.children[move])}
        return after | places | _verdict_fields(found, found.moves[move], of_move=True)

    fields = {
        "size": asked.grid.answerer.game.id.size,
        "position": rules.format(asked.position),
        "previous": _previous_position(asked),
        "to_move": rules.to_move(asked.position),
        **_verdict_fields(found, found.value),
        "complete": found.is_complete,
        "move_count": asked.move_count if rules.lists_moves else None,
        "moves": [option(move) for move in found.moves],
        "scene": _scene_fields(scene) if scene else None,
        "text": None if scene else view.draw(asked.position),
        "notes": view.notes(asked.position),
    }
    return dict(to_json(fields))


def with_outcome(start: dict[str, Any], outcome: "gridsolve.Outcome") -> dict[str, Any]:
    """Return the description of a start position, with what a published result adds to it.

    Such a result may say more than a short search can, and the pages must agree.
    """
    verdict = {
        name: value for name, value in to_json(outcome).items() if name in Verdict.model_fields
    }

    def marked(option: dict[str, Any]) -> dict[str, Any]:
        wins = option["move"] in outcome.winning_moves
        if wins or outcome.moves_complete:
            return {"wins": wins} | option
        return option

    fields = start | verdict | {"moves": [marked(option) for option in start["moves"]]}
    says_more_than_winner = verdict.keys() - {"wins", "winner"}
    if says_more_than_winner:
        return dict(to_json(fields | {"settled": True, "bounds": None}))
    return fields


def _scene_fields(scene: Scene) -> dict[str, Any]:
    """Return the fields of `schemas.Scene`."""
    return {
        "places": scene.places,
        **scene.size._asdict(),
        "owners": scene.owners,
        "links": scene.links,
        "moves_pieces": scene.moves_pieces or None,
        "letters": scene.letters or None,
        "hands": scene.hands or None,
    }


def _verdict_fields(found: Assessment, known: Known, of_move: bool = False) -> dict[str, Any]:
    """Return the fields of `schemas.Known`, for the position or for one of its moves."""
    kind = found.asked.rules.kind
    fields = {"settled": found.is_settled(known)}
    if known is None:
        return fields
    has_span = isinstance(known, Bounds) and kind.shown[0] in ("margin", "score")
    bounds = sorted(end[0] for end in known) if has_span else None  # type: ignore[index]
    return {
        **fields,
        **to_json(verdict_of(kind, found.asked.mover, known, of_move)),
        "bounds": bounds,
    }


def _previous_position(asked: GridPosition) -> str | None:
    """Return the text of the position before the last move, if this position's text tells it.

    That is a list of moves less its last word, or less its last digit where moves are written
    without spaces. It counts only if one of its moves does lead here.
    """
    rules = asked.rules
    text = rules.format(asked.position)
    if not text:
        return None
    candidates = [text.rpartition(" ")[0]]
    if text.isdecimal():
        candidates.append(text[:-1])
    identity = rules.identity(asked.position)
    for shorter in candidates:
        with suppress(BadInput):
            earlier = rules.parse(shorter, asked.first)
            if rules.format(earlier) != shorter or rules.move_count(earlier) > _MOST_MOVES_RETRACED:
                continue
            if any(rules.identity(child) == identity for _, child in rules.moves(earlier)):
                return shorter
    return None
