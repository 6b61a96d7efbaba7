"""`--store DIR`.

What is particular to a bucket is in test_bucket.py, and real servers are in .ci/trials.
"""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

import gridsolve
from gridsolve.storage.shared import table as shared_table
from tests.support.interrupting import stop_after
from tests.support.namespaces import needs_namespaces

GRID, PLAIN = ("straight", "4x4"), {"export": False, "ray": False}


@pytest.fixture(autouse=True)
def _few_games_by_the_literal_rules(monkeypatch):
    monkeypatch.setattr("gridsolve.tables.verify._GAMES", 1)


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "the store")


@pytest.fixture
def digest(solved):
    return gridsolve.solve(*GRID, data=solved, export=False).digest


def shard_files(store):
    return sorted(Path(store).glob("shards/*/*/*.gridsolve"))


def versions(store):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in shard_files(store)}


@pytest.mark.parametrize(("grid", "tasks"), [(GRID, 1), (("wythoff", 3000), 2)])
def test_the_store_alone_is_enough_to_resume(
    grid, tasks, store, data, solved, tmp_path, monkeypatch
):
    stop_after(tasks, *grid, store=store, data=data, workers=3, memory="7GB")
    shutil.rmtree(data)
    before, (status,) = versions(store), gridsolve.status(store=store)
    assert (status.state, status.shards) == ("interrupted", tasks)
    with pytest.raises(gridsolve.NotSolved, match=r"resume .* --store"):
        gridsolve.verify(*grid, store=store)
    calm = gridsolve.solve(*grid, data=solved, export=False)
    monkeypatch.setenv("GRIDSOLVE_TASK_LOG", str(tmp_path / "log"))
    (resumed,) = gridsolve.resume(store=store, data=tmp_path / "elsewhere")
    assert (resumed.digest, resumed.parallelism) == (calm.digest, calm.parallelism)
    assert before.items() <= versions(store).items()
    steps = [path for path in shard_files(store) if path.parent.name != "carry"]
    assert len((tmp_path / "log").read_text().splitlines()) == len(steps) - tasks
    assert (
        gridsolve.copy(*grid, store=store, data=data).digest
        == gridsolve.verify(*grid, data=data).digest
    )


def test_a_table_in_a_store_serves_every_command(
    store, data, solved, digest, tmp_path, cli, monkeypatch
):
    monkeypatch.setattr(shared_table, "_PAGE_BYTES", 100)
    gridsolve.solve(*GRID, store=store, data=data, **PLAIN)
    assert not (data / "tables").exists()
    assert gridsolve.verify(*GRID, store=store).digest == digest
    for position in ("", "b2-c2", "a1-b1 c2-c3 c4-d4"):
        there, here = (
            gridsolve.query(*GRID, position, search=False, **one)
            for one in ({"store": store}, {"data": solved})
        )
        assert there == here
    for name, place in {"there": {"store": store}, "here": {"data": solved}}.items():
        gridsolve.export(*GRID, out=tmp_path / name, only=["states"], **place)
    there, here = (
        [file.read_bytes() for file in (tmp_path / name).glob("states/game=straight/*/*.parquet")]
        for name in ("there", "here")
    )
    assert there == here != []
    assert (
        cli("copy", *GRID, "--store", store, "--data", data, "--json").objects[0]["digest"]
        == digest
    )
    shutil.rmtree(store)
    assert gridsolve.verify(*GRID, data=data).digest == digest


def test_two_drivers_make_one_sound_table(store, digest, tmp_path):
    def drive(name):
        return gridsolve.solve(*GRID, store=store, data=tmp_path / name, workers=2, **PLAIN).digest

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(drive, "abc")) == [digest] * 3
    assert gridsolve.verify(*GRID, store=store).ok
    assert not list(Path(store).rglob("*draft"))


