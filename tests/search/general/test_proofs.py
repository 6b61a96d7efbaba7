"""Proofs of games that are written against `Rules`, as a user makes, keeps and publishes them."""

import csv
import shutil
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import gridsolve
from tests.conftest import ROOT
from tests.support.published import rows_of

CLOBBER = ROOT / "examples" / "clobber.py"


def excerpt(text):
    return list(csv.DictReader(text.split()))


def size_of(row):
    return "{rows}x{cols}".format(**row)


def cells_of(row):
    return int(row["rows"]) * int(row["cols"])


def test_published_domineering_outcomes(data):
    known = excerpt("rows,cols,outcome 6,6,1 6,7,V 6,8,H 7,7,1")
    classes = {"1": "first", "2": "second", "V": "vertical", "H": "horizontal"}
    rows = [row for row in rows_of("domineering_outcomes_large.csv", known) if cells_of(row) < 50]
    for row in rows:
        for first in ("horizontal", "vertical"):
            gridsolve.prove("domineering", size_of(row), first=first, data=data)
    found = gridsolve.outcomes("domineering", data=data, published=False)
    assert {one.size: one.outcome_class for one in found} == {
        size_of(row): classes[row["outcome"]] for row in rows
    }


def test_published_cram_values(data):
    known = excerpt("rows,cols,grundy 5,6,2 3,9,1 2,13,1 1,33,7 1,86,9 6,8,0")
    for row in rows_of("cram_grundy_large.csv", known):
        is_quick = cells_of(row) <= 30 or (row["rows"] == "1" and int(row["cols"]) % 20 == 6)
        if is_quick or row in known:
            proof = gridsolve.prove("cram", size_of(row), grundy=True, data=data)
            assert (proof.grundy, proof.wins) == (int(row["grundy"]), row["grundy"] != "0"), row


def test_published_clobber_outcomes(data):
    known = excerpt("rows,cols,outcome 2,3,P 2,6,P 2,7,N 4,4,N 4,5,N")
    for row in rows_of("clobber.csv", known):
        for first in ("black", "white") if cells_of(row) <= 20 else ():
            proof = gridsolve.prove(CLOBBER, size_of(row), first=first, data=data)
            assert (proof.to_move, proof.wins) == (first, row["outcome"] == "N"), row


def test_connect_four_finds_a_quick_win_on_a_nearly_empty_board(data):
    proof = gridsolve.prove("connect4", "6x7", "32164625", margin=True, data=data)
    assert (proof.winner, proof.result, proof.plies) == ("red", "win", 13)
    assert proof.nodes < 100_000


def test_a_killed_proof_of_a_users_game_resumes(cli, data, tmp_path):
    file = shutil.copy(CLOBBER, tmp_path)
    story = f"""
import os, signal, gridsolve
from gridsolve.search import appraisals, splitting
splitting.NODES_PER_TASK, splitting._COMMIT_SECONDS, appraisals._TRIAL_NODES = 2000, 0, ()
die = lambda report: report.done > 8_000 and os.kill(os.getpid(), signal.SIGKILL)
gridsolve.prove({file!r}, "3x6", first="white", misere=True, data={str(data)!r}, progress=die)
"""
    assert subprocess.run([sys.executable, "-c", story]).returncode == -signal.SIGKILL
    (status,) = gridsolve.status(file, data=data)
    assert (status.state, status.misere, status.nodes > 8_000) == ("interrupted", True, True)

    original = CLOBBER.read_text()
    (tmp_path / "clobber.py").write_text(f"{original}# edited\n")
    assert "has moved or changed" in cli("resume", "--data", data, code=3).stderr
    (tmp_path / "clobber.py").write_text(original)
    (proof,) = cli("resume", "--json", "--data", data).objects
    calm = gridsolve.prove(file, "3x6", first="white", misere=True, data=tmp_path / "calm")
    assert (proof["to_move"], proof["misere"], proof["winner"]) == ("white", True, calm.winner)
    assert gridsolve.status(data=data)[0].state == "finished"


def test_kinds_of_play_and_versions_of_a_game_never_share_a_proof(data, tmp_path):
    file = tmp_path / "chomp.py"
    file.write_text((ROOT / "examples" / "chomp.py").read_text())
    assert gridsolve.prove("cram", "3x3", data=data).wins is False
    assert gridsolve.prove("cram", "3x3", misere=True, data=data).wins is True
    assert gridsolve.prove(file, "3x4", data=data).nodes > 0
    assert gridsolve.prove(file, "3x4", data=data).nodes == 0
    file.write_text(file.read_text() + "# edited\n")
    assert gridsolve.outcomes(file, data=data) == []
    assert gridsolve.prove(file, "3x4", data=data).nodes > 0

    assert len(gridsolve.remove(file, "3x4", proofs_only=True, data=data)) == 2
    (removed,) = gridsolve.remove("cram", "3x3", misere=True, proofs_only=True, data=data)
    assert (removed.misere, [one.misere for one in gridsolve.status(data=data)]) == (True, [None])


