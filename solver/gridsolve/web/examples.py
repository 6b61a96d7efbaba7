"""An example request for each route. /openapi.json has them as `x-example`, and /docs shows them.

ID stands for the id of a game.
"""

from typing import Any, NamedTuple

from gridsolve.games.guides import GUIDES, IN_ARENA

_GAME = IN_ARENA[0]
_GRID = f"game={_GAME}&size={GUIDES[_GAME].size}"
_MOVES = GUIDES[_GAME].example.split()
_POSITION = f"{_GRID}&position={'+'.join(_MOVES)}"


class Example(NamedTuple):
    query: str = ""
    body: dict[str, Any] | None = None


EXAMPLES = {
    "GET /api/query": Example(_POSITION),
    "POST /api/query": Example(
        body={
            "game": _GAME,
            "size": GUIDES[_GAME].size,
            "positions": [_MOVES[0], f"{' '.join(_MOVES)} my label"],
        }
    ),
    "GET /api/position": Example(f"{_POSITION}&seconds=1"),
    "GET /api/reply": Example(_POSITION),
    "GET /api/preparation": Example(f"{_POSITION}&wait=1"),
    "GET /api/outcomes": Example(f"game={_GAME}"),
    "GET /api/rules": Example(),
    "GET /api/opponents": Example(_GRID),
    "POST /api/games": Example(body={"name": "my-bot", "game": _GAME, "size": GUIDES[_GAME].size}),
    "GET /api/games": Example("status=waiting&limit=10"),
    "GET /api/seat": Example(),
    "POST /api/games/{id}/cancel": Example(),
    "POST /api/games/{id}/join": Example(body={"name": "other-bot"}),
    "GET /api/games/{id}/seat": Example(),
    "POST /api/games/{id}/moves": Example(body={"move": _MOVES[0]}),
    "GET /api/games/{id}": Example("after=1"),
    "POST /api/games/{id}/resign": Example(),
    "GET /api/games/{id}/review": Example("seconds=2"),
    "POST /api/games/{id}/rematch": Example(),
    "GET /api/standings": Example("order=rating&limit=10"),
}


def with_examples(openapi: dict[str, Any]) -> dict[str, Any]:
    """Add the examples to an OpenAPI description, and return it."""
    for path, operations in openapi["paths"].items():
        for method, operation in operations.items():
            query, body = EXAMPLES[f"{method.upper()} {path}"]
            address = path.replace("{id}", "ID") + (f"?{query}" if query else "")
            operation["x-example"] = {"address": address, "body": body}
    return openapi
