"""Starting and stopping."""

import signal
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from gridsolve import BadInput, Unavailable
from gridsolve.storage.directory import DataDirectory
from gridsolve.web.server import run
from tests.web.support import PATIENCE, accepted, refused


def test_a_new_install_answers_on_loopback(serve, data):
    server = serve(data)
    assert server.url.startswith("http://127.0.0.1:")
    assert accepted(server.query("articulated", "4x4"))["margin"] == 1
    assert accepted(server.query("straight", "4x4"))["margin"] == 2
    assert [move["move"] for move in accepted(server.query("lady", "8x8"))["moves"] if move["wins"]] == ["a5", "d8"]
    assert not accepted(server.query("wythoff", "8x8", "3,5"))["wins"]


def test_a_port_in_use(server, data):
    with pytest.raises(Unavailable, match=f"Port {server.port} is in use"):
        run(data, "127.0.0.1", server.port, pytest.fail)


def test_a_second_server_on_one_arena(server):
    with pytest.raises(Unavailable, match="Another server is using the arena"):
        run(server.data, "127.0.0.1", 0, pytest.fail)


@pytest.mark.parametrize("host", ["a..b", "x" * 300])  # malformed, so no name server is asked
def test_a_bad_host(data, host):
    with pytest.raises(BadInput, match="is not an address of this machine"):
        run(data, host, 0, pytest.fail)


def test_the_explorer_works_where_nothing_can_be_written(serve, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # permissions would not stop root
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    server = serve(tmp_path / "file" / "data")
    assert accepted(server.query("articulated", "4x4"))["margin"] == 1
    assert "arena is unavailable" in refused(server.get("games"), 503)
    assert "arena is unavailable" in refused(server.post("games", name="host"), 503)
    for game in ("straight 4x4", "lady 8x8", "wythoff 8x8"):  # those that are solved at the start
        accepted(server.query(*game.split()))
    assert list(tmp_path.glob("*/tables"))
    server.stop(signal.SIGINT)
    assert not list(tmp_path.glob("*/tables"))


def test_ctrl_c_ends_it_cleanly(serve, stocked):
    server = serve(stocked)
    server.open()
    assert server.stop(signal.SIGINT) == 130
    assert server.log == "Stopped.\n"


def test_stopping_answers_the_requests_that_wait(serve, stocked):
    server, directory = serve(stocked, polls=1, queued_solves=1), DataDirectory(stocked)
    seat = server.open()
    with (
        ThreadPoolExecutor() as pool,
        directory.locked(directory.tables / "wythoff-3x3"),
        directory.locked(directory.tables / "wythoff-4x4"),
    ):
        polls = [pool.submit(server.get, f"games/{seat['id']}", after=0) for _ in range(2)]
        solves = [pool.submit(server.query, "lady", size) for size in "34"]
        # Of each two, one is refused only because the other is waiting.
        assert "waiting requests" in refused(next(as_completed(polls, PATIENCE)).result(), 503)
        assert "waiting to be solved" in refused(next(as_completed(solves, PATIENCE)).result(), 503)
        server.stop(signal.SIGTERM)
        assert sorted(poll.result().status_code for poll in polls) == [200, 503]
        assert "The server is stopping." in [refused(solve.result(), 503) for solve in solves]
