"""`Table` as a data loader uses it."""

import multiprocessing
import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.errors import BadInput


def test_a_table_goes_to_another_process(export, game_file):
    table = gridsolve.open_table(game_file, 20, data=export.data)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(table.query, ["take3"]) == table.query("take3")


@pytest.mark.parametrize("which", [{}, {"misere": True}, {"depth": 2}])
def test_a_pickled_table_is_the_same_table(export, which):
    export("straight", "3x3", None, export=False, **which)
    table = gridsolve.open_table("straight", "3x3", data=export.data, **which)
    copy = pickle.loads(pickle.dumps(table))
    assert (copy.digest, copy.query("a1-b1")) == (table.digest, table.query("a1-b1"))


def test_lookup_takes_the_columns_of_an_export(export, catalog):
    export("articulated", "3x4", catalog)
    table, folder = (
        gridsolve.open_table("articulated", "3x4", data=export.data),
        catalog / "positions",
    )
    rows = pq.read_table(folder)
    columns = (
        rows["position"],
        rows["position"].combine_chunks(),
        rows["position"].dictionary_encode(),
    )
    for column in (
        *columns,
        columns[0].to_numpy(),
        pd.read_parquet(folder).position,
        pl.read_parquet(folder)["position"],
    ):
        assert table.lookup(column).margin.tolist() == rows["margin"].to_pylist()
    assert table.lookup(columns[0][:0]).wins.tolist() == []
    with pytest.raises(BadInput, match="position 2 is not text"):
        table.lookup(pa.array(["", None]))


@pytest.mark.parametrize("keyword", [{"only": "states"}, {"only": ["States, outcomes"]}])
def test_only_is_named_like_its_option(export, catalog, keyword):
    export("straight", "3x3", None, export=False)
    listed = gridsolve.export("straight", "3x3", data=export.data, out=catalog, **keyword)[0]
    assert listed.datasets == ("outcomes", "states")
