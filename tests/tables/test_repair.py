"""`solve --repair` deletes nothing sound before it has a replacement, and seals no gap."""

import errno
import os
import shutil
from pathlib import Path

import pytest

import gridsolve
from gridsolve.errors import BadRecord
from gridsolve.runtime import worker
from gridsolve.storage import lmdb_store
from gridsolve.storage.objects.folder import FolderObjects
from gridsolve.tables import frontiers, repair, tasks

GRID, PLAIN = ("straight", "4x4"), {"export": False, "ray": False, "workers": 1}


@pytest.fixture(autouse=True)
def _few_games_by_the_literal_rules(monkeypatch):
    monkeypatch.setattr("gridsolve.tables.verify._GAMES", 1)


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "store")


@pytest.fixture(params=["lmdb", "store"])
def place(request, data, store):
    """The arguments that say where the table lies."""
    return {"data": data, "store": store if request.param == "store" else None}


@pytest.fixture
def digest(solved):
    return gridsolve.solve(*GRID, data=solved, export=False).digest


def table_folder(place):
    shelf = Path(place["store"], "shards") if place["store"] else place["data"] / "tables"
    return shelf / "-".join(GRID)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def hide_from_workers(monkeypatch, hidden):
    """Workers find no object whose name has this text, and the driver finds them all."""
    read = FolderObjects.read

    def partial_read(objects, name, *part):
        return None if worker.on_threads() and hidden in name else read(objects, name, *part)

    monkeypatch.setattr(FolderObjects, "read", partial_read)


def solve_wrongly(place):
    """Leave a sealed table whose checksums all hold, and whose values are wrong."""
    solve = tasks._solve

    def wrong(*arguments):
        solution = solve(*arguments)
        solution.values[0][0] += 2
        return solution

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "_solve", wrong)
        patch.setattr("gridsolve.jobs.solving.outcome_of_table", stop)
        with pytest.raises(KeyboardInterrupt):
            gridsolve.solve(*GRID, **place, **PLAIN)
    return gridsolve.status(**place)[0].digest


def stop(*arguments):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("hidden", "words"), [("", "does not see the table"), ("/values/", "driver reads it whole")]
)
def test_what_only_a_worker_misses_is_no_damage(hidden, words, store, monkeypatch):
    gridsolve.solve(*GRID, store=store, **PLAIN)
    before = contents(store)
    hide_from_workers(monkeypatch, hidden)
    with pytest.raises(gridsolve.Unavailable, match=words):
        gridsolve.verify(*GRID, store=store, ray=False)
    with pytest.raises(gridsolve.Unavailable, match=words):
        gridsolve.solve(*GRID, store=store, repair=True, **PLAIN)
    assert contents(store) == before


def test_a_sound_table_outlasts_a_check_that_always_objects(place, digest, monkeypatch):
    def objecting(*arguments, **options):
        raise BadRecord("a position disagrees with brute force")

    gridsolve.solve(*GRID, **place, **PLAIN)
    names = contents(table_folder(place)).keys()
    with monkeypatch.context() as patch:
        patch.setattr(tasks, "check", objecting)
        with pytest.raises(gridsolve.Damaged, match="brute force"):
            gridsolve.solve(*GRID, repair=True, **place, **PLAIN)
    assert contents(table_folder(place)).keys() == names
    assert gridsolve.verify(*GRID, ray=False, **place).digest == digest


@pytest.mark.parametrize("then", ["repair", "remove"])
def test_a_wrong_table_stays_until_its_replacement_is_verified(
    then, place, digest, tmp_path, monkeypatch
):
    wrong = solve_wrongly(place)
    names, verify = contents(table_folder(place)).keys(), repair.verify_table

    def stop_at_the_replacement(location, *arguments):
        return stop() if "replacement" in location.store.name else verify(location, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(repair, "verify_table", stop_at_the_replacement)
        gridsolve.solve(*GRID, repair=True, **place, **PLAIN)
    assert [(one.state, one.digest) for one in gridsolve.status(**place)] == [("finished", wrong)]
    if then == "remove":
        gridsolve.remove(*GRID, **place)
        assert not table_folder(place).exists()
        return
    monkeypatch.setenv("GRIDSOLVE_TASK_LOG", str(tmp_path / "log"))
    assert gridsolve.solve(*GRID, repair=True, **place, **PLAIN).digest == digest != wrong
    assert "solve" not in (tmp_path / "log").read_text()
    assert contents(table_folder(place)).keys() == names
    assert gridsolve.verify(*GRID, ray=False, **place).digest == digest


def test_a_store_that_is_half_replaced_answers_nothing_until_it_is_repaired(
    store, digest, monkeypatch
):
    solve_wrongly({"store": store})
    write = FolderObjects.write

    def stop_at_the_values(objects, name, parts, replace=False):
        return stop() if replace and "/values/" in name else write(objects, name, parts, replace)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FolderObjects, "write", stop_at_the_values)
        gridsolve.solve(*GRID, store=store, repair=True, **PLAIN)
    with pytest.raises(gridsolve.Damaged, match="--repair"):
        gridsolve.verify(*GRID, store=store)
    assert gridsolve.solve(*GRID, store=store, repair=True, **PLAIN).digest == digest


