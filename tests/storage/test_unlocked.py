"""A user who cannot write LMDB's lock file reads a live file without LMDB."""

import os
from random import Random

import pytest

from gridsolve.storage.lmdb import lmdb_file, unlocked

HEADER = {"format": lmdb_file.FORMAT}


@pytest.fixture
def writer(tmp_path, monkeypatch):
    with lmdb_file.writing(tmp_path, HEADER) as writer:
        monkeypatch.setattr(os, "access", lambda *arguments: False)
        monkeypatch.setattr(lmdb_file, "opened", None)  # the reader must not come near LMDB
        yield writer


def test_it_reads_what_lmdb_reads(writer, tmp_path):
    random = Random(0)
    keys = sorted({bytes(random.choices(b"abc\xff", k=random.randint(1, 8))) for _ in range(3000)})
    writer.commit({key: {"text": "x" * random.choice([1, 200, 9000])} for key in keys})
    with lmdb_file.reading(tmp_path, being_written=True) as theirs, writer.snapshot() as ours:
        for key in [*random.sample(keys, 50), b"a", b"\xff", b"absent"]:
            assert theirs.has(key) == ours.has(key)
            assert list(theirs.each(key)) == list(ours.each(key))


@pytest.mark.parametrize("moment", ["before the walk", "after the walk"])
def test_commits_that_reuse_its_pages_do_not_reach_it(moment, writer, tmp_path, monkeypatch):
    def commit(version):
        writer.commit(
            {
                b"%d" % number: {"version": version, "text": "x" * 50 * version}
                for number in range(200)
            }
        )

    def commit_the_rest():
        while versions:
            commit(versions.pop(0))

    class Overtaken(unlocked.PageTree):
        def _walk(self, *arguments):
            if moment == "before the walk":
                commit_the_rest()
            super()._walk(*arguments)
            commit_the_rest()

    commit(1)
    versions = [2, 3, 4, 5, 6]
    with lmdb_file.reading(tmp_path, being_written=True) as snapshot:
        monkeypatch.setattr(unlocked, "PageTree", Overtaken)
        assert snapshot.fields(b"77")["version"] == 6
