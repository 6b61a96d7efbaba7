"""The routes that say which games the server has, and who wins each size of them.

A route's docstring is published as its description in /openapi.json.
"""

import functools

from fastapi import APIRouter

import gridsolve
from gridsolve.answers.outcomes import sides_of
from gridsolve.core.parameters import read_params
from gridsolve.core.plain_data import to_json
from gridsolve.datasets.families import shipped_families
from gridsolve.games.guides import IN_ARENA
from gridsolve.games.registry import default_params, formula_of, open_game, params_of
from gridsolve.web import schemas
from gridsolve.web.grids import Grids
from gridsolve.web.refusals import documented
from gridsolve.web.schemas import GameName, Set
from gridsolve.web.served import ServedGame, ServedGames
from gridsolve.web.turns import side_names

_SAFE_PAIRS_LISTED = 16


def game_routes(grids: Grids, served: ServedGames) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Games"])

    @functools.cache
    def all_rules() -> schemas.AllRules:
        return schemas.AllRules(games=[_rules_of(game) for game in served.by_name.values()])

    @router.get(
        "/outcomes", response_model_exclude_none=True, responses=documented({400: "A bad game."})
    )
    async def outcomes(game: GameName, assigned: Set = None) -> schemas.Outcomes:
        """Who wins each size, from the tables and proofs here and the results that ship with
        gridsolve.
        """
        chosen, params = served.find(game), read_params(assigned)
        found = await grids.outcomes(chosen.source, params)
        if sizes := chosen.guide.sizes_by_formula:
            found = found + await grids.outcomes(chosen.source, params, sizes)
        players = next(one.players for one in all_rules().games if one.game == chosen.name)
        by_size = {one.size: _outcome_fields(one, players) for one in found}
        families = () if params_of(chosen.source, params) else shipped_families(chosen.source)
        formula = formula_of(chosen.source)
        pairs = formula.first_safe_pairs(_SAFE_PAIRS_LISTED) if formula else []
        return schemas.Outcomes(
            outcomes=[by_size[size] for size in sorted(by_size, key=sides_of)],
            families=[schemas.Family(size=one.size, words=one.words) for one in families],
            safe_piles=[f"{smaller},{larger}" for smaller, larger in pairs] or None,
        )

    @router.get("/rules", response_model_exclude_none=True, responses=documented({}))
    def rules() -> schemas.AllRules:
        """The games that this server has, and how each is played."""
        return all_rules()

    return router


def _outcome_fields(outcome: "gridsolve.Outcome", players: list[str]) -> schemas.Outcome:
    if outcome.result == "draw":
        side = None
    elif outcome.winner:
        side = players.index(outcome.winner)
    else:
        side = 0 if outcome.wins else 1
    return schemas.Outcome.model_validate(to_json(outcome) | {"winning_side": side})


def _rules_of(served: ServedGame) -> schemas.Rules:
    guide = served.guide
    game = open_game(served.source, guide.size)
    rules = game.rules
    signs = game.view.diagram_signs(rules.parse(""))
    return schemas.Rules(
        **{
            name: value for name, value in vars(guide).items() if name in schemas.Rules.model_fields
        },
        game=served.name,
        title=rules.title,
        players=list(rules.players),
        sides=side_names(rules),
        starters=list(rules.starters),
        measure=rules.kind.shown[0],
        signs="".join(signs),
        sign_owners=list(signs.values()),
        diagram_needs_mover=rules.diagram_needs_mover,
        arena=served.name in IN_ARENA,
        params=default_params(served.source),
    )
