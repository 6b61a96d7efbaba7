import ipaddress
import re
import shutil

import pytest

from tests.conftest import ROOT
from tests.support.namespaces import OFFLINE, needs_namespaces


@needs_namespaces
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_local_ray_stays_on_loopback(data, tmp_path, cli):
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto,sendmsg",
        "-o",
        tmp_path / "calls",
    ]
    cli(
        "solve",
        "articulated",
        "4x4",
        "--ray",
        "--no-export",
        "--data",
        data,
        prefix=[*OFFLINE, *trace],
    )
    calls = (tmp_path / "calls").read_text()
    found = re.findall(r'(\w+)\(\d+, .*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls)
    assert {"bind", "connect"} <= {call for call, _ in found}
    addresses = {ipaddress.ip_address(address.removeprefix("::ffff:")) for _, address in found}
    assert {address for address in addresses if not address.is_loopback} == set()


@pytest.mark.slow
def test_the_digest_is_the_same_wherever_a_table_is_solved(tmp_path, cli):
    (tmp_path / "plan.toml").write_text(
        'export = false\n[[solve]]\ngame = "straight"\nsizes = ["5x6"]\n'
        f'[[solve]]\ngame = "{ROOT / "examples" / "chomp.py"}"\nsizes = ["4x5"]\n'
    )
    settings = [("--no-ray", 1, "500MB"), ("--no-ray", 5, "8GB"), ("--ray", 3, "2GB")]
    digests = [
        [
            one["digest"]
            for one in cli(
                "solve",
                "--config",
                tmp_path / "plan.toml",
                where,
                "--workers",
                workers,
                "--memory",
                memory,
                "--json",
                "--data",
                tmp_path / memory,
            ).objects
        ]
        for where, workers, memory in settings
    ]
    assert len(digests[0]) == 2
    assert digests[0] == digests[1] == digests[2]


def chomp_that_once(deed, folder):
    """A game whose first task does this."""
    chomp, once = (ROOT / "examples" / "chomp.py").read_text(), str(folder / "once")
    (folder / "game.py").write_text(
        "import os, sys\n\n"
        f"if 'gridsolve.tables.tasks' in sys.modules and not os.path.exists({once!r}):\n"
        f"    os.mkdir({once!r})\n    {deed}\n{chomp}"
    )
    return folder / "game.py"


def test_a_lost_worker_costs_only_its_task_and_leaves_the_json_clean(cli, data, tmp_path):
    game = chomp_that_once("os.kill(os.getpid(), 9)", tmp_path)
    (solved,) = cli(
        "solve", game, "3x3", "--ray", "--workers", "1", "--no-export", "--json", "--data", data
    ).objects
    assert (solved["winning_moves"], (tmp_path / "once").exists()) == (["b2"], True)


def test_a_lost_raylet_is_named_and_the_run_resumes(cli, data, tmp_path):
    game = chomp_that_once("os.kill(os.getppid(), 9); os.kill(os.getpid(), 9)", tmp_path)
    assert (
        "raylet died"
        in cli("solve", game, "3x3", "--ray", "--no-export", "--data", data, code=5).stderr
    )
    assert cli("resume", "--no-ray", "--json", "--data", data).objects[0]["winning_moves"] == ["b2"]
