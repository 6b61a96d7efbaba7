"""A distributed solver for games on large grids. The names in `__all__` are the public API, and nothing else is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gridsolve.errors import BadInput, Damaged, GridsolveError, NotSolved, Unavailable
from gridsolve.version import __version__

if TYPE_CHECKING:
    from gridsolve.api import (
        Answer,
        Conformance,
        Move,
        Outcome,
        Plan,
        Progress,
        Proof,
        ProvedMove,
        Published,
        Rules,
        Solved,
        Status,
        Table,
        Values,
        Verification,
        check,
        download,
        export,
        open_table,
        outcomes,
        plan,
        plot_outcomes,
        prove,
        prove_piles,
        published,
        query,
        remove,
        resume,
        run_plan,
        solve,
        solve_all,
        status,
        to_json,
        verify,
    )

__all__ = [
    "Answer",
    "BadInput",
    "Conformance",
    "Damaged",
    "GridsolveError",
    "Move",
    "NotSolved",
    "Outcome",
    "Plan",
    "Progress",
    "Proof",
    "ProvedMove",
    "Published",
    "Rules",
    "Solved",
    "Status",
    "Table",
    "Unavailable",
    "Values",
    "Verification",
    "__version__",
    "check",
    "download",
    "export",
    "open_table",
    "outcomes",
    "plan",
    "plot_outcomes",
    "prove",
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
    # Loaded on first use, so that `gridsolve --help` and a worker's imports stay quick.
    if name in __all__:
        return getattr(import_module("gridsolve.api"), name)
    raise AttributeError(f"module 'gridsolve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
