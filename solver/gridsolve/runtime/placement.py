"""Decides how many workers a job puts on each node of a cluster that others may be using too."""

import math
from collections.abc import Mapping

_START_SECONDS = 10


class Placement:
    """Workers are granted on free cores only, and stay where they are once they run.

    Ray's count of free cores is a moment old, so another job may get a core first. A worker that is
    late to start then no longer counts against the cap, and one more is granted elsewhere. As soon
    as enough of them run, the rest are given up.
    """

    def __init__(self, most_workers: int | None) -> None:
        self._cap = most_workers or math.inf
        self.granted: dict[str, int] = {}
        self.late: dict[str, int] = {}
        """Of the granted workers, those that should have started by now."""
        self._waiting_since: dict[str, float] = {}

    @property
    def is_at_cap(self) -> bool:
        return sum(self.granted.values()) - sum(self.late.values()) >= self._cap

    def update(
        self,
        possible: Mapping[str, int],
        free: Mapping[str, int],
        running: Mapping[str, int],
        now: float,
    ) -> None:
        """Revise `granted` and `late` from the cores that are free and the workers that run.

        `possible` is the most workers that suit each node, with the nodes to prefer first.
        """
        running = {node: min(running.get(node, 0), self.granted.get(node, 0)) for node in possible}
        self.granted = {node: self.granted.get(node, 0) for node in possible}
        if sum(running.values()) >= self._cap:
            self._keep_only(running)
            return
        self._waiting_since = {
            node: self._waiting_since.get(node, now)
            for node in possible
            if self.granted[node] > running[node]
        }
        self.late = {
            node: self.granted[node] - running[node]
            for node, since in self._waiting_since.items()
            if now - since > _START_SECONDS
        }
        # A worker that is starting may not have taken its core yet, so it is counted against those.
        room = {
            node: min(possible[node], running[node] + free.get(node, 0)) - self.granted[node]
            for node in possible
        }
        self._deal(room)

    def _deal(self, room: dict[str, int]) -> None:
        """Grant one worker to each node in turn, until the cap is reached or no node has room."""
        spare = self._cap - sum(self.granted.values()) + sum(self.late.values())
        while spare > 0 and (open_nodes := [node for node in room if room[node] > 0]):
            for node in open_nodes:
                if spare > 0:
                    self.granted[node] += 1
                    room[node] -= 1
                    spare -= 1

    def _keep_only(self, running: Mapping[str, int]) -> None:
        """Give up the workers that have not started, and any running ones beyond the cap."""
        self.granted = dict.fromkeys(running, 0)
        self.late = {}
        self._waiting_since = {}
        self._deal(dict(running))