@pytest.mark.parametrize("seed", range(6))
def test_damage_is_found_and_repair_writes_only_what_is_lost(seed, store, data, digest):
    gridsolve.solve(*GRID, store=store, **PLAIN)
    random, notes = (
        Random(seed),
        [next(Path(store).rglob(f"{name}.gridsolve")) for name in ("seal", "receipts")],
    )
    before, victim = versions(store), notes[seed] if seed < 2 else random.choice(shard_files(store))
    content = bytearray(victim.read_bytes())
    content[random.randrange(len(content))] ^= 1 << random.randrange(8)
    victim.write_bytes([content, content[: len(content) // 2], b""][seed % 3])
    if seed == 5:
        victim.unlink()
    for command in (gridsolve.verify, gridsolve.copy):
        with pytest.raises(gridsolve.Damaged, match="--repair --store"):
            command(*GRID, store=store, data=data)
    assert gridsolve.status(data=data) == []
    assert gridsolve.solve(*GRID, store=store, repair=True, **PLAIN).digest == digest
    before.pop(victim, None)
    assert before.items() <= versions(store).items()


def test_only_our_own_objects_are_removed(store):
    gridsolve.solve(*GRID, store=store, **PLAIN)
    table = Path(store, "shards", "-".join(GRID))
    names = (
        "thesis.tex",
        "keys/notes.gridsolve",
        "keys/.old.gridsolve-draft",
        "../straight-2x2/header.gridsolve",
    )
    for name in names:
        (table / name).parent.mkdir(exist_ok=True)
        (table / name).write_text("mine")
    gridsolve.remove(*GRID, store=store)
    with pytest.raises(gridsolve.BadInput, match="left alone"):
        gridsolve.remove("straight", 2, store=store)
    with pytest.raises(gridsolve.BadInput, match="left alone"):
        gridsolve.solve("straight", 2, store=store, repair=True)
    left = {path: path.read_text() for path in Path(store).rglob("*") if path.is_file()}
    assert left == {(table / name).resolve(): "mine" for name in names}


@pytest.mark.parametrize("refusal", sorted({errno.EOPNOTSUPP, errno.ENOTSUP}))
def test_a_disk_with_no_links_and_passing_faults_will_do(refusal, store, digest, monkeypatch):
    faults = [errno.EIO, errno.ESTALE, errno.ENOSPC]

    def link(*arguments):
        code = faults.pop() if faults else refusal
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "hardlink_to", link)
    assert gridsolve.solve(*GRID, store=store, **PLAIN).digest == digest


@needs_namespaces
def test_a_full_store_loses_nothing(store, digest, cli):
    Path(store).mkdir()
    script = """
        store=$1; shift; mount -t tmpfs -o size=24k tmpfs "$store"
        "$@" --force; echo "full $?"; mount -o remount,size=20m "$store"; "$@"
    """
    prefix = ["unshare", "--mount", "sh", "-c", script, "sh", store]
    done = cli(
        "solve",
        *GRID,
        "--no-export",
        "--store",
        store,
        prefix=prefix,
        env={"GRIDSOLVE_STORE_SECONDS": "0"},
    )
    assert done.stdout.startswith("full 5") and digest in done.stdout
    assert f"The store {store} is full" in done.stderr


@pytest.mark.parametrize(
    "address",
    [
        "",
        "gs://bucket",
        "https://me:hunter2@host/bucket",
        "s3://me:hunter2@bucket/x",
        "s3://",
        "s3://b1/../x",
    ],
)
def test_a_bad_store_is_refused_and_not_quoted(address):
    with pytest.raises(gridsolve.BadInput, match="--store") as refusal:
        gridsolve.solve("straight", 2, store=address)
    assert "hunter2" not in str(refusal.value)


def test_every_folder_is_there_before_a_worker_looks_for_it(store):
    """NFS would remember for a minute that it was absent."""
    stop_after(0, *GRID, store=store)
    folders = {
        path.name for path in Path(store, "shards", "-".join(GRID)).iterdir() if path.is_dir()
    }
    assert folders == {"keys", "values", "carry"}
