from unittest import mock

import pytest

import gridsolve
from gridsolve.storage.lmdb_file import Writer
from gridsolve.storage.table import PROGRESS


def interrupted(game, size, data, commits, **options):
    """Leave a run that was stopped once this many shard steps were committed."""
    commit = Writer.commit

    def stopping(writer, records):
        commit(writer, records)
        if records.get(PROGRESS, {"steps": -1})["steps"] >= commits:
            raise KeyboardInterrupt

    with mock.patch.object(Writer, "commit", stopping), pytest.raises(KeyboardInterrupt):
        gridsolve.solve(game, size, data=data, **{"export": False, "workers": 1, "ray": False} | options)
