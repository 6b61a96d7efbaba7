"""A distributed solver for games on large grids.

The names in `__all__` are the public API, and nothing else is.
"""

from importlib import import_module
from types import FunctionType
from typing import TYPE_CHECKING, Any

from gridsolve.errors import BadInput, Damaged, GridsolveError, NotSolved, OutOfTime, Unavailable
from gridsolve.version import __version__

if TYPE_CHECKING:
    from gridsolve.answers.board import Board
    from gridsolve.answers.evaluation import Evaluation
    from gridsolve.answers.outcomes import Outcome
    from gridsolve.answers.results import Answer, Move, Values
    from gridsolve.api.boards import board, evaluate
    from gridsolve.api.catalogs import Published, download, export, load_positions, published
    from gridsolve.api.checking import check, verify
    from gridsolve.api.managing import copy, remove, status
    from gridsolve.api.openspiel import openspiel_bot, openspiel_game
    from gridsolve.api.planning import plan
    from gridsolve.api.proving import prove, prove_many, prove_piles
    from gridsolve.api.querying import Oracle, open_grid, query
    from gridsolve.api.solving import resume, run_plan, solve, solve_all
    from gridsolve.api.tables import Table, open_table
    from gridsolve.api.winners import outcomes, plot_outcomes
    from gridsolve.authoring.rules import Rules
    from gridsolve.core.plain_data import to_json
    from gridsolve.core.source import Piece
    from gridsolve.datasets.training import TrainingData
    from gridsolve.inventory.status import Status
    from gridsolve.jobs.solving import Solved
    from gridsolve.runtime.progress import Progress
    from gridsolve.search.plan import ProofPlan
    from gridsolve.search.results import Proof, ProvedMove
    from gridsolve.tables.conformance import Conformance
    from gridsolve.tables.plan import Plan
    from gridsolve.tables.verify import Verification

# Each is loaded on first use, so that a command imports only what it needs.
# A function is then wrapped in the check of its arguments' types.
_HOMES = {
    "answers.board": "Board",
    "answers.evaluation": "Evaluation",
    "answers.outcomes": "Outcome",
    "answers.results": "Answer Move Values",
    "api.boards": "board evaluate",
    "api.catalogs": "Published download export load_positions published",
    "api.checking": "check verify",
    "api.managing": "copy remove status",
    "api.openspiel": "openspiel_bot openspiel_game",
    "api.planning": "plan",
    "api.proving": "prove prove_many prove_piles",
    "api.querying": "Oracle open_grid query",
    "api.solving": "resume run_plan solve solve_all",
    "api.tables": "Table open_table",
    "api.winners": "outcomes plot_outcomes",
    "authoring.rules": "Rules",
    "core.plain_data": "to_json",
    "core.source": "Piece",
    "datasets.training": "TrainingData",
    "inventory.status": "Status",
    "jobs.solving": "Solved",
    "runtime.progress": "Progress",
    "search.results": "Proof ProvedMove",
    "tables.conformance": "Conformance",
    "search.plan": "ProofPlan",
    "tables.plan": "Plan",
    "tables.verify": "Verification",
}

__all__ = [
    "Answer",
    "BadInput",
    "Board",
    "Conformance",
    "Damaged",
    "Evaluation",
    "GridsolveError",
    "Move",
    "NotSolved",
    "Oracle",
    "OutOfTime",
    "Outcome",
    "Piece",
    "Plan",
    "Progress",
    "Proof",
    "ProofPlan",
    "ProvedMove",
    "Published",
    "Rules",
    "Solved",
    "Status",
    "Table",
    "TrainingData",
    "Unavailable",
    "Values",
    "Verification",
    "__version__",
    "board",
    "check",
    "copy",
    "download",
    "evaluate",
    "export",
    "load_positions",
    "open_grid",
    "open_table",
    "openspiel_bot",
    "openspiel_game",
    "outcomes",
    "plan",
    "plot_outcomes",
    "prove",
    "prove_many",
    "prove_piles",
    "published",
    "query",
    "remove",
    "resume",
    "run_plan",
    "solve",
    "solve_all",
    "status",
    "to_json",
    "verify",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            public = getattr(import_module(f"gridsolve.{module}"), name)
            if isinstance(public, FunctionType):
                public = import_module("gridsolve.api.arguments").checked(public)
                public.__module__ = __name__  # This is where pickle looks for it.
            return globals().setdefault(name, public)
    raise AttributeError(f"module 'gridsolve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
