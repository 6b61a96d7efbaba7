"""The checker as its users run it."""

import os
import shutil
import subprocess
import sys

import pytest

from gridsolve.games.flats.checker import checkpoints, walking
from gridsolve.games.flats.checker.checking import Options, check
from tests.games.flats.checker.support import run_checker

CLAIMS = {
    "margin": "articulated 5x5: Steeps wins, and the margin is -1.\n",
    "winner": "straight 6x6: Flats wins.\n",
}


@pytest.mark.parametrize("name", CLAIMS)
def test_the_script_prints_the_claim(certificates, name):
    checked = run_checker(certificates[name])
    assert (checked.returncode, checked.stdout, checked.stderr) == (0, CLAIMS[name], "")


def test_a_cut_names_its_other_lengths(certificates):
    own, family = run_checker(certificates["cuts"]).stdout.splitlines()
    assert own == "straight 4x100: Flats wins."
    assert family.startswith("By the same pieces, Flats wins straight 4xN for ")


def test_a_copy_of_the_folder_works_alone(certificates, tmp_path):
    shutil.copytree(walking.SOURCE.parent, tmp_path / "checker")
    command = [sys.executable, "-S", "-E", "-m", "checker", certificates["winner"]]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == CLAIMS["winner"]


@pytest.mark.parametrize("line_end", ["\r\n", "\r", "  \n"])
def test_a_file_saved_another_way_passes(certificates, tmp_path, line_end):
    lines = certificates["winner"].read_text().splitlines()
    (tmp_path / "saved").write_bytes(line_end.join([*lines, "", ""]).encode("utf-8-sig"))
    assert run_checker(tmp_path / "saved").stdout == CLAIMS["winner"]


def test_damage_is_refused_by_its_line(certificates, tmp_path):
    whole = certificates["margin"].read_text()
    for text in ("", whole[: len(whole) // 2], whole[:-9], whole + whole, whole.replace("5", "6")):
        (tmp_path / "damaged").write_text(text)
        checked = run_checker(tmp_path / "damaged")
        assert (checked.returncode, checked.stdout, checked.stderr[:13]) == (1, "", "Refused: line")


def test_a_refusal_has_no_control_characters(tmp_path):
    (tmp_path / "file").write_text("gridsolve certificate 1\ngame straight 2x2\nafter \x1b[2J\n")
    assert "\\x1b[2J is not a segment" in run_checker(tmp_path / "file").stderr


def test_without_a_compiler_nothing_is_refused(certificates):
    checked = run_checker(certificates["winner"], env=os.environ | {"CC": "no-such-compiler"})
    assert checked.returncode == 2
    assert checked.stderr.startswith("Not checked: Certificates need a C compiler")


@pytest.mark.parametrize("damage", [None, "cut", "flipped"])
def test_a_stopped_check_goes_on_from_a_whole_checkpoint(
    certificates, tmp_path, monkeypatch, damage
):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    text, folder = certificates["margin"].read_text(), tmp_path / "checkpoints"

    def stop_near_the_end(done, total):
        if done > 0.9 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(text, Options(2, checkpoints=folder, on_progress=stop_near_the_end))
    (file,) = folder.iterdir()
    stored = file.read_bytes()
    if damage:
        file.write_bytes(stored[:-64] if damage == "cut" else stored[:-1] + b"\1")

    shares = []
    options = Options(
        2, checkpoints=folder, on_progress=lambda *both: shares.append(both[0] / both[1])
    )
    conclusion = check(text, options)
    assert (conclusion.claim + "\n", conclusion.is_resumed) == (CLAIMS["margin"], not damage)
    assert shares[0] < 0.1 if damage else shares[0] > 0.7
    assert shares[-1] == 1
    assert not any(folder.iterdir())
