"""What `status` lists and `remove` deletes, and what they say when there is nothing."""

import json
import re
import shlex
import shutil

import pytest

import gridsolve
from gridsolve.cli import manage

PLAIN = {"export": False, "ray": False}


def test_with_a_store_they_concern_the_store_alone(data, tmp_path):
    grid, store = ("straight", "3x3"), str(tmp_path / "store")
    gridsolve.solve(*grid, data=data, **PLAIN)
    gridsolve.prove(*grid, data=data, ray=False)
    local = gridsolve.status(data=data)
    assert [one.kind for one in local] == ["table", "proof"]
    assert gridsolve.status(data=data, store=store) == []
    with pytest.raises(gridsolve.NotSolved, match=f"in the store {store}"):
        gridsolve.remove(*grid, data=data, store=store)
    with pytest.raises(gridsolve.NotSolved, match=f"in the store {store}"):
        gridsolve.remove(*grid, data=data, store=store, proofs_only=True)
    gridsolve.solve(*grid, data=data, store=store, **PLAIN)
    assert [one.kind for one in gridsolve.status(data=data, store=store)] == ["table"]
    assert [one.kind for one in gridsolve.remove(*grid, data=data, store=store)] == ["table"]
    assert gridsolve.status(data=data) == local


@pytest.mark.parametrize("in_store", [False, True])
def test_a_grid_that_is_absent_is_not_called_nothing(in_store, tmp_path, capsys, cli):
    place = {
        "data": tmp_path / "my data",
        "store": str(tmp_path / "my store") if in_store else None,
    }

    def suggested_by_status(*grid):
        manage.status(*grid, **place)
        said = capsys.readouterr().out
        assert ("Nothing is solved" in said) == (not grid)
        return shlex.split(re.search("`gridsolve (.*)`", said)[1])

    cli(*suggested_by_status(), "--no-export")
    assert "articulated" in cli(*suggested_by_status("straight", "4x5")).stdout


@pytest.mark.parametrize("shelf", ["data/tables", "store/shards"])
def test_a_backup_with_a_date_is_not_listed(shelf, data, tmp_path):
    place = {"data": data, "store": str(tmp_path / "store") if "store" in shelf else None}
    gridsolve.solve("cram", "3x3", **place, **PLAIN)
    backup = shutil.copytree(tmp_path / shelf / "cram-3x3", tmp_path / shelf / "cram-3x3-20260101")
    if shelf == "data/tables":
        (backup / "table.lmdb").write_bytes(b"")  # its mark still tells
    assert [one.state for one in gridsolve.status(**place)] == ["finished"]
    assert gridsolve.resume(**place) == []


def test_a_table_that_cannot_say_what_it_is_is_reported_and_can_be_removed(data, caplog):
    gridsolve.solve("straight", "2x3", **PLAIN, data=data)
    gridsolve.solve("straight", "2x3", depth=1, **PLAIN, data=data)
    folder = data / "tables" / "straight-2x3-depth1"
    (folder / "table.lmdb").write_bytes(b"")
    mark = json.loads((folder / ".gridsolve-made").read_text())
    del mark["contents"]  # Version 1.1 wrote none.
    (folder / ".gridsolve-made").write_text(json.dumps(mark))

    for asked in [(), ("straight",), ("straight", "2x3")]:
        states = [(one.game, one.state) for one in gridsolve.status(*asked, data=data)]
        assert states == [("straight", "finished"), (folder.name, "damaged")]
    for command in (gridsolve.resume, gridsolve.export):
        with pytest.raises(gridsolve.Damaged, match="--repair"):
            command(data=data)
    gridsolve.outcomes("straight", data=data, published=False)
    assert "depth1 is damaged" in caplog.text
    gridsolve.remove("straight", "2x3", depth=1, data=data)
    assert [one.state for one in gridsolve.status(data=data)] == ["finished"]