def test_another_table_in_its_place_stays_until_the_replacement_exists(place, digest, monkeypatch):
    gridsolve.solve("straight", "3x4", **place, **PLAIN)
    folder = table_folder(place)
    shutil.copytree(folder.with_name("straight-3x4"), folder)
    before = contents(folder)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(frontiers.Backward, "take", stop)
        gridsolve.solve(*GRID, repair=True, **place, **PLAIN)
    assert before.items() <= contents(folder).items()
    assert gridsolve.solve(*GRID, repair=True, **place, **PLAIN).digest == digest
    assert gridsolve.verify(*GRID, ray=False, **place).ok


def test_a_file_that_cannot_be_opened_just_now_is_not_taken_for_empty(data, monkeypatch):
    def too_many_files(*arguments, **options):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    gridsolve.solve(*GRID, data=data, **PLAIN)
    (data / "tables/straight-4x4/seal").write_bytes(b"")
    before = contents(data / "tables")
    monkeypatch.setattr(lmdb_store, "PageTree", too_many_files)
    with pytest.raises(gridsolve.Unavailable, match="Too many files"):
        gridsolve.solve(*GRID, data=data, repair=True, **PLAIN)
    assert contents(data / "tables") == before


@pytest.mark.parametrize(
    ("frontier", "step"), [(frontiers.Forward, "discovered"), (frontiers.Backward, "solved")]
)
def test_a_table_with_a_shard_that_never_became_ready_is_not_sealed(
    frontier, step, place, digest, monkeypatch
):
    take, taken = frontier.take, []

    def only_one(self):
        if taken:
            return None
        taken.append(take(self))
        return taken[0]

    with (
        monkeypatch.context() as patch,
        pytest.raises(gridsolve.Damaged, match=f"could not be {step}"),
    ):
        patch.setattr(frontier, "take", only_one)
        gridsolve.solve(*GRID, **place, **PLAIN)
    assert [one.state for one in gridsolve.status(**place)] == ["interrupted"]
    assert gridsolve.resume(**place)[0].digest == digest


def test_a_table_whose_last_object_never_reached_the_store_is_not_sealed(
    store, digest, monkeypatch
):
    write, keys_written, values_written = FolderObjects.write, [], []

    def lose_the_last_values(objects, name, *arguments):
        if "/keys/" in name:
            keys_written.append(name)
        if "/values/" in name:
            values_written.append(name)
            if len(values_written) == len(keys_written):
                return
        write(objects, name, *arguments)

    with monkeypatch.context() as patch, pytest.raises(gridsolve.Damaged, match="is missing"):
        patch.setattr(FolderObjects, "write", lose_the_last_values)
        gridsolve.solve(*GRID, store=store, **PLAIN)
    assert [one.state for one in gridsolve.status(store=store)] == ["interrupted"]
    assert gridsolve.resume(store=store)[0].digest == digest


@pytest.mark.parametrize(("grid", "encoding"), [(("articulated", "4x4"), 1), (("cram", "3x4"), 3)])
def test_only_a_lost_shard_in_the_middle_is_discovered_again(grid, encoding, tmp_path, monkeypatch):
    options = {"store": str(tmp_path / "store"), "encoding": encoding, **PLAIN}
    digest = gridsolve.solve(*grid, **options).digest
    keys = sorted(tmp_path.glob("store/shards/*/keys/*"))
    keys[len(keys) // 2].write_bytes(b"lost")
    monkeypatch.setenv("GRIDSOLVE_TASK_LOG", str(tmp_path / "tasks"))
    assert gridsolve.solve(*grid, repair=True, **options).digest == digest
    assert (tmp_path / "tasks").read_text().split().count("discover") == 1
