"""The cores, the memory and the files that this process may use."""

import math
import os
import resource
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_SHARED_MEMORY = Path("/dev/shm")
_MAC_OBJECT_STORE_BYTES = 2 << 30
_OBJECT_STORE_ON_DISK_BYTES = 10**10
# For versions 2 and 1 of control groups: the controller, the files of its limits and of its use,
# and the fields of memory.stat that count cached files. Above memory.high, a group is throttled.
_MEMORY_FILES = (
    (
        "",
        ("memory.max", "memory.high"),
        "memory.current",
        ("active_file", "inactive_file", "slab_reclaimable"),
    ),
    (
        "memory",
        ("memory.limit_in_bytes",),
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)


def usable_cores(cgroups: Path = _CGROUPS) -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    quotas = [*_limits(cgroups, "", "cpu.max")]
    old_style = (
        _limits(cgroups, "cpu", "cpu.cfs_quota_us"),
        _limits(cgroups, "cpu", "cpu.cfs_period_us"),
    )
    quotas += [quota + period for quota, period in zip(*old_style, strict=False)]
    return min(
        [
            cores,
            _of_slurm("CPUS_ON_NODE") or cores,
            *(math.ceil(quota / period) for quota, period in quotas if quota > 0),
        ]
    )


def usable_memory(cgroups: Path = _CGROUPS) -> int:
    """What is free for this process: on the machine, in its control groups and in its allocation."""
    import psutil

    amounts = [int(psutil.virtual_memory().available)]
    amounts += [max(0, limit - used) for limit, used in _memory_of_groups(cgroups)]
    if space := address_space():
        # Half is left for libraries, threads' stacks and the maps of tables.
        amounts.append(space // 2)
    if megabytes := _of_slurm("MEM_PER_NODE") or _of_slurm("MEM_PER_CPU") * _of_slurm(
        "CPUS_ON_NODE"
    ):
        amounts.append(megabytes << 20)
    return min(amounts)


def memory_limit(cgroups: Path = _CGROUPS) -> int | None:
    """The lowest limit of this process's control groups, such as that of its container."""
    return min((limit for limit, _ in _memory_of_groups(cgroups)), default=None)


def address_space() -> int | None:
    """The limit of `ulimit -v` or `ulimit -d`, if there is one."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def most_open_files() -> float:
    """The hard limit, since Ray raises the soft one."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return math.inf if limit == resource.RLIM_INFINITY else limit


def largest_object_store(platform: str = sys.platform, shared_memory: Path = _SHARED_MEMORY) -> int:
    """The largest that Ray accepts. One that does not fit in shared memory goes to a file."""
    if platform == "darwin":
        return _MAC_OBJECT_STORE_BYTES
    free = shutil.disk_usage(shared_memory).free if shared_memory.is_dir() else 0
    return max(int(0.9 * free), _OBJECT_STORE_ON_DISK_BYTES)


def _of_slurm(name: str) -> int:
    """What a batch job was granted, or 0. Not every site enforces it with a control group."""
    text = os.environ.get(f"SLURM_{name}", "")
    return int(text) if text.isdecimal() else 0


def _memory_of_groups(cgroups: Path) -> Iterator[tuple[int, int]]:
    """Each limit on memory, with how much of it is used by what the system cannot drop."""
    for controller, limit_files, use_file, cache_fields in _MEMORY_FILES:
        for group in _groups(cgroups, controller):
            used = sum(_numbers(group / use_file))
            with suppress(OSError, ValueError):
                fields = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                used -= sum(int(fields.get(name, 0)) for name in cache_fields)
            for name in limit_files:
                yield from ((limit, max(0, used)) for limit in _numbers(group / name) if limit > 0)


def _limits(cgroups: Path, controller: str, name: str) -> Iterator[list[int]]:
    """A setting of each of this process's control groups that has it."""
    return filter(None, (_numbers(group / name) for group in _groups(cgroups, controller)))


def _groups(cgroups: Path, controller: str) -> list[Path]:
    """The folders of this process's control group and of each one above it."""
    groups = {Path("/")}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                groups |= {Path(group), *Path(group).parents}
    return [cgroups / controller / group.relative_to("/") for group in sorted(groups)]


def _numbers(file: Path) -> list[int]:
    """No limit is -1. A file that cannot be read has no numbers."""
    try:
        return [-1 if word == "max" else int(word) for word in file.read_text().split()]
    except (OSError, ValueError):
        return []
