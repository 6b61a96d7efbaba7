import resource
from unittest.mock import ANY

import pytest

import gridsolve
from gridsolve.core import amounts
from gridsolve.core.amounts import MB
from gridsolve.runtime import host
from gridsolve.runtime.budget import Demand, Resources, allot
from gridsolve.runtime.shares import Node, Share, require_a_share, shares_of

GB = 1000 * MB
LONG = Demand(3600, 100 * MB, 10 * GB)


@pytest.mark.parametrize(
    ("text", "amount"), [("4GB", 4 * 10**9), ("1.5 gib", 3 << 29), ("800m", 8 * 10**8)]
)
def test_amounts_of_memory(text, amount):
    assert amounts.parse_bytes(text) == amount


@pytest.mark.parametrize("text", ["4", "GB", "-1GB", "4 gigs"])
def test_a_bad_amount_is_refused(text):
    with pytest.raises(gridsolve.BadInput, match="such as 4GB"):
        amounts.parse_bytes(text)


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": "5000000", "cpu.max": "50000 100000"},
        {
            "memory/memory.limit_in_bytes": "5000000",
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
        },
    ],
)
def test_defaults_fit_the_control_group(files, tmp_path):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (host.usable_memory(tmp_path), host.usable_cores(tmp_path)) == (5_000_000, 1)


@pytest.mark.parametrize(
    "files",
    [
        {
            "memory.max": "9000",
            "memory.high": "8000",
            "memory.current": "7000",
            "memory.stat": "anon 3000\nactive_file 1500\ninactive_file 2500",
        },
        {
            "memory.high": "max",
            "memory/memory.limit_in_bytes": "8000",
            "memory/memory.usage_in_bytes": "7000",
            "memory/memory.stat": "total_active_file 1500\ntotal_inactive_file 2500",
        },
    ],
)
def test_what_the_control_group_uses_is_not_free_but_its_cached_files_are(files, tmp_path):
    (tmp_path / "memory").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert (host.usable_memory(tmp_path), host.memory_limit(tmp_path)) == (5000, 8000)
    assert host.memory_limit(tmp_path / "none") is None


def test_a_pods_object_store_counts_against_its_limit():
    pod = Node(4, 10 * GB, 3 * GB)
    assert pod.within(10 * GB) == Node(4, 7 * GB, 3 * GB)
    assert pod.within(None) == pod.within(20 * GB) == pod


def limit(monkeypatch, kind, amount):
    real = resource.getrlimit
    monkeypatch.setattr(
        resource, "getrlimit", lambda asked: (amount, amount) if asked == kind else real(asked)
    )


@pytest.mark.parametrize(
    ("kind", "amount"), [(resource.RLIMIT_AS, 12 * GB), (resource.RLIMIT_NOFILE, 32)]
)
def test_a_long_job_takes_threads_under_a_limit_that_ray_would_break(kind, amount, monkeypatch):
    resources = Resources(workers=2, memory="3GB")
    assert allot(resources, LONG).on_ray
    limit(monkeypatch, kind, amount)
    assert not allot(resources, LONG).on_ray


def test_the_default_budget_and_workers_fit_the_address_space(monkeypatch):
    limit(monkeypatch, resource.RLIMIT_AS, 4 * GB)
    monkeypatch.setattr(host, "usable_cores", lambda: 256)
    allotment = allot(Resources(), Demand(3600, MB, 10 * GB))
    assert allotment.total_bytes < 2 * GB
    assert allotment.workers <= 16


def test_too_few_open_files_for_ray_is_a_plain_error(cli):
    limited = ["sh", "-c", 'ulimit -n 32 && exec "$@"', "sh"]
    assert (
        "`ulimit -n` allows 32"
        in cli("solve", "straight", "3x3", "--ray", prefix=limited, code=5).stderr
    )


def test_the_object_store_is_one_that_ray_accepts(tmp_path, monkeypatch):
    assert host.largest_object_store("darwin") == 2 << 30
    assert host.largest_object_store("linux", tmp_path / "none") == 10**10
    monkeypatch.setattr(host, "largest_object_store", lambda: 2 << 30)
    assert allot(Resources(64, "900GB", ray=True), Demand(3600, 5 * GB, 0)).store_bytes == 2 << 30


def test_each_node_gets_workers_and_cache_by_its_own_size():
    nodes = {
        "head": Node(0, 200 * MB, 100 * MB),
        "tiny": Node(8, 500 * MB, 100 * MB),
        "small": Node(4, 1550 * MB, 500 * MB),
        "large": Node(4, 9950 * MB, 3 * GB),
    }
    demand = Demand(3600, 200 * MB, 10 * GB)
    assert shares_of(nodes, demand, None) == {
        "small": Share(2, 90 * MB, ANY),
        "large": Share(4, 1710 * MB, ANY),
    }
    assert shares_of(nodes, demand, 4950 * MB) == {
        "small": Share(2, 90 * MB, ANY),
        "large": Share(3, 30 * MB, ANY),
    }
    require_a_share({"head": nodes["head"]}, demand, None)
    with pytest.raises(gridsolve.Unavailable, match="at least --memory 950MB"):
        require_a_share({name: nodes[name] for name in ("head", "tiny")}, demand, None)


def test_a_small_head_may_drive_large_tasks():
    assert allot(Resources(memory="2GB", address="head:6379"), Demand(3600, 30 * GB, 0)).on_ray


@pytest.mark.parametrize(
    ("variable", "options", "cluster"),
    [
        ("head:1", {}, "head:1"),
        ("head:1", {"address": "other:2"}, "other:2"),
        ("head:1", {"ray": False}, None),
        ("local", {}, None),
        ("http://head:8265", {}, None),
    ],
)
def test_ray_address_names_the_cluster(variable, options, cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", variable)
    assert Resources(**options).cluster == cluster


def test_defaults_fit_a_slurm_allocation(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "1")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "50")
    assert (host.usable_cores(tmp_path), host.usable_memory(tmp_path)) == (1, 50 << 20)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "70")
    assert host.usable_memory(tmp_path) == 70 << 20
