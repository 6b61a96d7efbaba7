"""A position with what is known of it, as a page needs it."""

from contextlib import suppress
from typing import Any

import gridsolve
from gridsolve.core.plain_data import to_json
from gridsolve.core.values import Bounds, Known, verdict_of
from gridsolve.errors import BadInput
from gridsolve.web.answers import Assessment, Spot
from gridsolve.web.schemas import Verdict

_MOST_MOVES_RETRACED = 1000


def described(found: Assessment) -> dict[str, Any]:
    """The fields of `schemas.Position`."""
    spot, rules, view = found.spot, found.spot.rules, found.spot.grid.answerer.game.view
    scene = view.scene(spot.position) if rules.lists_moves else None

    def option(move: str) -> dict[str, Any]:
        places = {"places": scene.moves.get(move)} if scene else {}
        after = {"move": move, "position": rules.format(found.children[move])}
        return after | places | _known(found, found.moves[move], of_move=True)

    fields = {
        "size": spot.grid.answerer.game.id.size,
        "position": rules.format(spot.position),
        "previous": _previous(spot),
        "to_move": rules.to_move(spot.position),
        **_known(found, found.value),
        "complete": found.is_complete,
        "move_count": spot.move_count if rules.lists_moves else None,
        "moves": [option(move) for move in found.moves],
        "scene": scene
        and {
            "places": scene.places,
            **scene.size._asdict(),
            "owners": scene.owners,
            "links": scene.links,
        },
        "text": None if scene else view.draw(spot.position),
        "notes": view.notes(spot.position),
    }
    return dict(to_json(fields))


def with_outcome(start: dict[str, Any], outcome: "gridsolve.Outcome") -> dict[str, Any]:
    """A published result may say more of the start than a short search can, and the pages must agree."""
    own = {name: value for name, value in to_json(outcome).items() if name in Verdict.model_fields}

    def marked(option: dict[str, Any]) -> dict[str, Any]:
        wins = option["move"] in outcome.winning_moves
        return {"wins": wins} | option if wins or outcome.moves_complete else option

    fields = start | own | {"moves": [*map(marked, start["moves"])]}
    is_whole = own.keys() - {"wins", "winner"}
    return dict(to_json(fields | {"settled": True, "bounds": None})) if is_whole else fields


def _known(found: Assessment, known: Known, of_move: bool = False) -> dict[str, Any]:
    kind, fields = found.spot.rules.kind, {"settled": found.is_settled(known)}
    if known is None:
        return fields
    has_span = isinstance(known, Bounds) and kind.shown[0] in ("margin", "score")
    bounds = sorted(end[0] for end in known) if has_span else None  # type: ignore[index]
    return {
        **fields,
        **to_json(verdict_of(kind, found.spot.mover, known, of_move)),
        "bounds": bounds,
    }


def _previous(spot: Spot) -> str | None:
    """A list of moves less its last word, or its last character where moves are written without spaces."""
    rules, text = spot.rules, spot.rules.format(spot.position)
    identity = rules.identity(spot.position)
    for shorter in [text.rpartition(" ")[0], *[text[:-1]] * text.isdecimal()] if text else ():
        with suppress(BadInput):
            earlier = rules.parse(shorter, spot.first)
            if rules.format(earlier) == shorter and any(
                rules.identity(child) == identity for _, child in _few_moves(spot, earlier)
            ):
                return shorter
    return None


def _few_moves(spot: Spot, position: Any) -> list[tuple[str, Any]]:
    return (
        spot.rules.moves(position)
        if spot.rules.move_count(position) <= _MOST_MOVES_RETRACED
        else []
    )
