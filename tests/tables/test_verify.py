import pytest

import gridsolve
from gridsolve.storage import table
from gridsolve.storage.codecs import packing
from gridsolve.storage.codecs.blocks import record_seed
from gridsolve.storage.codecs.digest import digest
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.pages import PageTree


def forge(folder, column):
    """Change one value by 2, and make every checksum, the shard's digest and the table's agree with
    it.
    """
    sealed = table.SealedTable(folder)
    with sealed.snapshot() as snapshot:
        solved = table.shard_records(snapshot, table.SOLVED)
    shard = max(solved, key=lambda shard: solved[shard]["rows"])
    of_keys, key = table.shard_key(table.KEYS, shard), table.shard_key(table.VALUES, shard)
    layout, keys = sealed.layout, None
    if layout.key_words:
        keys = packing.unpack_keys(record_seed(sealed.seed, of_keys), sealed.get(of_keys), layout)
    values = packing.unpack_values(record_seed(sealed.seed, key), sealed.get(key), layout, keys)
    values[column][len(values[0]) // 2] += 2
    solved[shard]["digest"] = digest(shard, keys, sealed.header["subset_bits"], values)
    summary = sealed.summary | {
        "digest": f"{sum(one['digest'] for one in solved.values()) % 2**64:016x}"
    }
    with lmdb_file.writing(folder, sealed.header) as writer:
        records = {
            key: packing.pack_values(record_seed(sealed.seed, key), values, sealed.layout, keys),
            table.SUMMARY: summary,
        }
        writer.commit(records | {table.shard_key(table.SOLVED, shard): solved[shard]})
    table.seal(folder)


@pytest.mark.parametrize(
    ("game", "size", "column"),
    [
        ("articulated", "3x4", 0),
        ("straight", "4x5", 1),
        ("domineering", "4x4", 0),
        ("wythoff", "40x50", 0),
        ("wythoff", "40x50", 1),
    ],
)
def test_a_forged_value_is_caught_and_repaired(game, size, column, data):
    options = {"data": data, "grundy": game == "wythoff"}
    digest = gridsolve.solve(game, size, export=False, **options).digest
    assert gridsolve.verify(game, size, **options).digest == digest
    forge(next((data / "tables").iterdir()), column)
    with pytest.raises(gridsolve.Damaged, match=r"disagrees|contradict"):
        gridsolve.verify(game, size, **options)
    assert gridsolve.solve(game, size, export=False, repair=True, **options).digest == digest


def test_a_sample_reads_every_checksum_and_repair_keeps_the_whole_shards(
    data, tmp_path, monkeypatch
):
    solved = gridsolve.solve("straight", "5x5", data=data, export=False)
    assert 0 < gridsolve.verify("straight", 5, sample=2, data=data).states_checked < solved.states
    file = data / "tables/straight-5x5" / lmdb_file.FILE
    key, (offset, length) = max(
        (item for item in PageTree(file).records.items() if item[0][:1] == table.VALUES),
        key=lambda item: item[1][1],
    )
    content = bytearray(file.read_bytes())
    content[offset + length - 5] ^= 1
    file.write_bytes(content)
    with pytest.raises(gridsolve.Damaged, match="checksum"):
        gridsolve.verify("straight", 5, sample=1, data=data)

    monkeypatch.setenv("GRIDSOLVE_TASK_LOG", str(tmp_path / "log"))
    assert (
        gridsolve.solve("straight", 5, data=data, export=False, repair=True).digest == solved.digest
    )
    redone = [line for line in (tmp_path / "log").read_text().splitlines() if "check" not in line]
    assert redone == [f"solve {int.from_bytes(key[1:], 'big')}"]
