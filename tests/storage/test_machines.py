"""Limits, accounts and disks as batch systems, containers and shared servers have them."""

import errno
import fcntl
import json
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import gridsolve
from gridsolve.storage.disk.locks import holding, is_held
from gridsolve.storage.lmdb import environments, lmdb_file
from tests.support.interrupting import interrupted

GRID = "straight", "3x4"
QUIET = {"ray": False, "workers": 1}
HEADER = {"format": lmdb_file.FORMAT}

HOMELESS = """
import pwd, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (12_000_000 * 1024,) * 2)
def no_entry(user): raise KeyError(user)
pwd.getpwuid = no_entry
from gridsolve.cli import main
main()
"""


def homeless(*arguments, **variables):
    """Runs a command under `ulimit -v 12000000`, with no HOME and no entry in passwd."""
    kept = {
        name: value for name, value in os.environ.items() if name not in ("HOME", "GRIDSOLVE_DATA")
    }
    kept = {name: value for name, value in kept.items() if not name.startswith("XDG_")}
    command = [sys.executable, "-c", HOMELESS, *map(str, arguments)]
    done = subprocess.run(
        command, env=kept | variables, capture_output=True, text=True, check=False
    )
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
def test_solve_and_prove_with_little_address_space_and_no_home(data):
    from gridsolve.compiled.cache import cache_root

    cache = {"GRIDSOLVE_CACHE": str(cache_root())}
    solved = homeless("solve", *GRID, "--positions", 5, "--data", data, "--json", **cache)
    proved = homeless("prove", *GRID, "--margin", "--data", data / "other", "--json", **cache)
    assert json.loads(solved.stdout)["margin"] == json.loads(proved.stdout)["margin"]
    assert homeless("query", "straight", "2x2", **cache).returncode == 0
    for where, advice in ([], "Give --data"), (["--data", "~/data"], "whole path"):
        refused = homeless("solve", *GRID, *where, **cache)
        assert (refused.returncode, advice in refused.stderr) == (2, True)


def test_a_tilde_that_names_no_home_is_refused_in_any_path(data):
    with pytest.raises(gridsolve.BadInput, match="whole path"):
        gridsolve.solve(*GRID, data=data, out="~no such user/export")
    with pytest.raises(gridsolve.BadInput, match="whole path"):
        gridsolve.solve("~no such user/game.py", 3, data=data)


@pytest.fixture
def small_maps(monkeypatch):
    monkeypatch.setattr(environments, "spare_bytes", lambda: 1 << 16)


def test_the_map_grows_under_readers_and_writers_on_threads(tmp_path, small_maps):
    def write_and_read(number):
        writer.commit({b"%d" % number: bytes([number]) * 100_000})
        return writer.get(b"%d" % number)

    with lmdb_file.writing(tmp_path, HEADER) as writer, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_read, range(40))) == [
            bytes([number]) * 100_000 for number in range(40)
        ]


def test_a_reader_follows_another_processs_writes_past_its_map(tmp_path, small_maps):
    script = "import pathlib, sys; from gridsolve.storage.lmdb.lmdb_file import writing\n"
    script += f"with writing(pathlib.Path(sys.argv[1]), {HEADER}) as writer: "
    script += "writer.commit({b'big': bytes(1 << 20)})"
    with lmdb_file.writing(tmp_path, HEADER):
        pass
    with environments.opened(tmp_path / lmdb_file.FILE, readonly=True) as environment:
        subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
        with environment.reading() as transaction:
            assert len(transaction.get(b"big")) == 1 << 20


def test_many_readers_are_served_and_one_too_many_is_not_told_of_damage(data):
    interrupted(*GRID, data, commits=2)
    folder = data / "tables" / "straight-3x4"
    with ExitStack() as readers:
        for _ in range(environments.MOST_READERS):
            assert (
                readers.enter_context(lmdb_file.reading(folder, being_written=True)).header["size"]
                == "3x4"
            )
        with pytest.raises(gridsolve.Unavailable, match="1,024 readers"):
            gridsolve.status(data=data)


@pytest.fixture
def other_disk(tmp_path):
    if (
        not os.access("/dev/shm", os.W_OK)
        or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev
    ):
        pytest.skip("/dev/shm is not a second disk here")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.mark.parametrize("link", ["tables", "tables/straight-3x4"])
def test_tables_on_another_disk(link, data, other_disk):
    (data / link).parent.mkdir(parents=True)
    (data / link).symlink_to(other_disk)
    digest = gridsolve.solve(*GRID, data=data, export=False, **QUIET).digest
    (file,) = other_disk.rglob(lmdb_file.FILE)
    os.truncate(file, 9000)
    assert gridsolve.solve(*GRID, data=data, export=False, repair=True, **QUIET).digest == digest
    gridsolve.remove(*GRID, data=data)
    assert (list(other_disk.iterdir()), (data / link).is_symlink()) == ([], True)


@pytest.fixture
def nfs(data, monkeypatch):
    """Makes `data` look like NFS, which locks only what is open for writing."""

    def flock(descriptor, how, real=fcntl.flock):
        if (
            how & fcntl.LOCK_EX
            and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        ):
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        real(descriptor, how)

    data.mkdir()
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4"),
        SimpleNamespace(mountpoint=str(data), fstype="nfs4"),
    ]
    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)


def test_a_home_on_nfs_takes_queries_locks_and_exports_but_no_table(data, tmp_path, nfs):
    assert gridsolve.query("wythoff", "8x8", "3,5", data=data).wins is False
    assert gridsolve.query("domineering", "2x2", data=data).wins is True
    with holding(data, "busy"):
        assert is_held(data)
    with pytest.raises(gridsolve.BadInput, match="network file system"):
        gridsolve.solve(*GRID, data=data, **QUIET)
    (tmp_path / "local").mkdir()
    (data / "tables").symlink_to(tmp_path / "local")
    assert gridsolve.solve(*GRID, data=data, positions=5, **QUIET).exported_to == data / "export"
    with pytest.raises(gridsolve.BadInput, match="network file system"):
        gridsolve.prove(*GRID, data=data, **QUIET)


@pytest.mark.skipif(sys.platform != "linux", reason="the mock finds a file by way of /proc")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_disk_with_no_locks_takes_a_store_and_refuses_a_catalog_at_once(
    code, data, tmp_path, monkeypatch
):
    lustre = tmp_path / "lustre"
    lustre.mkdir()

    def flock(descriptor, how, real=fcntl.flock):
        if Path(f"/proc/self/fd/{descriptor}").resolve().is_relative_to(lustre):
            raise OSError(code, os.strerror(code))
        real(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", flock)
    with pytest.raises(gridsolve.BadInput, match="no file locks"):
        gridsolve.solve(*GRID, data=data, out=lustre / "catalog", **QUIET)
    assert gridsolve.status(data=data) == []
    with pytest.raises(gridsolve.BadInput, match="no file locks"), holding(lustre, "busy"):
        pass
    assert gridsolve.solve(
        *GRID, data=lustre, store=str(lustre / "store"), export=False, **QUIET
    ).states


HIDING = """
import os, time
try:
    os.kill(os.getpid(), %d)
    time.sleep(0.1)
except BaseException:
    raise AttributeError("as Numba's extensions do") from None
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_an_import_stops_the_command(number, tmp_path, cli):
    (tmp_path / "hiding.py").write_text(HIDING % number)
    (tmp_path / "game.py").write_text("import hiding, time\ntime.sleep(100)")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    stopped = cli("solve", tmp_path / "game.py", 3, env={"PYTHONPATH": path}, code=128 + number)
    assert stopped.stderr.startswith("Stopped.")
