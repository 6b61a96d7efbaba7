"""Training data for grids that have no table."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.answers import sources
from gridsolve.answers.answerer import Answerer
from gridsolve.datasets import export as exporting
from gridsolve.errors import BadInput, NotSolved, OutOfTime
from tests.datasets.test_export import contents


@pytest.fixture(autouse=True)
def _no_table_is_tiny(monkeypatch):
    monkeypatch.setattr(sources, "is_due", lambda location: False)
    monkeypatch.setattr(exporting, "_SEARCHES_PER_CHECKPOINT", 10)


def sample(out, game="articulated", size="3x4", **options):
    return gridsolve.export(
        game, size, only="positions", out=out, **{"positions": 40, "seed": 3} | options
    )


@pytest.mark.parametrize(
    ("game", "size", "min_ply"), [("articulated", "3x4", 0), ("straight", "4x5", 5)]
)
def test_search_gives_the_rows_that_a_table_gives(
    export, catalog, data, tmp_path, game, size, min_ply
):
    (listed,) = sample(catalog, game, size, min_ply=min_ply, data=data)
    assert (listed.datasets, listed.outcome, gridsolve.status(data=data)) == (
        ("positions",),
        None,
        [],
    )
    export(game, size, None, export=False)
    sample(tmp_path / "by table", game, size, min_ply=min_ply, data=export.data)
    rows = pq.read_table(catalog / "positions").to_pylist()
    assert rows == pq.read_table(tmp_path / "by table/positions").to_pylist()
    assert (len(rows), rows[0]["ply"]) == (40, min_ply)


def test_a_stopped_sample_goes_on_to_the_same_bytes(catalog, tmp_path, monkeypatch):
    sample(tmp_path / "expected")
    asked, query = [], Answerer.answer

    def failing_once(answerer, position, budget, **options):
        asked.append(position)
        if len(asked) == 26:
            raise OutOfTime("")
        return query(answerer, position, budget, **options)

    monkeypatch.setattr(Answerer, "answer", failing_once)
    with pytest.raises(OutOfTime, match="--min-ply"):
        sample(catalog)
    sample(catalog)
    assert len(asked) == 26 + 20
    assert contents(catalog) == contents(tmp_path / "expected")


def test_a_sample_outlives_a_proof_and_can_be_saved(catalog, data, tmp_path):
    sample(catalog, data=data)
    gridsolve.prove("articulated", "3x4", data=data, ray=False)
    gridsolve.export(data=data, out=catalog)
    saved = gridsolve.download("articulated", "3x4", source=catalog, out=tmp_path / "saved")
    assert (saved.datasets, saved.outcome.method) == (("outcomes", "positions"), "search")
    with pytest.raises(NotSolved, match="no table"):
        gridsolve.download("articulated", "3x4", source=catalog)


def test_what_cannot_be_sampled_is_refused(catalog):
    with pytest.raises(BadInput, match="lasts 30 plies"):
        sample(catalog, "straight", "2x2", min_ply=30)
    with pytest.raises(BadInput, match=r"too little for 2,000,000 positions.*--memory \d+MB"):
        sample(catalog, positions=2_000_000, memory="470MB")
    with pytest.raises(NotSolved, match="--only positions"):
        gridsolve.export("articulated", "6x6", out=catalog)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_large_sample_stays_within_its_memory(export, catalog):
    export("articulated", "4x4", None, export=False)
    # The peak that `getrusage` gives would include that of this process, which starts it.
    code = (
        "import gridsolve, sys;"
        "gridsolve.export('articulated', 4, only='positions', positions=400_000, memory='470MB', "
        "data=sys.argv[1], out=sys.argv[2]);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peak_kilobytes = subprocess.check_output([sys.executable, "-c", code, export.data, catalog])
    assert 1024 * int(peak_kilobytes) < 470e6
