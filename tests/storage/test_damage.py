"""Damage gives exit 4, and never a signal or a wrong value."""

import json
import os
import random
import shutil
import subprocess
import sys

import pytest

import gridsolve
from gridsolve.storage import table
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.pages import PageTree
from tests.support.brute_force import SlowGame
from tests.support.interrupting import interrupted

GRID = ("articulated", "3x4")
FOLDER = "tables/articulated-3x4"


@pytest.fixture
def file(data):
    gridsolve.solve(*GRID, data=data, export=False)
    return data / FOLDER / lmdb_file.FILE


def damaged(whole, tree_pages, dice):
    """Half of the flips hit LMDB's own pages, where no block checksum helps."""
    content, kind = bytearray(whole), dice.random()
    if kind < 0.1:
        return content[: dice.randrange(len(content))]
    if kind < 0.2:
        start = dice.randrange(len(content) // 512) * 512
        content[start : start + 512] = dice.choice([bytes(512), dice.randbytes(512)])
        return content
    in_tree = dice.choice(tree_pages) * 4096 + dice.choice(
        [dice.randrange(160), dice.randrange(4096)]
    )
    content[in_tree if kind < 0.65 else dice.randrange(len(content))] ^= 1 << dice.randrange(8)
    return content


def test_random_damage_never_gives_a_wrong_value(file, data):
    slow, dice = SlowGame("articulated", 3, 4), random.Random(0)
    positions = [text for _ in range(60) for _, text in slow.random_game(dice)]
    right = gridsolve.open_table(*GRID, data=data).lookup(positions).margin.tolist()
    whole, pages, caught = file.read_bytes(), PageTree(file).pages, 0
    for _ in range(600):
        file.write_bytes(damaged(whole, pages, dice))
        gridsolve.status(data=data)
        try:
            assert gridsolve.open_table(*GRID, data=data).lookup(positions).margin.tolist() == right
        except gridsolve.Damaged:
            caught += 1
    assert caught > 300


def test_random_damage_to_an_interrupted_run_never_gives_a_wrong_table(tmp_path, data):
    right = gridsolve.solve(*GRID, data=tmp_path / "calm", export=False).digest
    interrupted(*GRID, tmp_path / "half", commits=10)
    whole = tmp_path / "half" / FOLDER / lmdb_file.FILE
    dice, pages, caught = random.Random(1), PageTree(whole).pages, 0
    for _ in range(120):
        shutil.rmtree(data, ignore_errors=True)
        shutil.copytree(tmp_path / "half", data)
        (data / FOLDER / lmdb_file.FILE).write_bytes(damaged(whole.read_bytes(), pages, dice))
        try:
            assert gridsolve.resume(data=data)[0].digest == right
        except gridsolve.Damaged:
            caught += 1
            if caught % 10 == 0:
                assert gridsolve.solve(*GRID, data=data, export=False, repair=True).digest == right
    assert caught > 20


def foreign(file):
    gridsolve.solve("articulated", "4x3", data=file.parents[2], export=False)
    shutil.copytree(file.parents[1] / "articulated-4x3", file.parent, dirs_exist_ok=True)


@pytest.mark.parametrize(
    "harm",
    [
        lambda file: os.truncate(file, file.stat().st_size // 2),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"not a table " * 2000),
        lambda file: file.unlink(),
        lambda file: file.with_name(table.SEAL).write_bytes(b""),
        foreign,
    ],
    ids=["truncated", "empty", "text", "missing", "empty seal", "another table"],
)
def test_the_error_names_a_command_that_repairs(harm, file, data, cli):
    digest = gridsolve.open_table(*GRID, data=data).digest
    harm(file)
    error = cli("query", *GRID, "--data", data, code=4).stderr
    assert f"`gridsolve solve articulated 3x4 --repair --data {data}`" in error
    assert gridsolve.status(*GRID, data=data)[0].state == "damaged"
    assert gridsolve.solve(*GRID, data=data, export=False, repair=True).digest == digest


def test_a_newer_format_is_refused_and_left_alone(file, data):
    file.with_name(table.SEAL).write_bytes(
        lmdb_file.pack(0, b"seal", {"format": lmdb_file.FORMAT + 1})
    )
    before = file.read_bytes()
    for attempt in (
        lambda: gridsolve.query(*GRID, data=data),
        lambda: gridsolve.solve(*GRID, data=data, repair=True),
    ):
        with pytest.raises(gridsolve.Damaged, match="Upgrade gridsolve"):
            attempt()
    assert file.read_bytes() == before


def test_a_half_solved_table_says_how_to_go_on(data, cli):
    interrupted(*GRID, data, commits=9)
    assert (
        "gridsolve resume articulated 3x4"
        in cli("query", *GRID, "--no-search", "--data", data, code=3).stderr
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_can_query_a_read_only_directory(file, data):
    # The imports come first, since the interpreter itself may lie where that user cannot read.
    script = """
import os, sys, gridsolve
gridsolve.query("straight", 2, data=sys.argv[1] + "-warm"), gridsolve.status(data=sys.argv[1])
os.chroot(sys.argv[1]); os.chdir("/"); os.setuid(65534)
margin = gridsolve.query("articulated", "3x4", data="/").margin
print(margin, [one.state for one in gridsolve.status(data="/")])
"""
    interrupted("straight", "4x4", data, commits=3)
    subprocess.run(["chmod", "-R", "a-w", data], check=True)
    output = subprocess.run(
        [sys.executable, "-c", script, data], stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    assert output.replace("'", '"') == f"2 {json.dumps(['finished', 'interrupted'])}\n"
