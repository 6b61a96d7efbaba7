"""The cores and the memory that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores(cgroups: Path = _CGROUPS) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits(cgroups, "", "cpu.max")]
    old_style = _limits(cgroups, "cpu", "cpu.cfs_quota_us"), _limits(cgroups, "cpu", "cpu.cfs_period_us")
    quotas += [quota + period for quota, period in zip(*old_style, strict=False)]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def usable_memory(cgroups: Path = _CGROUPS) -> int:
    import psutil

    limits = [*_limits(cgroups, "", "memory.max"), *_limits(cgroups, "memory", "memory.limit_in_bytes")]
    return min([int(psutil.virtual_memory().available), *(limit for (limit,) in limits if limit > 0)])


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
