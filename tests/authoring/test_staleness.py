"""No table answers for rules that have changed, and none is lost to an outdated identity."""

import os
import pickle
import re
import shlex
import sys
from dataclasses import replace

import pytest

import gridsolve
from gridsolve.authoring import loading
from gridsolve.authoring.identity import UserFile, sha256_of_text
from gridsolve.games.registry import open_game
from gridsolve.runtime.budget import Resources
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation
from gridsolve.tables.solve import solve_table
from tests.authoring.test_identity import verdict, write, write_game

TAKING_TWO, TAKING_ONE = (True, 7), (False, 10)
FROM_THE_ENVIRONMENT = {"top": "import os\nMOST = int(os.environ.get('MOST', 2))", "most": "MOST"}
WAYS = {
    "at import": FROM_THE_ENVIRONMENT,
    "in __init__": {"top": "from os import getenv", "init": "self.most = int(getenv('MOST'))"},
    "in moves": {"top": "from os import environ as e", "most": "int(e['MOST'])"},
    "by a made name": {
        "top": "import os.path",
        "init": "self.most = int(os.environ['most'.upper()])",
    },
    "among all": {"top": "import os", "init": "self.most = int(dict(os.environ)['MOST'])"},
    "with a default": {
        "top": "import os",
        "init": "self.most = int(os.environ.setdefault('MOST', '2'))",
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_each_setting_gets_its_own_answer(way, tmp_path, data, monkeypatch):
    file = write_game(tmp_path, **WAYS[way])
    for most, expected in [("2", TAKING_TWO), ("1", TAKING_ONE), ("2", TAKING_TWO)]:
        monkeypatch.setenv("MOST", most)
        assert verdict(file, data) == expected
    assert [one.state for one in gridsolve.status(data=data)] == ["finished"] * 2


def test_what_a_game_sets_does_not_change_its_identity(tmp_path, monkeypatch):
    monkeypatch.setenv("MOST", "")
    monkeypatch.delenv("MOST")
    file = write_game(tmp_path, **WAYS["with a default"])
    assert open_game(file, 10).id == open_game(file, 10).id
    assert os.environ["MOST"] == "2"


def test_a_node_plays_by_the_drivers_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("MOST", "3")
    sent = pickle.dumps(open_game(write_game(tmp_path, **WAYS["in moves"]), 10))
    monkeypatch.setenv("MOST", "1")
    loading._loaded.clear()
    rules = pickle.loads(sent).rules
    assert len(rules.moves(rules.parse(""))) == 3


def test_a_variable_first_read_deep_in_play_counts_or_is_refused(tmp_path, data, monkeypatch):
    monkeypatch.setenv("MOST", "2")
    named = write_game(
        tmp_path / "a", top="import os", most="int(os.environ['MOST']) if state == 3 else 1"
    )
    assert open_game(named, 1000).id.file.variables == (("MOST", "2"),)
    made = write_game(
        tmp_path / "b", top="import os", most="int(os.environ['most'.upper()]) if state == 3 else 1"
    )
    with pytest.raises(
        gridsolve.BadInput, match=r"first reads the environment variable 'MOST'.*__init__"
    ):
        gridsolve.solve(made, 1000, data=data)


def solve_as_an_earlier_version_did(file, size, data, store=None):
    """Store a table under the hash of the game's text alone, with no fingerprint."""
    today = TableLocation(Place.of(data, store), open_game(file, size))
    earlier = today.stored_as(sha256_of_text(file.read_text()), 1)
    solve_table(earlier, Resources(1, ray=False), {"file": str(file)}, None)
    return earlier.open().summary["digest"]


@pytest.mark.parametrize("in_a_store", [False, True])
@pytest.mark.parametrize(
    "code", [FROM_THE_ENVIRONMENT, {"top": "from limits import MOST", "most": "MOST"}]
)
def test_an_earlier_table_is_checked_and_adopted(code, in_a_store, tmp_path, data, monkeypatch):
    def set_most(most):
        monkeypatch.setenv("MOST", str(most))
        write(tmp_path / "limits.py", f"MOST = {most}")

    where = {"data": data, "store": str(tmp_path / "store") if in_a_store else None}
    file = write_game(tmp_path, **code)
    set_most(2)
    digest = solve_as_an_earlier_version_did(file, 10, **where)
    with pytest.raises(gridsolve.NotSolved):
        gridsolve.open_table(file, 10, solve_tiny=False, **where)

    set_most(1)
    other = gridsolve.solve(file, 10, export=False, **where)
    assert ((other.wins, other.plies), other.adopted, len(gridsolve.status(**where))) == (
        TAKING_ONE,
        None,
        2,
    )

    set_most(2)
    monkeypatch.setenv("GRIDSOLVE_TASK_LOG", str(tmp_path / "tasks"))
    solved = gridsolve.solve(file, 10, **where)
    assert ((solved.wins, solved.plies), solved.adopted, solved.digest) == (
        TAKING_TWO,
        True,
        digest,
    )
    tasks = set((tmp_path / "tasks").read_text().split()[::2])
    assert tasks == {"rediscover", "recheck", "states"}
    assert gridsolve.verify(file, 10, **where).ok
    assert sorted(one.digest for one in gridsolve.status(**where)) == sorted([digest, other.digest])


def test_a_table_with_states_that_play_no_longer_reaches_is_not_adopted(
    tmp_path, data, monkeypatch
):
    file = write_game(tmp_path, top="import os", most="2")
    write(file, file.read_text().replace("[self.pile]", "[int(os.environ['START'])]"))
    monkeypatch.setenv("START", "10")
    solve_as_an_earlier_version_did(file, 10, data)
    monkeypatch.setenv("START", "8")
    solved = gridsolve.solve(file, 10, data=data, export=False)
    assert (solved.adopted, solved.states, len(gridsolve.status(data=data))) == (None, 9, 2)


def test_an_edit_that_changes_no_rule_keeps_the_work_and_the_old_table(tmp_path, data):
    file = write_game(tmp_path, most="2")
    digest = gridsolve.solve(file, 10, data=data, export=False).digest
    write(file, file.read_text() + "# A comment.\n")
    solved = gridsolve.solve(file, 10, data=data, export=False)
    assert (solved.adopted, solved.digest, len(gridsolve.status(data=data))) == (True, digest, 2)


@pytest.fixture
def package(tmp_path, monkeypatch):
    """An installed package that sets the largest take."""
    monkeypatch.syspath_prepend(write(tmp_path / "site-packages/takes.py", "MOST = 2").parent)
    yield __import__("takes")
    del sys.modules["takes"]


def test_a_changed_package_gets_no_old_answer(package, tmp_path, data, caplog, cli):
    file = write_game(tmp_path / "game", top="import takes", most="takes.MOST")
    assert verdict(file, data) == TAKING_TWO
    package.MOST = 1
    assert verdict(file, data) == TAKING_ONE
    assert "gave other moves" in caplog.text
    with pytest.raises(gridsolve.BadInput, match="gave other moves"):
        gridsolve.open_table(file, 10, data=data)
    with pytest.raises(gridsolve.BadInput, match="gave other moves") as refusal:
        gridsolve.solve(file, 10, data=data)

    advised = shlex.split(re.search("`gridsolve (.*?)`", str(refusal.value))[1])
    cli(*advised, input="y\n", env={"PYTHONPATH": str(tmp_path / "site-packages")})
    assert gridsolve.solve(file, 10, data=data, export=False).plies == 10


def test_a_node_with_another_package_is_refused(package, tmp_path):
    sent = pickle.dumps(
        open_game(write_game(tmp_path / "game", top="import takes", most="takes.MOST"), 10)
    )
    package.MOST = 1
    loading._loaded.clear()
    with pytest.raises(gridsolve.BadInput, match="same versions of the packages"):
        pickle.loads(sent)


def test_the_fingerprint_never_changes_since_tables_store_it(tmp_path):
    file = open_game(write_game(tmp_path, most="3"), 30).id.file
    assert file.fingerprint == "f7710eb7ba9d6a7f"
    assert replace(file, fingerprint=None).digest == file.digest


def test_a_table_that_was_published_under_an_earlier_identity_is_adopted(
    tmp_path, data, monkeypatch
):
    file = write_game(tmp_path, **FROM_THE_ENVIRONMENT)
    monkeypatch.setenv("MOST", "2")
    with monkeypatch.context() as earlier:
        earlier.setattr(UserFile, "digest", property(lambda file: sha256_of_text(file.text)))
        digest = gridsolve.solve(
            file, 10, data=tmp_path / "theirs", out=tmp_path / "catalog"
        ).digest
    loading._loaded.clear()

    monkeypatch.setenv("MOST", "1")
    for out in (None, tmp_path / "saved"):
        with pytest.raises(gridsolve.Damaged, match=r"does not have the values|another version"):
            gridsolve.download(file, 10, source=tmp_path / "catalog", data=data, out=out)
    assert gridsolve.status(data=data) == []
    monkeypatch.setenv("MOST", "2")
    gridsolve.download(file, 10, source=tmp_path / "catalog", data=data)
    assert gridsolve.open_table(file, 10, data=data, solve_tiny=False).digest == digest


def test_the_export_of_one_setting_keeps_that_of_another(tmp_path, data, monkeypatch):
    file = write_game(tmp_path, **FROM_THE_ENVIRONMENT)
    for most in "21":
        monkeypatch.setenv("MOST", most)
        gridsolve.solve(file, 10, data=data)
    assert len(gridsolve.published(data / "export")) == 2


def test_a_table_that_another_package_solved_is_not_downloaded(package, tmp_path, data):
    file = write_game(tmp_path / "game", top="import takes", most="takes.MOST if state == 2 else 2")
    gridsolve.solve(file, 10, data=tmp_path / "theirs", out=tmp_path / "catalog")
    package.MOST = 1
    with pytest.raises(
        gridsolve.Damaged, match="does not have the values that the game gives here"
    ):
        gridsolve.download(file, 10, source=tmp_path / "catalog", data=data)


def test_a_table_with_no_fingerprint_is_held_against_seeded_games(package, tmp_path, data):
    file = write_game(tmp_path / "game", top="import takes", most="takes.MOST")
    solve_as_an_earlier_version_did(file, 10, data)
    assert gridsolve.query(file, 10, data=data).method == "table"
    package.MOST = 1
    assert verdict(file, data) == TAKING_ONE


def test_the_table_of_a_copy_that_reads_no_data_stays(tmp_path, data):
    reading = "if (HERE / 'notes.txt').exists(): (HERE / 'notes.txt').read_text()"
    plain, with_data = (write_game(tmp_path / folder, top=reading, most="2") for folder in "ab")
    write(tmp_path / "b/notes.txt", "")
    solve_as_an_earlier_version_did(plain, 10, data)
    assert gridsolve.solve(with_data, 10, data=data, export=False).adopted
    assert gridsolve.verify(plain, 10, data=data).ok
