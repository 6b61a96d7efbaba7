"""gridsolve deletes and overwrites only what it made."""

import ast
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gridsolve
from gridsolve.storage.disk import removal
from gridsolve.storage.objects.folder import FolderObjects
from tests.support.interrupting import interrupted

GRID = "straight", "3x4"
TABLE = "tables/straight-3x4"
QUIET = {"ray": False, "workers": 1}
PLACES = (
    "scratch", "downloads", "locks", "tables", "proofs", "export",
    "export/.staging", "downloads/straight-3x3",
    TABLE, "tables/straight-3x3", "proofs/straight-3x4", "export/states/game=straight/size=3x4",
)  # fmt: skip
# Each is, or once was, the name of something that gridsolve removes.
NAMES = (
    "thesis", "temp", "new", "old", "tmpa1b2c3d4", ".gridsolve-0123abcd",
    ".straight-3x4.removed", ".seal.draft",
    ".manifest.json.draft", "straight-3x4-backup", "straight-3x4-20240101", "straight-3x4-grundy",
    "part-00000-0123456789ab.parquet", "0" * 64 + ".part",
)  # fmt: skip
LOCKS = "scratch", "tables-straight-3x4", "tables-straight-3x3", "proofs-straight-3x4"
TAKE_AWAY = """
from gridsolve import Rules

class TakeAway(Rules):
    def __init__(self, pile): self.pile = pile
    def roots(self): return [self.pile]
    def moves(self, state):
        return [(str(taken), state - taken) for taken in range(1, min(%d, state) + 1)]
    def depth(self, state): return self.pile - state
"""


class Foreigner:
    """Puts files, folders and links anywhere, and knows what each must still hold."""

    def __init__(self, data, outside, dice):
        self.data, self.outside, self.dice, self.planted = data, outside, dice, {}

    def plant_everywhere(self):
        for place in PLACES:
            (self.data / place).mkdir(parents=True, exist_ok=True)
        for folder in [self.data, *sorted(path for path in self.data.rglob("*") if path.is_dir())]:
            if folder.name not in NAMES + LOCKS:
                for name in self.dice.sample(LOCKS if folder.name == "locks" else NAMES, 2):
                    if not os.path.lexists(folder / name):
                        self.plant(folder / name)

    def plant(self, path):
        if self.dice.random() < 0.4:
            target = self.outside / f"gridsolve-{len(self.planted)}"
            path.symlink_to(target)
            self.planted[path], path = target, target
        if self.dice.random() < 0.5:
            path /= "chapter.tex"
        path.parent.mkdir(parents=True, exist_ok=True)
        self.planted[path] = self.dice.randbytes(self.dice.choice([0, 30]))
        path.write_bytes(self.planted[path])

    def harmed(self):
        def content(path):
            return (
                path.readlink()
                if path.is_symlink()
                else path.read_bytes()
                if path.exists()
                else None
            )

        return [path for path, planted in self.planted.items() if content(path) != planted]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("publisher")
    gridsolve.solve("straight", "3x3", data=folder, positions=5, **QUIET)
    return folder / "export"


@pytest.mark.parametrize("seed", range(3))
def test_foreign_files_and_links_outlive_every_command(seed, tmp_path, data, catalog):
    foreigner = Foreigner(data, tmp_path / "outside", random.Random(seed))
    commands = {
        "interrupt": lambda: interrupted(*GRID, data, commits=2),
        "resume": lambda: gridsolve.resume(data=data),
        "solve": lambda: gridsolve.solve(*GRID, data=data, positions=5, repair=True, **QUIET),
        "query": lambda: gridsolve.query("straight", "2x2", data=data),
        "prove": lambda: gridsolve.prove(*GRID, data=data, **QUIET),
        "download": lambda: gridsolve.download("straight", "3x3", source=catalog, data=data),
        "save": lambda: gridsolve.download(
            "straight", "3x3", source=catalog, out=data / "export", data=data
        ),
        "export": lambda: gridsolve.export(*GRID, data=data, positions=6),
        "remove": lambda: gridsolve.remove(*GRID, data=data),
        "solve again": lambda: gridsolve.solve(*GRID, data=data, export=False, **QUIET),
        "remove all": lambda: [
            gridsolve.remove(one.game, one.size, data=data) for one in gridsolve.status(data=data)
        ],
    }
    for name, command in commands.items():
        foreigner.plant_everywhere()
        command()
        assert foreigner.harmed() == [], name
    assert not list(data.rglob("table.lmdb"))


def test_a_linked_scratch_folder_is_used_and_left_as_it_was(tmp_path, data):
    (mine := tmp_path / "home" / "scratch" / "thesis").mkdir(parents=True)
    data.mkdir()
    (data / "scratch").symlink_to(mine.parent)
    gridsolve.solve(*GRID, data=data, export=False, **QUIET)
    assert list(mine.parent.iterdir()) == [mine]


@pytest.mark.parametrize("name", ["table.lmdb", "seal"])
def test_a_foreign_file_in_a_tables_place_is_refused(name, data):
    (data / TABLE).mkdir(parents=True)
    (data / TABLE / name).write_text("mine")
    with pytest.raises(gridsolve.BadInput, match="did not make it"):
        gridsolve.solve(*GRID, data=data, export=False, repair=True, **QUIET)
    with pytest.raises(gridsolve.NotSolved):
        gridsolve.remove(*GRID, data=data)
    assert [path.read_text() for path in (data / TABLE).iterdir()] == ["mine"]


