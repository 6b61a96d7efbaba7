"""The one way in which `prove` shows a draw where positions repeat: by seeing all that follows."""

import math

from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.core.amounts import MB
from gridsolve.core.values import Bounds, is_exact
from gridsolve.search.appraisals import Appraise
from gridsolve.search.general.exhaustive_source import ExhaustiveSource
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Request

_MOST_BYTES = 500 * MB
"""With more, a search for a quick win would have to wait too long."""


def note_if_few_follow(
    rules: GeneralRuleset, appraise: Appraise[Played], request: Request, run: ProofRun
) -> None:
    """Put the values of a position and its moves in the ledger, if all that follows fits."""
    position = rules.parse(request.position, request.first)
    family = [position, *(child for _, child in rules.moves(position))]
    appraisals = [*map(appraise, family)]
    game = appraisals[0].game
    for appraisal in appraisals:
        appraisal.recall_nodes(lambda node: run.ledger.bounds(game.key(node)))
    if all(is_exact(one.known) for one in (appraisals if request.all_moves else appraisals[:1])):
        return

    source = ExhaustiveSource(rules, min(_MOST_BYTES, run.spare_bytes))
    values = source.assess(family, [None] * len(family), math.inf)
    run.count(source.states_solved)
    for appraisal, value in zip(appraisals, values, strict=True):
        if value is not None and not isinstance(value, Bounds):
            appraisal.recall(Bounds(value, value))
            key, number = game.key(appraisal.node), appraisal.window.lower
            run.ledger.note_verdict(key, number, True)
            run.ledger.note_verdict(key, number + 1, False)
