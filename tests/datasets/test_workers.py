"""Workers write the files, during the solve and after it, to a folder or to a bucket."""

import json
import threading
from types import SimpleNamespace

import pytest

import gridsolve
from gridsolve.datasets import states
from gridsolve.datasets.homes.folder import FolderHome
from gridsolve.errors import Unavailable
from gridsolve.runtime.threads import Threads
from gridsolve.storage.objects.folder import FolderObjects
from gridsolve.storage.objects.s3 import BucketObjects
from gridsolve.storage.shared import heartbeat
from gridsolve.storage.shared.lease import Lease, leased
from gridsolve.tables import solve

GRID = "articulated", "4x4"
QUICK = {"ray": False, "positions": 300}
OUT = "s3://bucket/my catalog"


@pytest.fixture(autouse=True)
def _small_files(monkeypatch):
    monkeypatch.setattr(states, "_MOST_ROWS_PER_FILE", 1000)
    monkeypatch.setattr("gridsolve.datasets.positions._MOVES_PER_SLICE", 100)
    monkeypatch.setattr("gridsolve.datasets.positions._SLICES_PER_GROUP", 10)


def data_files(manifest):
    files = [file for entry in json.loads(manifest)["tables"] for file in entry["files"]]
    return [file for file in files if not file["path"].startswith("outcomes")]


def files_in(catalog):
    assert sorted(path.name for path in catalog.glob(".*")) == []
    return data_files((catalog / "manifest.json").read_text())


@pytest.fixture
def expected(export, tmp_path):
    export(*GRID, tmp_path / "expected", positions=300, workers=1)
    return files_in(tmp_path / "expected")


@pytest.fixture
def staged_at_the_seal(monkeypatch, catalog):
    counts, summary_of = [], solve.summary_of

    def counting(*arguments):
        counts.append(len(list(catalog.glob(".exporting-*/*.staged"))))
        return summary_of(*arguments)

    monkeypatch.setattr(solve, "summary_of", counting)
    return counts


@pytest.mark.parametrize("where", ["here", "beside the catalog", "on another disk"])
def test_any_workers_write_the_same_files(
    where, expected, staged_at_the_seal, catalog, data, monkeypatch
):
    monkeypatch.setattr(Threads, "is_local", where == "here")
    if where == "on another disk":
        monkeypatch.setattr(FolderHome, "is_reachable", lambda *_: False)
    gridsolve.solve(*GRID, workers=8, data=data, out=catalog, **QUICK)
    assert staged_at_the_seal[-1] > 1
    assert files_in(catalog) == expected


def test_a_full_catalog_does_not_stop_the_solve(expected, catalog, data, monkeypatch):
    def full(*_):
        raise Unavailable("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="full"):
        patch.setattr(FolderHome, "stage", full)
        gridsolve.solve(*GRID, workers=8, data=data, out=catalog, **QUICK)
    assert gridsolve.open_table(*GRID, data=data, solve_tiny=False).states
    gridsolve.resume(data=data)
    assert files_in(catalog) == expected


def test_remove_takes_the_files_of_an_unfinished_export(catalog, data, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(solve, "summary_of", lambda *_: 1 / 0)
        gridsolve.solve(*GRID, workers=8, data=data, out=catalog, **QUICK)
    assert list(catalog.glob(".exporting-*/*.staged"))
    gridsolve.remove(*GRID, data=data)
    assert not list(catalog.iterdir())


def test_a_catalog_in_a_bucket_is_valid_at_every_moment(expected, bucket, export, data, cli):
    export("straight", "3x3", OUT)
    objects, faults = bucket.objects, []

    def check(method, name):
        for entry in json.loads(objects["my catalog/manifest.json"])["tables"]:
            faults.extend(
                one for one in entry["files"] if f"my catalog/{one['path']}" not in objects
            )

    bucket.fault = check
    export(*GRID, OUT, positions=20)
    assert export(*GRID, OUT, positions=300).exported_to == OUT
    assert not faults
    listed = data_files(objects["my catalog/manifest.json"])
    assert [file for file in listed if "articulated" in file["path"]] == expected
    assert len(objects) == len(listed) + len(["two outcomes", "", "the manifest", "the card"])

    before = dict(objects)
    del objects["my catalog/manifest.json"]
    bucket.fault = lambda method, name: None
    export("straight", "3x3", OUT)
    assert objects == before

    cli("download", *GRID, "--from", OUT, "--data", data)
    assert gridsolve.verify(*GRID, data=data, ray=False).ok


def test_a_bucket_with_a_readme_of_its_own_is_left_alone(bucket, export):
    bucket.objects["my catalog/README.md"] = b"mine"
    with pytest.raises(gridsolve.BadInput, match="README"):
        export("straight", "3x3", OUT)
    assert bucket.objects == {"my catalog/README.md": b"mine"}


def test_writers_of_a_bucket_take_turns(bucket, monkeypatch):
    monkeypatch.setattr("gridsolve.storage.shared.lease.HEARTBEAT_SECONDS", 0.1)
    objects, inside, most_inside = BucketObjects(OUT), [], []
    dead = {"host": "elsewhere", "process": 1, "time": 0}
    bucket.objects["my catalog/.lease/dead.gridsolve"] = json.dumps(dead).encode()

    def write():
        with leased(objects, ".lease", "busy", 200):
            inside.append(None)
            objects.has("anything")
            most_inside.append(len(inside))
            inside.pop()

    writers = [threading.Thread(target=write) for _ in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert (most_inside, bucket.objects) == ([1] * 4, {})
    with leased(objects, ".lease", "busy", 0), pytest.raises(Unavailable, match="busy"):
        leased(objects, ".lease", "busy", 0).__enter__()


def test_a_lease_has_lapsed_if_its_renewal_arrives_too_late(tmp_path, monkeypatch):
    objects, clock = FolderObjects(str(tmp_path)), [1000.0]
    monkeypatch.setattr(heartbeat, "time", SimpleNamespace(time=lambda: clock[0]))
    lease = Lease(objects, ".lease", "busy")
    assert lease.try_to_take()
    clock[0] += 27
    monkeypatch.setattr(objects, "write", lambda *_, **__: clock.__setitem__(0, clock[0] + 13))
    lease._beat()
    with pytest.raises(Unavailable, match="busy"):
        lease.require_held()
