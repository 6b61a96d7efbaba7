"""Starting and stopping."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from gridsolve import BadInput, Unavailable
from gridsolve.games.registry import open_game
from gridsolve.storage.directory import DataDirectory
from gridsolve.web.arena.store import opened_store
from gridsolve.web.served import ServedGames
from gridsolve.web.server import run
from tests.web.support import PATIENCE, ROOT, accepted, refused


def test_a_new_install_answers_small_and_large_grids(serve, data):
    server = serve(data)
    assert server.url.startswith("http://127.0.0.1:")
    assert accepted(server.query("articulated", "4x4"))["margin"] == 1
    answer = accepted(server.query("articulated", "6x6", "c3-d3 b4-b5 d3-d4 e4-e5 b2-c2"))
    plain = open_game("articulated", "6x6").rules
    assert {move["move"] for move in answer["moves"]} == set(dict(plain.moves(plain.parse(answer["position"]))))
    assert answer["margin"] == min(move["margin"] for move in answer["moves"]) and answer["method"] == "search"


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
    assert list(tmp_path.glob("*/tables"))
    server.stop(signal.SIGINT)
    assert not list(tmp_path.glob("*/tables"))


def test_the_arena_is_not_kept_on_a_network_disk(data, monkeypatch):
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [SimpleNamespace(mountpoint="/", fstype="nfs4")])
    with pytest.raises(BadInput, match="where SQLite is not safe"), opened_store(data / "arena"):
        pass
    assert not data.exists()


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:80", 200), ("127.0.0.1", 200), ("other.test", 400), ("127.0.0.1.other.test", 400)],
)
def test_on_loopback_a_foreign_host_is_refused(server, host, status):
    assert server.http.get("/api/rules", headers={"Host": host}).status_code == status


def test_a_proxys_name_can_be_allowed_and_silent_connections_make_room(serve, stocked):
    few_files = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]
    server = serve(stocked, options=["--allow-host", "Games.test"], prefix=few_files)
    with ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), PATIENCE))
        accepted(server.http.get("/api/games", headers={"Host": "games.test"}))
        assert accepted(server.query("straight", "4x4"))["margin"] == 2
    assert "--allow-host" in refused(server.http.get("/", headers={"Host": "other.test"}), 400)


def test_a_game_file_is_checked_at_the_start_and_hides_no_built_in_game(tmp_path):
    for file, reason in ((tmp_path / "absent.py", "Cannot read"), (tmp_path / "notes.txt", "takes a .py file")):
        with pytest.raises(BadInput, match=reason):
            ServedGames([file])
    namesake = tmp_path / "slopes.py"
    namesake.write_text((ROOT / "examples/chomp.py").read_text())
    served = ServedGames([namesake], "2X3")
    assert (served.find("slopes").source, served.find("slopes_custom").guide.size) == ("slopes", "2x3")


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
