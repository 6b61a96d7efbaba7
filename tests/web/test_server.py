"""Starting and stopping."""

import asyncio
import re
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from starlette.responses import PlainTextResponse

from gridsolve import BadInput, Unavailable
from gridsolve.games.registry import open_game
from gridsolve.storage.directory import DataDirectory
from gridsolve.web.arena.store import opened_store
from gridsolve.web.guard import Guard, machine_names
from gridsolve.web.limits import Limits
from gridsolve.web.private_paths import PrivatePaths
from gridsolve.web.served import ServedGames
from gridsolve.web.server import run
from tests.web.support import PATIENCE, ROOT, accepted, refused


def test_a_new_install_answers_small_and_large_grids(serve, data):
    server = serve(data)
    assert server.url.startswith("http://127.0.0.1:")
    assert accepted(server.query("articulated", "4x4"))["margin"] == 1
    answer = accepted(server.query("articulated", "6x6", "c3-d3 b4-b5 d3-d4 e4-e5 b2-c2"))
    plain = open_game("articulated", "6x6").rules
    assert {move["move"] for move in answer["moves"]} == set(
        dict(plain.moves(plain.parse(answer["position"])))
    )
    assert (
        answer["margin"] == min(move["margin"] for move in answer["moves"])
        and answer["method"] == "search"
    )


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
    monkeypatch.setattr(
        "psutil.disk_partitions", lambda all: [SimpleNamespace(mountpoint="/", fstype="nfs4")]
    )
    with pytest.raises(BadInput, match="where SQLite is not safe"), opened_store(data / "arena"):
        pass
    assert not data.exists()


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:80", 200),
        ("127.0.0.1", 200),
        ("other.test", 400),
        ("127.0.0.1.other.test", 400),
    ],
)
def test_on_loopback_a_foreign_host_is_refused(server, host, status):
    assert server.http.get("/api/rules", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("192.0.2.7:80", 200),
        ("[2001:db8::7]:80", 200),
        ("Box:80", 200),
        ("box.lab.test", 200),
        ("box.local", 200),
        ("other.test", 400),
        ("box.other.test", 400),
        ("192.0.2.7.other.test", 400),
    ],
)
def test_on_every_interface_only_addresses_and_own_names_are_answered(host, status, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "box.lab.test")
    guard = Guard(PlainTextResponse(""), Limits(), machine_names("0.0.0.0"))

    async def ask():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(guard)) as client:
            return await client.get("http://localhost/", headers={"Host": host})

    with ThreadPoolExecutor() as pool:  # Playwright may have an event loop on this thread.
        assert pool.submit(asyncio.run, ask()).result().status_code == status


def test_no_response_shows_a_path(serve, stocked, tmp_path):
    folder = tmp_path / "Ann's secret"
    folder.mkdir()
    game = folder / "chomp.py"
    game.write_text((ROOT / "examples/chomp.py").read_text())
    server = serve(
        shutil.copytree(stocked, folder / "data"), options=["--game", game, "--size", "2x2"]
    )
    unsolved = server.get("query", game="articulated", size="7x7", seconds=0)
    assert "`gridsolve prove articulated 7x7" in unsolved.json()["error"]
    responses = [
        unsolved,
        server.get("query", game="chomp", size="7x8", seconds=0),
        server.get("rules"),
    ]
    game.unlink()
    responses.append(server.get("query", game="chomp", size="3x3"))
    assert "chomp.py" in responses[-1].text
    for response in responses:
        assert not re.search(f"secret|--data|{tmp_path.name}", response.text)


def test_a_path_in_a_games_own_error_is_left_out():
    message = "It failed: No such file: '/home/ann/rules/moves.txt'. A diagram is like F./../.S"
    shown = PrivatePaths([], []).removed_from(message)
    assert shown == message.replace("/home/ann/rules/", "")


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
    for file, reason in (
        (tmp_path / "absent.py", "Cannot read"),
        (tmp_path / "notes.txt", "takes a .py file"),
    ):
        with pytest.raises(BadInput, match=reason):
            ServedGames([file])
    namesake = tmp_path / "slopes.py"
    namesake.write_text((ROOT / "examples/chomp.py").read_text())
    served = ServedGames([namesake], "2X3")
    assert (served.find("slopes").source, served.find("slopes_custom").guide.size) == (
        "slopes",
        "2x3",
    )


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