def test_copies_are_neither_removed_nor_in_the_way(data):
    gridsolve.solve(*GRID, data=data, export=False, **QUIET)
    gridsolve.prove(*GRID, data=data, **QUIET)
    copies = [
        shutil.copytree(data / shelf / "straight-3x4", data / shelf / f"straight-3x4{suffix}")
        for shelf in ("tables", "proofs")
        for suffix in ("-backup", "-20240101", " copy", ".2")
    ]
    assert [one.state for one in gridsolve.status(data=data)] == ["finished", "finished"]
    assert gridsolve.resume(data=data) == []
    gridsolve.remove(*GRID, data=data)
    assert sorted(file.parent for file in data.rglob("table.lmdb")) == sorted(copies)


def test_damaged_proofs_do_not_hide_the_other_grids(data, cli):
    gridsolve.prove(*GRID, data=data, **QUIET)
    os.truncate(data / "proofs" / "straight-3x4" / "table.lmdb", 100)
    assert "Flats" in cli("show", "straight", "--data", data).stdout
    assert [one.state for one in gridsolve.remove(*GRID, data=data)] == ["damaged"]
    assert not any((data / "proofs").iterdir())


def test_options_choose_the_one_table_to_remove(data, cli):
    for grundy in (False, True):
        gridsolve.solve("wythoff", "4x4", grundy=grundy, data=data, export=False, **QUIET)
    assert (
        "Nothing was deleted" in cli("remove", "wythoff", "4x4", "--data", data, input="n\n").stdout
    )
    assert [one.grundy for one in gridsolve.remove("wythoff", "4x4", grundy=True, data=data)] == [
        True
    ]
    assert [one.grundy for one in gridsolve.status(data=data)] == [False]


def test_two_games_with_one_file_name_are_removed_apart(tmp_path, data):
    ours, theirs = tmp_path / "a" / "game.py", tmp_path / "b" / "game.py"
    for file, most in (ours, 2), (ours, 3), (theirs, 4):
        file.parent.mkdir(exist_ok=True)
        file.write_text(TAKE_AWAY % most)
        last = gridsolve.solve(file, 9, data=data, export=False, **QUIET)
    assert len(gridsolve.remove(ours, 9, data=data)) == 2  # with its earlier edit
    assert [one.digest for one in gridsolve.status(data=data)] == [last.digest]
    theirs.unlink()
    assert len(gridsolve.remove(theirs, 9, data=data)) == 1


def test_what_the_first_release_stored_is_known_by_its_contents(tmp_path, data):
    shutil.unpack_archive(Path(__file__).parents[1] / "released" / "1.0.0.tar.xz", tmp_path)
    (data / "tables" / "straight-4x4" / "table.lmdb").write_bytes(b"")  # its seal still tells
    grids = {(one.game, one.size) for one in gridsolve.status(data=data)}
    assert (
        "straight-4x4",
        "",
    ) in grids  # Nothing in it says what it holds, so its folder is named.
    for game, size in grids - {("straight-4x4", "")} | {("straight", "4x4")}:
        gridsolve.remove(game, size, data=data)
    assert [*data.glob("tables/*"), *data.glob("proofs/*")] == []


def test_a_dead_workspace_is_cleared_but_not_a_live_one_or_a_copy(tmp_path):
    script = "import os, pathlib, sys; from gridsolve.storage.disk.removal import workspace\n"
    script += (
        "with workspace(pathlib.Path(sys.argv[1])) as work: (work / 'spill').mkdir(); os._exit(0)"
    )
    with removal.workspace(tmp_path) as live:
        subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
        (dead,) = set(tmp_path.iterdir()) - {live}
        copy = shutil.copytree(dead, tmp_path / f"{dead.name}-kept")
        removal.sweep(tmp_path)
        assert set(tmp_path.iterdir()) == {live, copy}


def removes_or_replaces(call):
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    owner = getattr(getattr(call.func, "value", None), "id", "")
    if name == "replace" and isinstance(call.func, ast.Attribute) and owner != "dataclasses":
        return owner == "os" or (
            len(call.args) == 1 and not call.keywords
        )  # that of a string takes two
    if name in ("remove", "move", "truncate"):
        return owner in ("os", "shutil")
    return name in (
        "unlink",
        "rmdir",
        "rmtree",
        "removedirs",
        "rename",
        "renames",
        "mkdtemp",
        "mkstemp",
    )


def test_one_module_owns_every_removal():
    package = Path(gridsolve.__file__).parent
    found = {
        (file.relative_to(package).as_posix(), call.lineno)
        for file in package.rglob("*.py")
        for call in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(call, ast.Call) and removes_or_replaces(call)
    }
    # The checker may use no code of the solver's, and removes only its own checkpoint.
    allowed = {"storage/disk/removal.py", "games/flats/checker/checkpoints.py"}
    assert {file for file, _ in found} == allowed, sorted(found)


def test_a_late_task_does_not_make_a_scratch_folder_again(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDSOLVE_STORE_SECONDS", "0")
    with pytest.raises(gridsolve.Unavailable):
        FolderObjects(str(tmp_path / "gone"), is_durable=False).write("parcels/one", [b""])
    assert not (tmp_path / "gone").exists()
