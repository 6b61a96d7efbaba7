"""The cores, the memory and the files that this process may use.

The machine is only one bound. Linux's control groups, which containers use, a Slurm allocation and
`ulimit` may each allow less.
"""

import math
import os
import resource
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_CGROUPS = Path("/sys/fs/cgroup")
_SHARED_MEMORY = Path("/dev/shm")
_MAC_OBJECT_STORE_BYTES = 2 << 30
_OBJECT_STORE_ON_DISK_BYTES = 10**10


class _MemoryFiles(NamedTuple):
    """Where one version of control groups states a group's memory."""

    controller: str
    limit_files: tuple[str, ...]
    use_file: str
    cache_fields: tuple[str, ...]
    """The fields of memory.stat that count cached files, which the system can drop."""


_VERSION_2 = _MemoryFiles(
    controller="",
    limit_files=("memory.max", "memory.high"),  # above memory.high, a group is throttled
    use_file="memory.current",
    cache_fields=("active_file", "inactive_file", "slab_reclaimable"),
)
_VERSION_1 = _MemoryFiles(
    controller="memory",
    limit_files=("memory.limit_in_bytes",),
    use_file="memory.usage_in_bytes",
    cache_fields=("total_active_file", "total_inactive_file"),
)


def usable_cores(cgroups: Path = _CGROUPS) -> int:
    """Return the fewest cores that the machine, Slurm or a control group allows this process."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    amounts = [cores, _of_slurm("CPUS_ON_NODE") or cores]
    amounts += [math.ceil(quota / period) for quota, period in _cpu_quotas(cgroups) if quota > 0]
    return min(amounts)


def _cpu_quotas(cgroups: Path) -> Iterator[list[int]]:
    """Yield the CPU time that each control group may use in a period, and that period."""
    yield from _limits(cgroups, "", "cpu.max")
    # Version 1 keeps the two numbers in separate files.
    quotas = _limits(cgroups, "cpu", "cpu.cfs_quota_us")
    periods = _limits(cgroups, "cpu", "cpu.cfs_period_us")
    for quota, period in zip(quotas, periods, strict=False):
        yield [*quota, *period]


def usable_memory(cgroups: Path = _CGROUPS) -> int:
    """Return the bytes that are free on the machine, in the control groups and under Slurm."""
    import psutil

    amounts = [int(psutil.virtual_memory().available)]
    amounts += [max(0, limit - used) for limit, used in _memory_of_groups(cgroups)]
    if space := address_space():
        # Half is left for libraries, threads' stacks and the maps of tables.
        amounts.append(space // 2)
    for_all_cores = _of_slurm("MEM_PER_CPU") * _of_slurm("CPUS_ON_NODE")
    if megabytes := _of_slurm("MEM_PER_NODE") or for_all_cores:
        amounts.append(megabytes << 20)
    return min(amounts)


def memory_limit(cgroups: Path = _CGROUPS) -> int | None:
    """Return the lowest limit of this process's control groups, such as that of its container."""
    return min((limit for limit, _ in _memory_of_groups(cgroups)), default=None)


def address_space() -> int | None:
    """Return the limit of `ulimit -v` or `ulimit -d`, if there is one."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def most_open_files() -> float:
    """Return the hard limit on open files. The soft one does not matter, since Ray raises it."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    return math.inf if limit == resource.RLIM_INFINITY else limit


def largest_object_store(platform: str = sys.platform, shared_memory: Path = _SHARED_MEMORY) -> int:
    """Return the size of the largest object store that Ray accepts.

    One that does not fit in shared memory goes to a file.
    """
    if platform == "darwin":
        return _MAC_OBJECT_STORE_BYTES
    free = shutil.disk_usage(shared_memory).free if shared_memory.is_dir() else 0
    return max(int(0.9 * free), _OBJECT_STORE_ON_DISK_BYTES)


def _of_slurm(name: str) -> int:
    """Return what a batch job was granted, or 0. Not every site enforces that limit."""
    text = os.environ.get(f"SLURM_{name}", "")
    return int(text) if text.isdecimal() else 0


def _memory_of_groups(cgroups: Path) -> Iterator[tuple[int, int]]:
    """Yield each limit on memory, with how much of it is used by what the system cannot drop."""
    for controller, limit_files, use_file, cache_fields in (_VERSION_2, _VERSION_1):
        for group in _groups(cgroups, controller):
            used = sum(_numbers(group / use_file))
            with suppress(OSError, ValueError):
                fields = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                used -= sum(int(fields.get(name, 0)) for name in cache_fields)
            for name in limit_files:
                yield from ((limit, max(0, used)) for limit in _numbers(group / name) if limit > 0)


def _limits(cgroups: Path, controller: str, name: str) -> Iterator[list[int]]:
    """Yield the numbers in the file `name` of each control group of ours that has it."""
    return filter(None, (_numbers(group / name) for group in _groups(cgroups, controller)))


def _groups(cgroups: Path, controller: str) -> list[Path]:
    """Return the folders of this process's control group and of each one above it."""
    groups = {Path("/")}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                groups |= {Path(group), *Path(group).parents}
    return [cgroups / controller / group.relative_to("/") for group in sorted(groups)]


def _numbers(file: Path) -> list[int]:
    """Return the numbers in a file, with -1 for no limit, or none if it cannot be read."""
    try:
        return [-1 if word == "max" else int(word) for word in file.read_text().split()]
    except (OSError, ValueError):
        return []
