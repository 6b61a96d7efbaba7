"""`prove --store`: the store alone is enough to resume, show, export and remove a proof."""

import time

import pytest

import gridsolve
from gridsolve.search import splitting
from gridsolve.storage.place import Place
from gridsolve.storage.shared import proofs as shared_proofs
from tests.support.interrupting import stop_proof

GRID = "articulated", "5x6"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 500)
    monkeypatch.setattr(shared_proofs, "HEARTBEAT_SECONDS", 0.3)
    return str(tmp_path / "store")


def journal_of(tmp_path, grid="articulated-5x6"):
    return sorted((tmp_path / "store/proofs" / grid / "journal").iterdir())


def test_a_proof_goes_on_from_the_store_alone(store, tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "_COMMIT_SECONDS", 0)
    monkeypatch.setattr(shared_proofs, "_LONGEST_JOURNAL", 5)
    calm = gridsolve.prove(*GRID, workers=1, data=tmp_path / "calm")
    stop_proof(*GRID, nodes=calm.nodes // 2, store=store, data=tmp_path / "lost")
    assert gridsolve.status(data=tmp_path / "lost") == []
    assert 1 <= len(journal_of(tmp_path)) <= 5 < gridsolve.status(store=store)[0].shards

    place = {"store": store, "data": tmp_path / "other"}
    (stopped,) = gridsolve.status(**place)
    assert (stopped.kind, stopped.state) == ("proof", "interrupted")
    (proof,) = gridsolve.resume(**place)
    assert proof.winner == calm.winner
    assert gridsolve.prove(*GRID, **place).nodes == 0
    assert len(journal_of(tmp_path)) == 1

    grid = gridsolve.open_grid(*GRID, solve_tiny=False, **place)
    assert grid.assess(search=False).winner == calm.winner
    (entry,) = gridsolve.export(out=tmp_path / "catalog", **place)
    assert entry.outcome.winner == calm.winner

    notes = tmp_path / "store/proofs/articulated-5x6/journal/notes.txt"
    notes.write_text("mine")
    assert [one.kind for one in gridsolve.remove(*GRID, proofs_only=True, **place)] == ["proof"]
    assert [path for path in (tmp_path / "store").rglob("*") if path.is_file()] == [notes]


def test_a_proof_in_a_store_starts_from_the_one_in_the_data_directory(store, data):
    local = gridsolve.prove(*GRID, data=data)
    shared = gridsolve.prove(*GRID, data=data, store=store)
    assert (shared.winner, shared.nodes) == (local.winner, 0)


def test_local_proofs_still_answer_beside_a_store(store, data, tmp_path):
    winner = gridsolve.prove(*GRID, data=data).winner
    grid = gridsolve.open_grid(*GRID, data=data, store=store, solve_tiny=False)
    assert grid.assess(search=False).winner == winner
    (entry,) = gridsolve.export(data=data, store=store, out=tmp_path / "catalog")
    assert entry.outcome.winner == winner


def test_damage_names_the_command_that_removes_it(store, tmp_path, cli):
    gridsolve.prove("straight", 4, store=store)
    (commit,) = journal_of(tmp_path, "straight-4x4")
    commit.write_bytes(commit.read_bytes()[:-1])
    assert [one.state for one in gridsolve.status(store=store)] == ["damaged"]
    with pytest.raises(gridsolve.Damaged, match=f"remove straight 4x4 --proofs --store {store}"):
        gridsolve.prove("straight", 4, store=store)
    cli("remove", "straight", "4x4", "--proofs", "--store", store, "--yes")
    assert "Flats wins" in cli("prove", "straight", "4x4", "--store", store).stdout


def test_a_live_driver_keeps_others_out_and_a_dead_one_does_not(store):
    gridsolve.prove("straight", 4, store=store)
    kept = Place.of(None, store).proofs_of("straight-4x4")
    with kept.locked():
        for job in (gridsolve.prove, gridsolve.remove):
            with pytest.raises(gridsolve.Unavailable, match="another process is proving it"):
                job("straight", 4, store=store)
        assert gridsolve.resume(store=store) == []
    kept._write_note(b"driver", {"host": "elsewhere", "process": 1, "time": time.time()})
    assert gridsolve.prove("straight", 4, margin=True, store=store).margin == 2


def test_a_journal_that_never_got_its_header_is_not_believed(store, tmp_path):
    first = gridsolve.prove("straight", 4, store=store)
    (tmp_path / "store/proofs/straight-4x4/header.gridsolve").unlink()
    assert gridsolve.prove("straight", 4, store=store).nodes == first.nodes > 0
