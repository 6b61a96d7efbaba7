import pytest

import gridsolve
from tests.static_host import catalog, host, other_host  # noqa: F401

SUBTRACTION = """
from gridsolve import Rules


class Subtraction(Rules):
    def __init__(self, pile):
        self.pile = pile

    def roots(self):
        return [self.pile]

    def moves(self, state):
        return [(f"take{taken}", state - taken) for taken in (1, 3, 4) if taken <= state]

    def depth(self, state):
        return self.pile - state
"""


@pytest.fixture(scope="session")
def game_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("game") / "subtraction.py"
    path.write_text(SUBTRACTION)
    return path


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """Exports a grid into a catalog and returns its `Solved`.

    Each grid is solved once, in `export.data`.
    """

    def run(game, size, out, positions=50, **options):
        return gridsolve.solve(
            game, size, data=run.data, ray=False, out=out, positions=positions, **options
        )

    run.data = tmp_path_factory.mktemp("publisher")
    return run
