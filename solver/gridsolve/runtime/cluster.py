"""Connects to a running cluster, and notices when it changes or goes."""

import ipaddress
import logging
import math
import os
import pickle
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridsolve.errors import Unavailable
from gridsolve.runtime.base import MOST_OUTPUTS, Done, Lost, Runtime
from gridsolve.runtime.budget import PROCESS_BYTES, RAY_BYTES, Demand, Resources, split_address
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.on_ray import OnRay, entry_point, say_goodbye
from gridsolve.version import fingerprint

_CONNECT_SECONDS = 5
_SURVEY_SECONDS = 2


class OnCluster(OnRay):
    def __init__(self, ray: Any, head: tuple[str, int], resources: Resources, demand: Demand) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        stores = [int(node.get("object_store_memory", 0)) for node in nodes]
        cores = int(max(node.get("CPU", 0) for node in nodes)) or 1
        # Ray counts as a node's `memory` what is left beside its object store.
        room = min(node["memory"] for node in nodes) if resources.memory is None else resources.budget - max(stores)
        room -= RAY_BYTES
        worker = PROCESS_BYTES + demand.task_bytes
        if room < worker:
            least = math.ceil((max(stores) + RAY_BYTES + worker) / 10**6)
            raise Unavailable(f"A node of this cluster needs at least --memory {least}MB, its object store included.")
        self._cores_each = math.ceil(cores / min(cores, room // worker))
        kept = min(0.9 * (room / (cores // self._cores_each) - worker), demand.useful_bytes)
        super().__init__(ray, 0, int(kept), min(stores) // 2)
        self._run = self._run.options(num_cpus=self._cores_each)
        self._head, self._most, self._surveyed = head, resources.workers, -math.inf
        self._fingerprint = fingerprint()
        self._check_versions()

    def workers(self) -> int:
        if time.monotonic() - self._surveyed > _SURVEY_SECONDS:
            require_head(self._head)
            cores = (node["Resources"].get("CPU", 0) for node in self._ray.nodes() if node["Alive"])
            self._workers = sum(int(count // self._cores_each) for count in cores)
            self._surveyed = time.monotonic()
        # With no worker yet, one task waits for the first to join.
        return max(1, min(self._workers, self._most or self._workers))

    def collect(self) -> list[Done | Lost]:
        self.workers()
        return super().collect()

    def _check_versions(self) -> None:
        """Each task checks its own node too, which covers those that join later."""
        on_node = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
        probe = self._ray.remote(num_returns=1 + MOST_OUTPUTS, num_cpus=0, max_retries=0)(entry_point())
        call = pickle.dumps((_do_nothing, ()))
        probes = [
            probe.options(scheduling_strategy=on_node(node["NodeID"], soft=False)).remote(self._fingerprint, call)[0]
            for node in self._ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU")
        ]
        for outcome in self._ray.wait(probes, num_returns=len(probes), timeout=20)[0] if probes else []:
            self._fetch(outcome, None, [])


def _do_nothing(inputs: object) -> tuple[None, list[Any]]:
    return None, []


def require_head(head: tuple[str, int]) -> None:
    try:
        socket.create_connection(head, _CONNECT_SECONDS).close()
    except OSError as error:
        raise Unavailable(
            f"No Ray head answers at {head[0]}:{head[1]} ({error.strerror or error}). "
            "All committed work is kept: start the head, then run the command again."
        ) from None


@contextmanager
def cluster_ray(address: str, resources: Resources, demand: Demand) -> Iterator[Runtime]:
    head = host, _ = split_address(address)
    require_head(head)
    has_token = "RAY_AUTH_TOKEN" in os.environ or "RAY_AUTH_TOKEN_PATH" in os.environ
    has_token |= Path("~/.ray/auth_token").expanduser().exists()
    with confined_ray({"RAY_AUTH_MODE": os.environ.get("RAY_AUTH_MODE", "token" if has_token else "disabled")}) as ray:
        node_ip = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0][4][0]
        options = {} if ipaddress.ip_address(node_ip).is_loopback else {"_node_ip_address": node_ip}
        try:
            ray.init(address=address.strip(), log_to_driver=False, logging_level=logging.CRITICAL, **options)
        except Exception as error:
            ray.shutdown()
            if "authentic" in f"{type(error).__name__} {error}".lower():
                raise Unavailable(
                    f"The cluster at {address} refused the token. Set RAY_AUTH_TOKEN_PATH to the head's token file."
                ) from None
            reason = str(error).partition("\n")[0][:200]
            raise Unavailable(f"Cannot join the cluster at {address}: {reason} Run gridsolve on its head.") from None
        try:
            yield OnCluster(ray, head, resources, demand)
        finally:
            say_goodbye(ray)
