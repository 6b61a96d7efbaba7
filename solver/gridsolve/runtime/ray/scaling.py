"""Asks a cluster's autoscaler, if it has one, for another node."""

import time
from typing import Any

_PAUSE_SECONDS = 20


class ScalingRequest:
    """A placement group of one core more than is free, which waits until the cluster has grown.

    A waiting task would not do, as it would run on a core that the job leaves idle for lack of
    memory. Ray's `request_resources` would outlive a killed job, and keep the cluster large.
    """

    def __init__(self, ray: Any) -> None:
        self._ray = ray
        self._group: Any = None
        self._paused_until = 0.0

    def update(self, cores: int) -> None:
        """Ask for this many free cores, or for nothing with 0."""
        if self._group is not None:
            is_met = self._ray.util.placement_group_table(self._group)["state"] == "CREATED"
            if is_met:
                # The group holds the new cores. They must stay free for long enough that workers,
                # of this job or of another that asked too, can take them.
                self._paused_until = time.monotonic() + _PAUSE_SECONDS
            if is_met or cores != self._group.bundle_count:
                self._ray.util.remove_placement_group(self._group)
                self._group = None
        elif cores and time.monotonic() > self._paused_until:
            self._group = self._ray.util.placement_group([{"CPU": 1}] * cores)
