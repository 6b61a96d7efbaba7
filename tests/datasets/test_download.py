import gzip
import hashlib
import json
import socket
import subprocess
import sys
import threading
import time
from random import Random

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.datasets import sources
from gridsolve.errors import BadInput, Damaged, NotSolved, Unavailable
from gridsolve.games.registry import open_game
from gridsolve.storage.lmdb import lmdb_file

GRID = "articulated", "3x4"


@pytest.fixture
def solved(export, catalog):
    return export(*GRID, catalog)


def digests(data):
    return [status.digest for status in gridsolve.status(data=data)]


def on_states(fault):
    return lambda handler, body: "/states/" in handler.path and fault(handler, body)


def edit_manifest(catalog, change):
    manifest = json.loads((catalog / "manifest.json").read_text())
    change(manifest, manifest["tables"][0])
    (catalog / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("game", "size", "grundy"),
    [
        ("articulated", "4x4", False),
        ("straight", "4x5", False),
        ("straight", "1x1", False),
        ("wythoff", "1030x1100", False),
        ("wythoff", "1100x20", True),
        ("lady", "8x8", False),
        ("fibonacci", "300", False),
        ("domineering", "3x4", False),
        ("file", "20", False),
    ],
)
def test_a_downloaded_table_is_the_solved_one(
    export, catalog, host, data, game_file, game, size, grundy
):
    game = game_file if game == "file" else game
    solved = export(game, size, None, export=False, grundy=grundy)
    gridsolve.export(game, size, data=export.data, out=catalog, only=["states"])
    phases = set()
    fetched = gridsolve.download(
        game, size, source=host.url, data=data, progress=lambda step: phases.add(step.phase)
    )
    assert (digests(data), fetched.grundy, phases) == (
        [solved.digest],
        grundy,
        {"downloading", "loading"},
    )
    rules = open_game(game, size).rules
    positions = [
        rules.format(position) for seed in range(3) for position in rules.playout(Random(seed))
    ]
    theirs, ours = (
        gridsolve.open_table(game, size, data=where, solve_tiny=False)
        for where in (export.data, data)
    )
    assert list(ours.query_many(positions)) == list(theirs.query_many(positions))
    assert gridsolve.verify(game, size, data=data, ray=False).digest == solved.digest
    assert list((data / "downloads").iterdir()) == []
    # It can be published again, as the very same files.
    gridsolve.export(game, size, data=data, only=["states"])
    assert gridsolve.published(data / "export") == gridsolve.published(catalog)


def test_listing_from_every_way_to_name_a_source(solved, catalog, host, monkeypatch):
    (listed,) = gridsolve.published(catalog)
    assert (listed.game, listed.size, listed.datasets) == (
        *GRID,
        ("outcomes", "states", "positions"),
    )
    assert (listed.outcome.digest, listed.outcome.published) == (solved.digest, True)
    for source in (
        host.url,
        f"{host.url}/",
        f"{host.url}/manifest.json",
        catalog.as_uri(),
        catalog / "manifest.json",
    ):
        assert gridsolve.published(source) == [listed]
    monkeypatch.setenv("GRIDSOLVE_SOURCE", host.url)
    assert gridsolve.published() == [listed]


@pytest.mark.parametrize(
    "source", ["ftp://127.0.0.1/x", "http://", "http://127.0.0.1:99999", "http://127.0.0.1/?a=b"]
)
def test_an_unusable_address(source):
    with pytest.raises(BadInput, match="A source is"):
        gridsolve.published(source)


def test_out_saves_the_files_as_a_catalog(solved, catalog, host, data, tmp_path):
    gridsolve.download(*GRID, source=host.url, out=tmp_path / "saved", data=data)
    saved, served = (
        {
            path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file()
        }
        for folder in (tmp_path / "saved", catalog)
    )
    assert saved == served
    assert not data.exists()


def test_out_loses_nothing_that_the_folder_had(solved, export, catalog, tmp_path):
    gridsolve.export(*GRID, data=export.data, out=tmp_path / "less", only=["outcomes"])
    export("wythoff", "9x9", tmp_path / "less")
    export("wythoff", "9x9", catalog, grundy=True)
    before = gridsolve.published(catalog)
    gridsolve.download(*GRID, source=tmp_path / "less", out=catalog)
    with pytest.raises(BadInput, match="were kept"):
        gridsolve.download("wythoff", "9x9", source=tmp_path / "less", out=catalog)
    assert gridsolve.published(catalog) == before
    with pytest.raises(NotSolved, match="only the outcome"):
        gridsolve.download(*GRID, source=tmp_path / "less")


