"""`verify` refuses the false values that only a table with cycles can have."""

import numpy as np
import pytest

import gridsolve
from gridsolve.storage import table
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.shard_rows import read_rows, records_of
from gridsolve.tables import verify

# The states 1 to 6 form a ring, which each can leave for a win of the opponent's. State 8 is lost.
RING = """
import gridsolve

class Ring(gridsolve.Rules):
    def __init__(self, length):
        self.length = length

    def roots(self):
        return [0]

    def moves(self, state):
        if state <= self.length:
            yield "on", state % self.length + 1
            yield "out", self.length + 1
        elif state == self.length + 1:
            yield "end", state + 1
"""
WIN, LOSS = 1, -1


def forge(folder, values):
    """Give some states other values, and make every checksum and digest agree with that."""
    sealed, records = table.SealedTable(folder), {}
    with sealed.snapshot() as snapshot:
        discovered = table.shard_records(snapshot, table.DISCOVERED)
    for shard, receipt in discovered.items():
        rows = read_rows(sealed.layout, sealed.seed, sealed.get, shard)
        for state, value in values.items():
            for column, number in zip(rows.values, value, strict=True):
                column[np.flatnonzero(rows.marks == state)] = number
        records |= records_of(sealed.layout, sealed.seed, shard, rows, receipt["needs"])
    digests = [records[table.shard_key(table.SOLVED, shard)]["digest"] for shard in discovered]
    summary = sealed.summary | {"digest": f"{sum(digests) % 2**64:016x}"}
    with lmdb_file.writing(folder, sealed.header) as writer:
        writer.commit(records | {table.SUMMARY: summary})
    table.seal(folder)


FORGERIES = {
    "a draw that was changed to a win": {3: (WIN, 5)},
    "a cycle that all claim to win": dict.fromkeys(range(7), (WIN, 1)),
    # Here each result follows from the next. Only the plies can tell that the winner never arrives.
    "a cycle of wins and losses": {
        state: (WIN, 21 - state) if state % 2 == 0 else (LOSS, 21 - state) for state in range(7)
    },
}


@pytest.mark.parametrize("encoding", [1, 3])
@pytest.mark.parametrize("forgery", FORGERIES)
def test_verify_refuses(forgery, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(verify, "_GAMES", 0)  # The check of the shards must find it by itself.
    file, options = tmp_path / "ring.py", {"data": tmp_path, "ray": False}
    file.write_text(RING)
    solved = gridsolve.solve(file, 6, encoding=encoding, export=False, **options)
    assert solved.result == "draw"
    (folder,) = (tmp_path / "tables").iterdir()
    forge(folder, {})
    assert gridsolve.verify(file, 6, **options).states_checked == 9

    forge(folder, FORGERIES[forgery])
    with pytest.raises(gridsolve.Damaged, match="disagrees with the values of its children"):
        gridsolve.verify(file, 6, **options)
    assert gridsolve.solve(file, 6, export=False, repair=True, **options).digest == solved.digest
