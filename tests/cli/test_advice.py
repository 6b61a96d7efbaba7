"""Each command that a message suggests does what the message says.

test_resuming.py has those of a stop.
"""

import re

import pytest

import gridsolve
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_store import LmdbStore
from gridsolve.storage.table_store import Room
from tests.support.interrupting import interrupted

HERE = "--data 'my data'"


def advice_of(output):
    return re.findall("`(gridsolve .*?)`", output)[-1]


@pytest.mark.parametrize(
    ("command", "code", "result"),
    [
        (f"verify straight 3x3 {HERE}", 3, "Flats wins"),
        (
            f"verify cram 2x3 --grundy --misere --start a1-b1 {HERE} --store 'my store'",
            3,
            "cram 2x3 misère from a1-b1",
        ),
        (f"export straight 3x3 {HERE}", 3, "Flats wins"),
        (f"resume straight 3x3 {HERE}", 3, "Flats wins"),
        (f"status {HERE}", 0, "Flats wins by 1"),
        (f"status straight {HERE}", 0, "Nothing is solved"),
        (f"query straight 3x1000 a1-b1 {HERE}", 2, "straight 3x1000: Flats wins"),
        (f"solve straight 3x22 {HERE}", 2, "straight 3x22: Flats wins"),
        (f"verify straight 3x22 {HERE}", 3, "straight 3x22: Flats wins"),
        (
            f"query articulated 5x6 'a1-b1 c3-c4 d2-e2 e4-e5 a4-b4 b2-b3' --no-search {HERE}",
            3,
            "wins",
        ),
        ("prove slopes 2x3", 2, "wins"),
        ("download straight 40x40", 2, None),
        ("download cram 2x11", 3, "articulated"),
        ("solve", 2, "Flats wins by 1"),
    ],
)
def test_a_refusal_suggests_a_command_that_works(run, command, code, result):
    output = run(f"gridsolve {command}", code)
    if result is None:
        assert "`gridsolve" not in output
    else:
        assert result in run(advice_of(output))


def test_piles_that_are_too_large_for_a_table(run):
    advice = advice_of(run("gridsolve solve wythoff 600000", 2))
    assert "loses" in run(advice.replace("A,B", "3,5"))


def test_an_unfinished_table(run, tmp_path):
    interrupted("straight", "4x4", tmp_path / "my data", commits=1)
    assert "Flats wins by 2" in run(advice_of(run(f"gridsolve verify straight 4x4 {HERE}", 3)))


def test_a_busy_table(run, tmp_path):
    interrupted("straight", "4x4", tmp_path / "my data", commits=1)
    data = DataDirectory(tmp_path / "my data")
    with data.locked(data.tables / "straight-4x4"):
        for command, code in (("verify", 3), ("solve", 5)):
            assert "running" in run(
                advice_of(run(f"gridsolve {command} straight 4x4 {HERE}", code))
            )


def test_a_damaged_table(run, tmp_path):
    run(f"gridsolve solve cram 2x4 --misere --no-export {HERE}")
    (tmp_path / "my data/tables/cram-2x4-misere/seal").write_bytes(b"damaged")
    run(advice_of(run(f"gridsolve query cram 2x4 --misere {HERE}", 4)))
    assert "is sound" in run(f"gridsolve verify cram 2x4 --misere {HERE}")


def test_damaged_proofs(run, tmp_path):
    run(f"gridsolve prove straight 3x3 {HERE}")
    (tmp_path / "my data/proofs/straight-3x3/table.lmdb").write_bytes(b"damaged")
    run(advice_of(run(f"gridsolve prove straight 3x3 {HERE}", 4)) + " --yes")
    assert "Flats wins" in run(f"gridsolve prove straight 3x3 {HERE}")


def test_a_disk_that_is_too_small_for_the_table(run, monkeypatch):
    monkeypatch.setattr(LmdbStore, "room", lambda store: Room(10, None))
    assert "Flats wins" in run(advice_of(run(f"gridsolve solve straight 4x4 {HERE}", 5)))


def test_a_picture_of_grundy_values(run, tmp_path):
    with pytest.raises(gridsolve.NotSolved) as refusal:
        gridsolve.open_table("wythoff", 8).plot(tmp_path / "values.png", grundy=True)
    run(advice_of(str(refusal.value)))
    gridsolve.open_table("wythoff", 8).plot(tmp_path / "values.png", grundy=True)
    assert (tmp_path / "values.png").stat().st_size