def test_redirects_are_followed_without_reading_their_bodies(solved, host, data):
    host.fault = lambda handler, body: (
        "/moved" not in handler.path and handler.flood(302, {"Location": f"/moved{handler.path}"})
    )
    gridsolve.download(*GRID, source=host.url, data=data)
    assert (digests(data), host.drained) == ([solved.digest], False)


def test_a_busy_server_is_tried_again(solved, host, data):
    host.fault = lambda handler, body: (
        len(host.requests) % 3 and handler.reply((429, 503)[len(host.requests) % 2])
    )
    gridsolve.download(*GRID, source=host.url, data=data)
    assert (digests(data), len(host.requests)) == ([solved.digest], 6)


def test_a_host_that_always_compresses(solved, host, data):
    host.fault = lambda handler, body: handler.reply(
        200, gzip.compress(body), {"Content-Encoding": "gzip"}
    )
    gridsolve.download(*GRID, source=host.url, data=data)
    assert digests(data) == [solved.digest]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_transfer_goes_on_however_often_it_breaks(solved, host, data, ranges):
    def break_off(handler, body):
        return handler.send_file(body, len(body) // 8 * (1 if ranges else len(host.requests) - 1))

    host.ranges, host.fault = ranges, on_states(break_off)
    gridsolve.download(*GRID, source=host.url, data=data)
    assert digests(data) == [solved.digest]
    assert len({asked for _, asked in host.requests}) > sources.ATTEMPTS


def test_a_spoilt_part_from_an_earlier_run_is_fetched_again(solved, host, data):
    host.fault = on_states(lambda handler, body: handler.reply(200, b"rubbish"))
    with pytest.raises(Unavailable, match="ended after 7"):
        gridsolve.download(*GRID, source=host.url, data=data)
    host.fault = lambda handler, body: False
    gridsolve.download(*GRID, source=host.url, data=data)
    assert digests(data) == [solved.digest]


def on_manifest(text):
    return lambda handler, body: handler.reply(200, text(body))


FAULTS = {
    "checksum": (on_states(lambda h, body: h.send_file(body[::-1])), Damaged, "SHA-256"),
    "short file": (on_states(lambda h, body: h.send_file(body[:-1])), Damaged, "shorter"),
    "short file of untold length": (
        on_states(
            lambda h, body: (
                h.send_file(body[:-1]) if h.headers["Range"] else h.reply(200, body[:-1])
            )
        ),
        Damaged,
        "shorter",
    ),
    "long file": (on_states(lambda h, body: h.send_file(body + b" ")), Damaged, "longer"),
    "endless body": (on_states(lambda h, body: h.flood(200)), Damaged, "longer"),
    "missing file": (on_states(lambda h, body: h.reply(404)), Damaged, "missing"),
    "always breaks": (on_states(lambda h, body: h.send_file(body, 0)), Unavailable, "Cannot fetch"),
    "wrong range": (
        on_states(
            lambda h, body: h.reply(206, body[9:], {"Content-Range": f"bytes 9-{len(body) - 1}/*"})
        ),
        Unavailable,
        "another range",
    ),
    "down": (lambda h, body: h.reply(500), Unavailable, "500"),
    "forbidden": (lambda h, body: h.reply(403), Unavailable, "403"),
    "redirect loop": (
        lambda h, body: h.reply(302, headers={"Location": h.path}),
        Unavailable,
        "redirects",
    ),
    "no manifest": (lambda h, body: h.reply(404), Unavailable, "no catalog"),
    "endless manifest": (lambda h, body: h.flood(200), Damaged, "the limit"),
    "web page": (on_manifest(lambda body: b"<html>"), Damaged, "not JSON"),
    "deep manifest": (on_manifest(lambda body: b"[" * 100_000), Damaged, "not JSON"),
    "other JSON": (on_manifest(lambda body: b"[]"), Damaged, "malformed"),
    "newer format": (on_manifest(lambda body: b'{"format": 3}'), Damaged, "Upgrade"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_of_the_server_loads_nothing_and_loses_nothing(solved, host, data, name):
    mine = gridsolve.solve("straight", "2x2", data=data, ray=False, export=False)
    host.fault, error, message = FAULTS[name]
    with pytest.raises(error, match=message):
        gridsolve.download(*GRID, source=host.url, data=data)
    assert (digests(data), host.drained) == ([mine.digest], False)
    host.fault = lambda handler, body: False
    gridsolve.download(*GRID, source=host.url, data=data)
    assert digests(data) == [solved.digest, mine.digest]


def unchecked(**claims):
    """As in a catalog of the release."""
    return lambda _, table: table.update(checksum=None, outcome=table["outcome"] | claims)


LIES = {
    "path above": (
        lambda _, table: table["files"][1].update(path="../" + table["files"][1]["path"]),
        "inside",
    ),
    "absolute path": (
        lambda _, table: table["files"][1].update(path="/" + table["files"][1]["path"]),
        "inside",
    ),
    "game above": (lambda _, table: table["outcome"].update(game="../x"), "malformed"),
    "negative bytes": (lambda _, table: table["files"][1].update(bytes=-1), "bytes"),
    "file twice": (lambda _, table: table["files"].append(table["files"][1]), "twice"),
    "grid twice": (lambda manifest, table: manifest["tables"].append(table), "twice"),
    "escape codes": (lambda _, table: table["outcome"].update(winner="\x1b[2J"), "control"),
    "no digest": (lambda _, table: table["outcome"].update(digest=None), "lacks"),
    "grundy": (lambda _, table: table.update(grundy=True), "Grundy"),
    "other margin": (lambda _, table: table["outcome"].update(margin=9), "changed after"),
    "other margin, with no checksum": (unchecked(margin=9), "`margin` is .*, not 9"),
    "other winner, with no checksum": (unchecked(winner="nobody"), "`winner` is"),
    "other moves, with no checksum": (unchecked(winning_moves=["z9"]), "`winning_moves` is"),
    "other digest": (lambda _, table: table["outcome"].update(digest="0" * 16), "digest"),
    "newer encoding": (lambda _, table: table["outcome"].update(encoding=99), "Upgrade"),
}


@pytest.mark.parametrize("name", LIES)
def test_a_wrong_manifest_loads_nothing(solved, catalog, data, name):
    change, message = LIES[name]
    edit_manifest(catalog, change)
    with pytest.raises(Damaged, match=message):
        gridsolve.download(*GRID, source=catalog, data=data)
    assert digests(data) == []


def test_a_wrong_outcome_is_not_saved_and_not_believed_of_a_table_that_is_here(
    solved, catalog, data, tmp_path
):
    gridsolve.download(*GRID, source=catalog, data=data)
    edit_manifest(catalog, unchecked(margin=9))
    for target in ({"data": data}, {"out": tmp_path / "saved"}):
        with pytest.raises(Damaged, match="is wrong about articulated 3x4"):
            gridsolve.download(*GRID, source=catalog, **target)
    assert not list(tmp_path.glob("saved/*/*/*/*.parquet"))


SPOILT = {
    "not Parquet": lambda rows, path: path.write_text("text"),
    "a column less": lambda rows, path: pq.write_table(rows.drop_columns("reach"), path),
    "rows missing": lambda rows, path: pq.write_table(rows[1:], path),
    "no metadata": lambda rows, path: pq.write_table(rows.replace_schema_metadata(), path),
    "other values": lambda rows, path: write_negated(rows, path),
}


def write_negated(rows, path):
    rows = rows.set_column(
        rows.num_columns - 1, rows.schema.field(-1), pc.negate(rows["steeps_to_move"])
    )
    with pq.ParquetWriter(path, rows.schema) as writer:
        for shard in pc.unique(rows["shard"]):
            writer.write_table(rows.filter(pc.equal(rows["shard"], shard)))


@pytest.mark.parametrize("name", SPOILT)
def test_a_wrong_file_with_a_right_checksum_loads_nothing(solved, catalog, data, name):
    (path,) = catalog.glob("states/*/*/*")
    SPOILT[name](pq.ParquetFile(path).read(), path)
    listed = {"bytes": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    edit_manifest(catalog, lambda _, table: table["files"][1].update(listed))
    with pytest.raises(Damaged, match="digest" if name == "other values" else "Nothing was loaded"):
        gridsolve.download(*GRID, source=catalog, data=data)
    assert digests(data) == []


def test_a_table_that_is_here_is_kept_unless_it_is_damaged(solved, catalog, host, data):
    gridsolve.download(*GRID, source=catalog, data=data)
    gridsolve.download(*GRID, source=host.url, data=data)
    assert [path for path, _ in host.requests] == ["/manifest.json"]
    (file,) = data.glob(f"tables/*/{lmdb_file.FILE}")
    file.write_bytes(
        file.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"junk")
    )  # the start of each zstd frame
    gridsolve.download(*GRID, source=host.url, data=data)
    assert gridsolve.verify(*GRID, data=data, ray=False).digest == solved.digest
    edit_manifest(catalog, lambda _, table: table["outcome"].update(digest="0" * 16))
    with pytest.raises(Damaged, match="Yours was kept"):
        gridsolve.download(*GRID, source=catalog, data=data)
    assert digests(data) == [solved.digest]


def test_a_table_of_a_later_format_is_not_replaced(solved, catalog, data):
    gridsolve.download(*GRID, source=catalog, data=data)
    (seal,) = data.glob("tables/*/seal")
    seal.write_bytes(later := lmdb_file.pack(0, b"seal", {"format": lmdb_file.FORMAT + 1}))
    with pytest.raises(Damaged, match="Upgrade"):
        gridsolve.download(*GRID, source=catalog, data=data)
    assert seal.read_bytes() == later


def test_an_edited_game_file_does_not_get_the_old_table(export, catalog, data, game_file, tmp_path):
    export(game_file, 20, catalog)
    edited = tmp_path / game_file.name
    edited.write_text(game_file.read_text().replace("take{", "minus{"))
    with pytest.raises(Damaged, match="another version"):
        gridsolve.download(edited, 20, source=catalog, data=data)
    # The rows are the same, but the names of the moves in `positions` are not.
    gridsolve.solve(edited, 20, data=data, ray=False, out=catalog, positions=50)
    assert pq.read_table(catalog / "positions")["position"][1].as_py().startswith("minus")


def test_a_killed_download_shows_nothing_and_goes_on_where_it_was(solved, host, data):
    killed = threading.Event()
    host.fault = on_states(
        lambda handler, body: handler.send_file(body, 1000) and (killed.wait(120) or True)
    )
    command = [
        sys.executable,
        "-m",
        "gridsolve",
        "download",
        *GRID,
        "--from",
        host.url,
        "--data",
        data,
    ]
    with subprocess.Popen(command) as process:
        deadline = time.monotonic() + 120
        while [path.stat().st_size for path in data.glob("downloads/*/*.part")] != [1000]:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        process.kill()
    killed.set()
    assert digests(data) == []
    host.fault = lambda handler, body: False
    gridsolve.download(*GRID, source=host.url, data=data)
    assert (digests(data), host.requests[-1][1]) == ([solved.digest], "bytes=1000-")


def test_a_server_that_is_not_there(host):
    with socket.socket() as deaf, pytest.raises(Unavailable, match="Cannot fetch"):
        deaf.bind(("127.0.0.1", 0))
        gridsolve.published(f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_the_command_line_and_its_exit_codes(solved, catalog, host, cli):
    listed = cli("download", "--json", env={"GRIDSOLVE_SOURCE": host.url}).objects
    assert [one["outcome"]["digest"] for one in listed] == [solved.digest]
    next(catalog.glob("states/*/*/*")).unlink()
    assert "missing" in cli("download", *GRID, "--from", host.url, code=4).stderr
    assert "no catalog" in cli("download", *GRID, "--from", catalog / "states", code=5).stderr


def test_an_unfinished_table_is_replaced(solved, catalog, data):
    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gridsolve.solve(*GRID, data=data, ray=False, export=False, progress=interrupt)
    assert [status.state for status in gridsolve.status(data=data)] == ["interrupted"]
    gridsolve.download(*GRID, source=catalog, data=data)
    assert digests(data) == [solved.digest]
