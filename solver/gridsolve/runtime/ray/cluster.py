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
from gridsolve.runtime.placement import Placement
from gridsolve.runtime.ray import tls
from gridsolve.runtime.ray.internals import confined_ray, free_resources
from gridsolve.runtime.ray.messages import Cluster, Joined
from gridsolve.runtime.ray.pool import Host, pinned_to
from gridsolve.runtime.ray.processes import local_nodes
from gridsolve.runtime.ray.scaling import ScalingRequest
from gridsolve.runtime.shares import Node, require_a_share, shares_of

_FIRST_ANSWERS_SECONDS = 10


class JoinedCluster:
    """A `Session` with a cluster that runs already, and that other jobs may be using too."""

    def __init__(self, cluster: Cluster, reply: Callable[[list[Any]], None]) -> None:
        self._cluster = cluster
        self.shared_bytes = 0
        self._names: dict[str, str] = {}
        self._memory_limits: dict[str, int | None] = {}
        self._pending_limits: dict[str, Any] = {}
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
        # Ray reads these variables as it is imported.
        self.ray = confined_ray(authentication | joining.variables)
        self._scaling = ScalingRequest(self.ray)
        try:
            self._connect(joining.address)
        except self.ray.exceptions.AuthenticationError:
            raise tls.refused_token(address) from None
        nodes = self._nodes()
        require_a_share(nodes, cluster.demand, cluster.memory)
        limited = self._within_limits(nodes, _FIRST_ANSWERS_SECONDS)
        if len(limited) == len(nodes):
            require_a_share(limited, cluster.demand, cluster.memory)

    def hosts(self, tasks_wait: bool, running: Mapping[str, int]) -> dict[str, Host]:
        """Return the nodes on which this job has workers, and ask for another node if it would
        help.
        """
        every_node = self._nodes()
        nodes = self._within_limits(every_node)
        shares = shares_of(nodes, self._cluster.demand, self._cluster.memory)
        available = free_resources(self.ray)
        free = {node: int(available.get(node, {}).get("CPU", 0)) for node in every_node}
        roomiest_first = sorted(shares, key=lambda node: -shares[node].task_room)
        placement = self._placement
        possible = {node: shares[node].workers for node in roomiest_first}
        placement.update(possible, free, running, time.monotonic())

        # The job asks for another node only once it uses all that the present nodes can give.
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
        """Return the living nodes by id, and note the names of those that are new."""
        here = self.ray.get_runtime_context().get_node_id()
        nodes = {}
        for description in self.ray.nodes():
            if not description["Alive"]:
                continue
            identity = description["NodeID"]
            resources = description["Resources"]
            nodes[identity] = Node(
                cores=int(resources.get("CPU", 0)),
                memory_bytes=int(resources.get("memory", 0)),
                object_store_bytes=int(resources.get("object_store_memory", 0)),
            )
            if nodes[identity].cores and identity not in self._names:
                self._names[identity] = self._unused_name(description)
        if here not in nodes:
            raise Unavailable("The head has lost this machine's node. All committed work is kept.")
        self.shared_bytes = nodes[here].object_store_bytes // 2
        return nodes

    def _unused_name(self, description: Mapping[str, Any]) -> str:
        """Return a name to show for a node, which no other node has."""
        name: str = description["NodeName"]
        if name == description["NodeManagerAddress"]:
            name = description["NodeManagerHostname"]
        if name in self._names.values():
            return f"{name}-{description['NodeID'][:4]}"
        return name

    def _within_limits(self, nodes: Mapping[str, Node], patience: float = 0) -> dict[str, Node]:
        """Return the nodes, each with its memory cut to the limit of its control group.

        A node that has not told its limit after `patience` seconds is left out until it has.
        """
        self._ask_for_limits(nodes)
        if self._pending_limits:
            self._receive_limits(patience)
        return {
            identity: node.within(self._memory_limits[identity])
            for identity, node in nodes.items()
            if identity in self._memory_limits
        }

    def _ask_for_limits(self, nodes: Mapping[str, Node]) -> None:
        """Start a task that reads the memory limit on each node that has not been asked yet."""
        for identity, node in nodes.items():
            if not node.cores:
                self._memory_limits[identity] = None
            elif identity not in self._memory_limits and identity not in self._pending_limits:
                there = pinned_to(self.ray, identity)
                task = self.ray.remote(num_cpus=0, scheduling_strategy=there)(_limit_task())
                self._pending_limits[identity] = task.remote()

    def _receive_limits(self, seconds: float) -> None:
        """Record the memory limits that arrive within this time."""
        asked = {reference: identity for identity, reference in self._pending_limits.items()}
        answers, _ = self.ray.wait(list(asked), num_returns=len(asked), timeout=seconds)
        for answer in answers:
            identity = asked[answer]
            del self._pending_limits[identity]
            self._memory_limits[identity] = None
            # A node that is gone, or has other code, is found out when its workers start.
            with suppress(self.ray.exceptions.RayError):
                self._memory_limits[identity] = self.ray.get(answer)

    def _connect(self, address: str) -> None:
        try:
            # Ray attaches to whichever node of the cluster runs on this machine, by whatever
            # address it has.
            self.ray.init(address=address, log_to_driver=False, logging_level=logging.CRITICAL)
        except self.ray.exceptions.AuthenticationError:
            raise
        except Exception as error:
            reason = str(error).partition("\n")[0][:200]
            raise Unavailable(
                f"Cannot join the cluster at {address}: {reason} Run gridsolve on its head."
            ) from None


def _find_head() -> str:
    """Return the head of the node on this machine.

    Several heads are an error, where Ray itself would take any of them.
    """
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
    """Return a task that reads the memory limit of the node that runs it.

    Ray pickles a nested function whole, so a node with no gridsolve gives an ordinary error.
    """

    def memory_limit() -> int | None:
        from gridsolve.runtime import host

        return host.memory_limit()

    return memory_limit


def _token() -> str | None:
    """Return the cluster's token, from the places where Ray looks for it and in the same order."""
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
