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


def usable_cores(cgroups: Path = _CGROUPS) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits(cgroups, "", "cpu.max")]
    old_style = _limits(cgroups, "cpu", "cpu.cfs_quota_us"), _limits(cgroups, "cpu", "cpu.cfs_period_us")
    quotas += [quota + period for quota, period in zip(*old_style, strict=False)]
    return min(
        [
            cores,
            _of_slurm("CPUS_ON_NODE") or cores,
            *(math.ceil(quota / period) for quota, period in quotas if quota > 0),
        ]
    )


def usable_memory(cgroups: Path = _CGROUPS) -> int:
    import psutil

    limits = [*_limits(cgroups, "", "memory.max"), *_limits(cgroups, "memory", "memory.limit_in_bytes")]
    # Half of a limited address space is left for libraries, threads' stacks and the maps of tables.
    limits += [[space // 2]] if (space := address_space()) else []
    limits += [[(_of_slurm("MEM_PER_NODE") or _of_slurm("MEM_PER_CPU") * _of_slurm("CPUS_ON_NODE")) << 20]]
    return min([int(psutil.virtual_memory().available), *(limit for (limit,) in limits if limit > 0)])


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


def _limits(cgroups: Path, controller: str, name: str) -> Iterator[list[int]]:
    """A setting of this process's control group and of each one above it. No limit is -1."""
    groups = {Path("/")}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                groups |= {Path(group), *Path(group).parents}
    for path in sorted(groups):
        with suppress(OSError, ValueError):
            words = (cgroups / controller / path.relative_to("/") / name).read_text().split()
            yield [-1 if word == "max" else int(word) for word in words]
