"""A game's identity covers its file, modules and data, so an edit never gets an old answer."""

import hashlib
import os
import pickle
import shutil
import sys

import pytest

import gridsolve
from gridsolve.authoring import loading
from gridsolve.games.registry import open_game

TAKE_AWAY = """
import gridsolve
from pathlib import Path
HERE = Path(__file__).parent
{top}

class TakeAway(gridsolve.Rules):
    def __init__(self, pile):
        self.pile = pile
        {init}

    def roots(self):
        return [self.pile]

    def depth(self, state):
        return self.pile - state

    def moves(self, state):
        {moves}
        return [(str(take), state - take) for take in range(1, min({most}, state) + 1)]
"""
MODULE, READ = "MOST = {}", "int((HERE / 'most.txt').read_text())"
# How the game learns its largest take: the file that holds it, that file's text, and the game's
# code.
WAYS = {
    "import": ("limits.py", MODULE, {"top": "import limits", "most": "limits.MOST"}),
    "from": ("limits.py", MODULE, {"top": "from limits import MOST", "most": "MOST"}),
    "package": ("pack/inner/limits.py", MODULE, {"top": "from pack import MOST", "most": "MOST"}),
    "namespace": (
        "loose/limits.py",
        MODULE,
        {"top": "import loose.limits", "most": "loose.limits.MOST"},
    ),
    "in a method": ("limits.py", MODULE, {"moves": "import limits", "most": "limits.MOST"}),
    "by name": (
        "limits.py",
        MODULE,
        {"top": "import importlib", "most": "importlib.import_module('limits').MOST"},
    ),
    "on the path": (
        "../elsewhere/far_limits.py",
        MODULE,
        {"top": "from far_limits import MOST", "most": "MOST"},
    ),
    "data at import": ("most.txt", "{}", {"top": f"MOST = {READ}", "most": "MOST"}),
    "data by size": (
        "10.txt",
        "{}",
        {"init": "self.most = int((HERE / f'{pile}.txt').read_text())"},
    ),
    "data in moves": ("most.txt", "{}", {"most": READ}),
    "data by numpy": (
        "most.txt",
        "{}",
        {"top": "import numpy", "init": "self.most = int(numpy.loadtxt('a/most.txt'))"},
    ),
    "data of a module": ("most.txt", "{}", {"top": "from reader import MOST", "most": "MOST"}),
    "declared data": (
        "most.txt",
        "{}",
        {"init": "self.data_files = ['most.txt']", "most": f"{READ} if state else 0"},
    ),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9, 1e9))  # a date and a length must not pass for the contents
    return path


def write_game(folder, **code):
    write(folder / "pack/__init__.py", "from .inner.limits import *")
    write(
        folder / "reader.py",
        f"from pathlib import Path\nHERE = Path(__file__).parent\nMOST = {READ}",
    )
    return write(
        folder / "game.py",
        TAKE_AWAY.format(**{"top": "", "init": "", "moves": "", "most": "self.most"} | code),
    )


def verdict(file, data):
    answer = gridsolve.query(file, 10, data=data)
    return answer.wins, answer.plies


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_gets_the_new_answer(way, tmp_path, data, monkeypatch):
    name, text, code = WAYS[way]
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    file = write_game(tmp_path / "a", **code)
    write(tmp_path / "a" / name, text.format(2))
    assert verdict(file, data) == (True, 7)
    write(tmp_path / "a" / name, text.format(1))
    assert verdict(file, data) == (False, 10)
    write(tmp_path / "a" / name, text.format(2))
    assert gridsolve.solve(file, 10, data=data, export=False).already_solved
    assert not {"limits", "pack", "far_limits"} & sys.modules.keys()


def test_a_game_of_one_file_keeps_the_digest_of_its_text(tmp_path):
    file = write_game(
        tmp_path, top="import json, numpy.linalg\nfrom gridsolve.core.size import Size", most="2"
    )
    assert open_game(file, 10).id.file.digest == hashlib.sha256(file.read_bytes()).hexdigest()


def test_two_games_of_one_name_are_kept_apart(tmp_path, data):
    files = [write_game(tmp_path / folder, **WAYS["from"][2]) for folder in "ab"]
    for file, most in zip(files, (2, 1), strict=True):
        write(file.with_name("limits.py"), MODULE.format(most))
        assert not gridsolve.solve(file, 10, data=data).already_solved
    for file, expected in zip(files, [(True, 7), (False, 10)], strict=True):
        gridsolve.download(file, 10, source=data / "export", data=tmp_path / "fresh")
        assert verdict(file, data) == verdict(file, tmp_path / "fresh") == expected
    assert len(gridsolve.remove(files[0], 10, data=data)) == 1
    assert gridsolve.solve(files[1], 10, data=data, export=False).already_solved


def test_a_file_named_like_a_built_in_game_is_not_that_game(tmp_path, data):
    file = write(tmp_path / "cram.py", write_game(tmp_path, most="2").read_text())
    gridsolve.solve(file, 3, data=data, export=False)
    gridsolve.solve("cram", 2, data=data, export=False)
    assert len(gridsolve.status("cram", data=data)) == len(gridsolve.status(file, data=data)) == 1


def test_a_copy_elsewhere_is_the_same_game_and_a_node_needs_no_copy(tmp_path):
    write(tmp_path / "a/most.txt", "2")
    game = open_game(write_game(tmp_path / "a", **WAYS["data of a module"][2]), 10)
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert open_game(tmp_path / "b/game.py", 10).id.file.digest == game.id.file.digest
    loading._loaded.clear()
    on_a_node = pickle.loads(pickle.dumps(game))
    assert (on_a_node.id, len(on_a_node.rules.moves(on_a_node.rules.parse("")))) == (game.id, 2)


def test_a_file_that_changes_under_a_running_game_is_refused(tmp_path):
    write(tmp_path / "most.txt", "2")
    rules = open_game(write_game(tmp_path, most=READ), 10).rules
    (tmp_path / "most.txt").write_text("1")
    with pytest.raises(gridsolve.BadInput, match=r"most\.txt.* changed while"):
        rules.moves(rules.parse(""))


def test_a_file_first_read_deep_in_play_is_refused(tmp_path, data):
    write(tmp_path / "most.txt", "2")
    with pytest.raises(gridsolve.BadInput, match=r"first reads .*most\.txt.*data_files"):
        gridsolve.solve(write_game(tmp_path, most=f"{READ} if state == 3 else 1"), 1000, data=data)


def test_a_higher_version_is_another_game_and_no_damage(tmp_path, data):
    file = write_game(
        tmp_path, top="from limits import VERSION", init="self.version = VERSION", most="2"
    )
    for version in (1, 2):
        write(tmp_path / "limits.py", f"VERSION = {version}")
        assert not gridsolve.solve(file, 10, data=data).already_solved
    assert [one.state for one in gridsolve.status(data=data)] == ["finished"] * 2
    assert gridsolve.resume(data=data) == []
    assert len(gridsolve.remove(file, 10, data=data)) == 2
