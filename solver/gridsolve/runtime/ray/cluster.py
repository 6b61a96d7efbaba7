"""Joins a running cluster, and follows its nodes as they come and go."""

import logging
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gridsolve.errors import BadInput, Unavailable
from gridsolve.runtime.address import AUTO, require_head
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.placement import Placement
from gridsolve.runtime.ray import tls
from gridsolve.runtime.ray.messages import Cluster, Joined
from gridsolve.runtime.ray.pool import Host
from gridsolve.runtime.ray.processes import local_nodes
from gridsolve.runtime.ray.scaling import ScalingRequest
from gridsolve.runtime.shares import Node, require_a_share, shares_of

_FIRST_ANSWERS_SECONDS = 10


class JoinedCluster:
    def __init__(self, cluster: Cluster, reply: Callable[[list[Any]], None]) -> None:
        self._cluster, self.shared_bytes = cluster, 0
        self._names: dict[str, str] = {}
        self._limits: dict[str, int | None] = {}
        self._limits_asked: dict[str, Any] = {}
        self._placement = Placement(cluster.most_workers)
        os.environ.pop("RAY_ADDRESS", None)  # the driver has taken it into account
        address = _find_head() if cluster.address == AUTO else cluster.address
        require_head(address)
        reply([Joined(address)])
        token = _token()
        authentication = {
            "RAY_AUTH_MODE": os.environ.get("RAY_AUTH_MODE", "token" if token else "disabled")
        }
        joining = tls.for_driver(token, address, cluster.scratch)
        self.ray = confined_ray(
            authentication | joining.variables
        )  # Ray reads these as it is imported
        self._scaling = ScalingRequest(self.ray)
        try:
            self._connect(joining.address)
        except self.ray.exceptions.AuthenticationError:
            raise tls.refused_token(address) from None
        nodes = self._nodes()
        require_a_share(nodes, cluster.demand, cluster.memory)
        if len(limited := self._within_limits(nodes, _FIRST_ANSWERS_SECONDS)) == len(nodes):
            require_a_share(limited, cluster.demand, cluster.memory)

    def hosts(self, tasks_wait: bool, running: Mapping[str, int]) -> dict[str, Host]:
        every_node = self._nodes()
        nodes = self._within_limits(every_node)
        shares = shares_of(nodes, self._cluster.demand, self._cluster.memory)
        available = self.ray._private.state.available_resources_per_node()
        free = {node: int(available.get(node, {}).get("CPU", 0)) for node in every_node}
        roomiest_first = sorted(shares, key=lambda node: -shares[node].task_room)
        placement = self._placement
        placement.update(
            {node: shares[node].workers for node in roomiest_first}, free, running, time.monotonic()
        )

        is_settled = len(nodes) == len(every_node) and all(
            granted <= running.get(node, 0) + placement.late.get(node, 0)
            for node, granted in placement.granted.items()
        )
        # If every node is too small, an autoscaler would only add more of them.
        nodes_suit = bool(shares) or not any(node.cores for node in nodes.values())
        wants_more = tasks_wait and is_settled and nodes_suit and not placement.is_at_cap
        self._scaling.update(sum(free.values()) + 1 if wants_more else 0)
        return {
            node: Host(
                self._names[node],
                shares[node]._replace(workers=granted),
                placement.late.get(node, 0),
            )
            for node, granted in placement.granted.items()
            if granted
        }

    def _nodes(self) -> dict[str, Node]:
        nodes, here = {}, self.ray.get_runtime_context().get_node_id()
        for node in self.ray.nodes():
            if node["Alive"]:
                identity, name, has = node["NodeID"], node["NodeName"], node["Resources"]
                name = node["NodeManagerHostname"] if name == node["NodeManagerAddress"] else name
                nodes[identity] = Node(
                    *(int(has.get(kind, 0)) for kind in ("CPU", "memory", "object_store_memory"))
                )
                if nodes[identity].cores and identity not in self._names:
                    self._names[identity] = (
                        f"{name}-{identity[:4]}" if name in self._names.values() else name
                    )
        if here not in nodes:
            raise Unavailable("The head has lost this machine's node. All committed work is kept.")
        self.shared_bytes = nodes[here].object_store_bytes // 2
        return nodes

    def _within_limits(self, nodes: Mapping[str, Node], patience: float = 0) -> dict[str, Node]:
        """The nodes, each within the memory limit of its control group, which it is asked for once.

        A node that has not answered after `patience` seconds is left out until it has.
        """
        for identity, node in nodes.items():
            if not node.cores:
                self._limits[identity] = None
            elif identity not in self._limits and identity not in self._limits_asked:
                there = self.ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
                    identity, soft=False
                )
                task = self.ray.remote(num_cpus=0, scheduling_strategy=there)(_limit_task())
                self._limits_asked[identity] = task.remote()
        if asked := {reference: identity for identity, reference in self._limits_asked.items()}:
            for answer in self.ray.wait(list(asked), num_returns=len(asked), timeout=patience)[0]:
                identity = asked[answer]
                del self._limits_asked[identity]
                self._limits[identity] = None
                # A node that is gone, or has other code, is found out when its workers start.
                with suppress(self.ray.exceptions.RayError):
                    self._limits[identity] = self.ray.get(answer)
        return {
            identity: node.within(self._limits[identity])
            for identity, node in nodes.items()
            if identity in self._limits
        }

    def _connect(self, address: str) -> None:
        try:
            # Ray attaches to whichever node of the cluster runs on this machine, by whatever address it has.
            self.ray.init(address=address, log_to_driver=False, logging_level=logging.CRITICAL)
        except self.ray.exceptions.AuthenticationError:
            raise
        except Exception as error:
            reason = str(error).partition("\n")[0][:200]
            raise Unavailable(
                f"Cannot join the cluster at {address}: {reason} Run gridsolve on its head."
            ) from None


def _find_head() -> str:
    """That of the node on this machine. Where there are several, Ray itself would take any."""
    heads = sorted({node.head for node in local_nodes()})
    if not heads:
        raise Unavailable(
            "No Ray head was found from this machine. Start one, or give its HOST:PORT."
        )
    if len(heads) > 1:
        raise BadInput(
            f"Several Ray clusters run here: {', '.join(heads)}. Give one of them as --address."
        )
    return heads[0]


def _limit_task() -> Callable[[], int | None]:
    """A nested function travels whole, so a node with no gridsolve gives an ordinary error."""

    def memory_limit() -> int | None:
        from gridsolve.runtime import host

        return host.memory_limit()

    return memory_limit


def _token() -> str | None:
    """The cluster's token, from the places where Ray looks for it and in the same order."""
    if token := os.environ.get("RAY_AUTH_TOKEN", "").strip():
        return token
    named = os.environ.get("RAY_AUTH_TOKEN_PATH")
    # Unlike Path.expanduser, this does not raise when there is no home.
    file = Path(named or os.path.expanduser("~/.ray/auth_token"))  # noqa: PTH111
    try:
        return file.read_text("utf-8-sig", errors="replace").strip() or None
    except OSError as error:
        if named:
            raise Unavailable(
                f"Cannot read the token in RAY_AUTH_TOKEN_PATH, {file}: {error.strerror}."
            ) from None
        return None