def test_a_proof_is_not_used_once_a_package_has_changed_the_moves(data, tmp_path, monkeypatch):
    file = tmp_path / "takes.py"
    file.write_text(
        "import calendar, gridsolve\n"
        "class Takes(gridsolve.Rules):\n"
        "    def __init__(self, pile): self.pile, self.most = pile, int(calendar.WEDNESDAY)\n"
        "    def roots(self): return [self.pile]\n"
        "    def depth(self, state): return self.pile - state\n"
        "    def moves(self, state):\n"
        "        return [(str(n), state - n) for n in range(1, min(state, self.most) + 1)]\n"
    )
    assert gridsolve.prove(file, 9, all_moves=True, data=data).wins is False
    monkeypatch.setattr("calendar.WEDNESDAY", 3)
    with pytest.raises(gridsolve.BadInput, match=r"gave other moves.*--proofs"):
        gridsolve.prove(file, 9, data=data)
    assert gridsolve.open_grid(file, 9, data=data, solve_tiny=False).assess().wins is True
    assert gridsolve.outcomes(file, data=data) == []


def test_query_answers_from_a_kept_proof(data):
    grid = gridsolve.open_grid("cram", "5x5", grundy=True, data=data, solve_tiny=False)
    with pytest.raises(gridsolve.NotSolved, match="gridsolve prove cram 5x5 --grundy a1-b1 --all"):
        grid.query("a1-b1", search=False)
    proof = gridsolve.prove("cram", "5x5", "a1-b1", grundy=True, all_moves=True, data=data)
    answer = grid.query("a1-b1", search=False)
    assert (answer.grundy, answer.plies) == (proof.grundy, None)
    assert {(one.move, one.grundy) for one in answer.moves} == {
        (one.move, one.grundy) for one in proof.moves
    }


def test_the_command_says_what_each_kind_of_game_has(cli, data):
    def said(*words):
        return cli("prove", *words, "--data", data).stdout

    assert "connect4 4x4: It is a draw." in said("connect4", "4x4")
    assert "Its Grundy value is 2" in said("cram", "4x5", "--grundy")
    assert "cram 1x4 misère: The player to move wins in 2 plies" in said(
        "cram", "1x4", "--misere", "--margin"
    )
    assert "Horizontal moves first" in said("domineering", "3x3", "--first", "Horizontal")
    refusal = cli("prove", "cram", 3, "--certificate", data / "proof", "--data", data, code=2)
    assert "Certificates are for straight and articulated" in refusal.stderr


def test_a_plan_proves_and_exports_any_game(tmp_path, data):
    shutil.copy(CLOBBER, tmp_path)
    (tmp_path / "plan.toml").write_text(
        'out = "catalog"\n'
        '[[prove]]\ngame = "clobber.py"\nsizes = "2x6"\nmargin = true\n'
        '[[prove]]\ngame = "clobber.py"\nsizes = "2x6"\nfirst = "white"\n'
        '[[prove]]\ngame = "cram"\nsizes = "3x4"\ngrundy = true\nmisere = true\n'
    )
    list(gridsolve.run_plan(tmp_path / "plan.toml", data=data))
    rows = [pq.read_table(file).to_pylist()[0] for file in tmp_path.glob("catalog/outcomes/*/*/*")]
    table = gridsolve.query(CLOBBER, "2x6", data=tmp_path / "table")
    assert {(row["method"], row["outcome_class"], row["plies"], row["grundy"]) for row in rows} == {
        ("search", "second", table.plies, None),
        ("search", None, None, 0),
    }


def test_a_game_of_fifty_thousand_plies_is_proved_within_its_memory(data, tmp_path):
    file = tmp_path / "long.py"
    file.write_text(
        "import gridsolve\n"
        "class Long(gridsolve.Rules):\n"
        "    def __init__(self, pile): self.pile, self.states = pile, pile + 1\n"
        "    def roots(self): return [self.pile]\n"
        "    def depth(self, state): return self.pile - state\n"
        "    def moves(self, state): return [(str(n), state - n) for n in (1, 2) if n <= state]\n"
    )
    proof = gridsolve.prove(file, 75_001, margin=True, workers=2, data=data)
    assert (proof.wins, proof.plies, proof.move) == (True, 50_001, "1")
    starved = gridsolve.open_grid(file, 200_000, data=data, memory="8MB", solve_tiny=False)
    with pytest.raises(gridsolve.OutOfTime, match="ran out of memory"):
        starved.assess(seconds=600)


@pytest.mark.slow
def test_a_users_game_is_proved_on_ray(data):
    proof = gridsolve.prove(CLOBBER, "4x5", ray=True, workers=2, data=data)
    assert proof.winner == "black"
    assert gridsolve.prove("diagonal", "3x4", margin=True, ray=True, data=data).margin == 8
