"""The transposition tables grow within their memory, and keep what they know."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from gridsolve.core.amounts import MB
from gridsolve.core.ids import Options
from gridsolve.games.registry import open_game
from gridsolve.search import tables
from gridsolve.search.general.moves import BY_MOVES


def appraisal_of(name, size, **options):
    game = open_game(name, size, Options(**options))
    return game._appraise(game.rules.parse(""))


@pytest.mark.parametrize("most_bytes", [0, 3 * MB, 21 * MB, 100 * MB, 333 * MB])
def test_old_and_new_tables_together_stay_within_the_limit(most_bytes):
    grown = tables.Tables(BY_MOVES, most_bytes)
    sizes = [grown.arrays.transpositions.nbytes]
    while grown.nodes_until_growth < float("inf"):
        grown.count(grown.nodes_until_growth)
        sizes.append(grown.arrays.transpositions.nbytes)
    assert sizes[-1] > 0.7 * most_bytes
    assert sum(sizes[-2:]) <= max(most_bytes, 128)


@pytest.mark.parametrize(("name", "size"), [("cram", "4x7"), ("connect4", "4x4")])
def test_what_is_known_moves_to_the_larger_table(name, size):
    appraisal = appraisal_of(name, size)
    searcher = appraisal.game.searcher(100 * MB)
    first = searcher.bound(appraisal.node, 1)
    for one in searcher._tables.values():
        before = one.arrays
        one.count(one.nodes_until_growth)
        assert one.arrays.transpositions.size > before.transpositions.size
    nodes = searcher.nodes
    assert (searcher.bound(appraisal.node, 1), searcher.nodes) == (first, nodes)


def test_threads_search_on_while_their_tables_grow(monkeypatch):
    monkeypatch.setattr(tables, "_FIRST_BYTES", 1024)
    shared = appraisal_of("cram", "4x7", grundy=True).game.searcher(8 * MB)

    def grundy(_):
        appraisal = appraisal_of("cram", "4x7", grundy=True)
        appraisal.find_winner(shared.for_another_thread().bound, wants_value=False)
        return appraisal.known.low[2]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(grundy, range(4))) == [3] * 4
