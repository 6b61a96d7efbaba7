import subprocess
import sys

import pytest

from gridsolve.core.size import Size
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.problem import weights_file
from gridsolve.games.flats.search.searcher import GridSearcher
from gridsolve.search.pots.network import load_weights


@pytest.mark.slow
def test_a_short_fit_beats_no_weights_and_changes_no_answer(tmp_path):
    file = tmp_path / "weights.npz"
    command = [
        sys.executable,
        "-m",
        "gridsolve.games.flats.search.fitting",
        "straight",
        file,
        "--effort",
        "0.01",
    ]
    subprocess.run(command, check=True, capture_output=True)
    weights = load_weights(file)
    fitted, blind = (
        GridSearcher(Size(6, 6), False, 1 << 22, weights=one) for one in (weights, weights * 0)
    )
    assert [searcher.at_least(Node(0, 0, False, 0), 1) for searcher in (fitted, blind)] == [
        True,
        True,
    ]
    assert 3 * fitted.nodes < blind.nodes


def test_a_long_search_refits_its_own_weights_and_changes_no_answer():
    shipped = load_weights(weights_file(True))
    before = shipped.copy()
    refitting, fixed = (
        GridSearcher(Size(6, 7), True, 1 << 25, weights=one) for one in (None, shipped)
    )
    start = Node(0, 0, True, 0)
    assert refitting.at_least(start, 1) is fixed.at_least(start, 1) is False
    assert (refitting.search.problem.setup[1] != before).any()
    assert (shipped == before).all()
