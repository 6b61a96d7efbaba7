"""The shuffle gives the table that one shard for each depth gives, by every way of travel."""

import itertools
from collections import Counter

import pytest

import gridsolve
from gridsolve.authoring.expander import Expander
from gridsolve.runtime.threads import Threads
from gridsolve.storage.depot import Depot
from gridsolve.storage.shared import store as shared_store
from gridsolve.tables import post
from gridsolve.tables.general.encoding import GeneralEncoding
from gridsolve.tables.solve import Solve
from tests.support.graphs import CASES, GAMES, GRAPH
from tests.support.interrupting import stop_after

PLAIN = {"export": False, "ray": False}


@pytest.fixture
def shuffling(monkeypatch):
    """Every layer asks for its values, and every parcel goes through a depot."""
    monkeypatch.setattr(GeneralEncoding, "gains_by_shuffle", lambda *_: True)
    monkeypatch.setattr(post, "SMALL_BYTES", 0)
    monkeypatch.setattr(Threads, "shares_memory", False)


@pytest.fixture
def elsewhere(monkeypatch):
    """The workers act as if they were on other machines."""
    monkeypatch.setattr(Threads, "is_local", False)


def graph(name, folder):
    file = folder / f"{name}.py"
    file.write_text(GRAPH.format(**GAMES[name] | {"span": 1}))
    return file


@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_each_kind_of_value_comes_back_whole(name, options, tmp_path, request):
    file, seeds = graph(name, tmp_path), range(1, 4)

    def digest(seed, encoding):
        data = tmp_path / f"encoding{encoding}"
        return gridsolve.solve(file, seed, encoding=encoding, data=data, **options, **PLAIN).digest

    expected = [digest(seed, 1) for seed in seeds]
    request.getfixturevalue("shuffling")
    assert [digest(seed, 1 + seed) for seed in seeds] == expected


@pytest.mark.parametrize("where", ["scratch", "through the driver", "folder", "bucket"])
def test_each_way_of_travel_leaves_nothing_behind(where, shuffling, tmp_path, solved, request):
    place = {"data": tmp_path / "data"}
    if where != "scratch":
        request.getfixturevalue("elsewhere")
    if where == "folder":
        place["store"] = str(tmp_path / "store")
    if where == "bucket":
        bucket, place["store"] = request.getfixturevalue("bucket"), "s3://bucket/run"
    got = gridsolve.solve("cram", "3x4", encoding=2, workers=3, **place, **PLAIN)
    assert got.digest == gridsolve.solve("cram", "3x4", data=solved, **PLAIN).digest
    assert gridsolve.verify("cram", "3x4", ray=False, **place).ok
    left = [*bucket.objects] if where == "bucket" else map(str, tmp_path.rglob("*"))
    assert not [name for name in left if "/parcels" in name]


def test_a_stop_after_any_task_resumes_to_the_same_table(shuffling, elsewhere, tmp_path):
    file = graph("scores", tmp_path)
    digest = gridsolve.solve(file, 5, data=tmp_path, **PLAIN).digest
    for tasks in itertools.islice(itertools.count(1, 9), 12):
        place = {"data": tmp_path / "data", "store": str(tmp_path / f"store{tasks}")}
        stop_after(tasks, file, 5, encoding=3, **place)
        assert gridsolve.solve(file, 5, **place, **PLAIN).digest == digest
        assert not list(tmp_path.glob(f"store{tasks}/**/parcels"))


def test_parcels_of_a_driver_that_still_seems_alive_go_when_the_table_is_sealed(
    shuffling, elsewhere, tmp_path, monkeypatch
):
    place = {"data": tmp_path / "data", "store": str(tmp_path / "store")}
    stop_after(6, "cram", "3x4", encoding=2, **place)
    assert list(tmp_path.glob("store/**/parcels/*"))
    monkeypatch.setattr(shared_store, "seems_alive", lambda driver: True)
    gridsolve.solve("cram", "3x4", **place, **PLAIN)
    assert not list(tmp_path.glob("store/**/parcels"))


def test_each_state_is_expanded_once_in_each_phase(shuffling, data, monkeypatch):
    expanded, each, phase = Counter(), Expander.each, [None]

    def counting(expander, rows, room):
        for expansion in each(expander, rows, room):
            expanded[phase[0]] += len(expansion.ends)
            yield expansion

    def begin(name, run):
        def running(solve, *arguments):
            phase[0] = name
            run(solve, *arguments)
            phase[0] = None

        return running

    monkeypatch.setattr(Expander, "each", counting)
    monkeypatch.setattr(Solve, "_discover", begin("discover", Solve._discover))
    monkeypatch.setattr(Solve, "_solve", begin("solve", Solve._solve))
    states = gridsolve.solve("cram", "4x4", encoding=4, workers=1, data=data, **PLAIN).states
    assert (expanded["discover"], expanded["solve"]) == (states, states)


def test_a_damaged_parcel_stops_the_run_and_loses_nothing(shuffling, data, solved, monkeypatch):
    put = Depot.put

    def spoiling(depot, name, parcels):
        deposits = put(depot, name, parcels)
        return {shard: one._replace(start=one.start + 1) for shard, one in deposits.items()}

    with monkeypatch.context() as patch, pytest.raises(gridsolve.Unavailable, match="damaged"):
        patch.setattr(Depot, "put", spoiling)
        gridsolve.solve("cram", "3x4", encoding=2, data=data, **PLAIN)
    (resumed,) = gridsolve.resume(data=data)
    assert resumed.digest == gridsolve.solve("cram", "3x4", data=solved, **PLAIN).digest
