"""Turns a position, with what is known of it, into the JSON that a page draws."""

from dataclasses import replace
from typing import Any

from gridsolve.answers.ranking import Ranking
from gridsolve.core.plain_data import to_json
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.values import Bounds, Known, verdict_of
from gridsolve.core.view import Scene
from gridsolve.web.assessments import Assessment
from gridsolve.web.forecasts import Forecast, outcome_of
from gridsolve.web.schemas import Verdict
from gridsolve.web.turns import Turns, side_names

_WORST_FIRST = "loses", "draws", None, "wins"
"""The outcomes of moves. One that is open may still win."""


def described(found: Assessment, turns: Turns, forecast: Forecast) -> dict[str, Any]:
    """Return the fields of `schemas.Position`."""
    asked = found.asked
    rules, game = asked.rules, asked.grid.answerer.game
    scene = game.view.scene(asked.position) if rules.lists_moves else None
    if scene and not rules.players and turns.movers[0] == 1:
        scene = _with_sides_swapped(scene)
    is_over = rules.lists_moves and not asked.move_count
    mover_name = side_names(rules)[turns.mover]
    fields = {
        "size": game.id.size,
        "position": rules.format(asked.position),
        **_fields_of_the_past(rules, turns),
        "to_move": rules.to_move(asked.position),
        "mover": turns.mover,
        **_verdict_fields(found, found.value, is_decided=forecast.winner is not None),
        **_fields_of_the_forecast(rules, turns, forecast),
        "ending": rules.why_over(asked.position, mover_name) if is_over else None,
        "complete": found.is_complete,
        "move_count": asked.move_count if rules.lists_moves else None,
        "moves": _options(found, turns, forecast, scene),
        "scene": _scene_fields(scene) if scene else None,
        "text": None if scene else game.view.draw(asked.position),
        "notes": game.view.notes(asked.position),
        "explanations": game.view.explanations(asked.position),
    }
    if not rules.lists_moves and forecast.winner is not None:
        # On a grid too long to play, a search could add nothing to the winner.
        fields |= {"settled": True, "complete": True}
    return dict(to_json(fields))


def _fields_of_the_past(rules: Ruleset[Any], turns: Turns) -> dict[str, Any]:
    positions = turns.trace.positions
    fresh = rules.fresh_start(positions[-1])
    fields: dict[str, Any] = {
        "new_game": "" if rules.names_positions else rules.format(fresh),
        "starter": rules.to_move(positions[0]) if len(rules.starters) > 1 else None,
    }
    if len(positions) > 1:
        fields |= {"previous": rules.format(positions[-2]), "previous_mover": turns.movers[-2]}
    return fields


def _fields_of_the_forecast(
    rules: Ruleset[Any], turns: Turns, forecast: Forecast
) -> dict[str, Any]:
    """Return who wins, and whatever else a published result says."""
    fields: dict[str, Any] = {}
    if forecast.published_verdict:
        published = to_json(forecast.published_verdict)
        fields = {name: published[name] for name in Verdict.model_fields if name in published}
        has_exact_value = bool(fields.keys() - {"wins", "winner"})
        if has_exact_value:
            fields |= {"settled": True, "bounds": None}
    if forecast.winner is not None:
        fields["winning_side"] = forecast.winner
        fields["wins"] = forecast.winner == turns.mover
        fields["winner"] = rules.players[forecast.winner] if rules.players else None
    return fields


def _options(
    found: Assessment, turns: Turns, forecast: Forecast, scene: Scene | None
) -> list[dict[str, Any]]:
    """Return the fields of `schemas.Option` for each listed move."""
    rules = found.asked.rules
    ranking = Ranking(rules, found.asked.position)

    def goodness(move: str) -> tuple[object, ...]:
        """The outcome counts first. Among moves with the same, one with no value comes last."""
        by_outcome = _WORST_FIRST.index(forecast.moves[move])
        known = found.moves[move]
        if known is None:
            return (by_outcome,)
        return by_outcome, ranking.rank(known)

    best_first = sorted(found.moves, key=goodness, reverse=True)
    ranks = {move: rank for rank, move in enumerate(best_first)}

    def option(move: str) -> dict[str, Any]:
        child, outcome = found.children[move], forecast.moves[move]
        fields = {
            "move": move,
            "position": rules.format(child),
            "next_mover": turns.mover_in(child),
            "rank": ranks[move],
            **_verdict_fields(found, found.moves[move], is_decided=bool(outcome), of_move=True),
        }
        if outcome:
            fields |= {"outcome": outcome, "wins": outcome == "wins"}
        if scene:
            fields |= {"places": scene.moves.get(move), "drop": scene.drops.get(move)}
        return fields

    return [option(move) for move in found.moves]


def _with_sides_swapped(scene: Scene) -> Scene:
    """Return the scene of a game without names, as it is if Player 2 made its first move."""
    return replace(
        scene,
        owners=tuple(1 - owner if owner >= 0 else owner for owner in scene.owners),
        links=tuple((first, second, 1 - player) for first, second, player in scene.links),
    )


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
        "last": scene.last,
        "deciding": scene.deciding,
    }


def _verdict_fields(
    found: Assessment, known: Known, is_decided: bool, of_move: bool = False
) -> dict[str, Any]:
    """Return the fields of `schemas.Known`, for the position or for one of its moves.

    Where the forecast has decided the winner, bounds that leave that open would only mislead.
    """
    kind = found.asked.rules.kind
    fields = {"settled": found.is_settled(known)}
    if known is None or (is_decided and not outcome_of(kind, found.asked.mover, known, of_move)):
        return fields
    has_span = isinstance(known, Bounds) and kind.shown[0] in ("margin", "score")
    bounds = sorted(end[0] for end in known) if has_span else None  # type: ignore[index]
    return {
        **fields,
        **to_json(verdict_of(kind, found.asked.mover, known, of_move)),
        "bounds": bounds,
    }
