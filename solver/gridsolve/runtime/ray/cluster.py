"""Joins a running cluster, and follows its nodes as they come and go."""

import logging
import os
from collections.abc import Callable
from typing import Any

from gridsolve.errors import BadInput, Unavailable
from gridsolve.runtime.address import AUTO, require_head
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.ray.messages import Cluster, Joined
from gridsolve.runtime.ray.pool import Host
from gridsolve.runtime.shares import Node, require_a_share, shares_of


class JoinedCluster:
    def __init__(self, cluster: Cluster, reply: Callable[[list[Any]], None]) -> None:
        self._cluster, self.shared_bytes = cluster, 0
        self._names: dict[str, str] = {}
        self._granted: dict[str, int] = {}
        self._request: Any = None
        os.environ.pop("RAY_ADDRESS", None)  # the driver has taken it into account
        self.ray = confined_ray({"RAY_AUTH_MODE": os.environ.get("RAY_AUTH_MODE", _authentication())})
        address = self._find_head() if cluster.address == AUTO else cluster.address
        require_head(address)
        reply([Joined(address)])
        self._connect(address)
        require_a_share(self._nodes(), cluster.demand, cluster.memory)

    def hosts(self, tasks_wait: bool) -> dict[str, Host]:
        nodes = self._nodes()
        shares = shares_of(nodes, self._cluster.demand, self._cluster.memory)
        self._grant({node: share.workers for node, share in shares.items()})
        workers = sum(self._granted.values())
        if tasks_wait and workers != self._cluster.most_workers and workers == sum(n.cores for n in nodes.values()):
            self._ask_for_more()
        granted = {node: share._replace(workers=self._granted[node]) for node, share in shares.items()}
        return {node: Host(self._names[node], share) for node, share in granted.items() if share.workers}

    def _grant(self, possible: dict[str, int]) -> None:
        """Under a cap on workers, those that run stay where they are, and the rest are dealt out in turn."""
        self._granted = {node: self._granted.get(node, 0) for node in possible}
        spare = (self._cluster.most_workers or sum(possible.values())) - sum(self._granted.values())
        while spare > 0 and (open_nodes := [node for node in possible if self._granted[node] < possible[node]]):
            for node in open_nodes[:spare]:
                self._granted[node] += 1
                spare -= 1

    def _ask_for_more(self) -> None:
        """An autoscaler adds nodes only while some task waits for a core."""
        if self._request is None or self.ray.wait([self._request], timeout=0)[0]:
            self._request = self.ray.remote(num_cpus=1, max_retries=0, max_calls=1)(lambda: None).remote()

    def _nodes(self) -> dict[str, Node]:
        nodes, here = {}, self.ray.get_runtime_context().get_node_id()
        for node in self.ray.nodes():
            if node["Alive"]:
                identity, name, has = node["NodeID"], node["NodeName"], node["Resources"]
                name = node["NodeManagerHostname"] if name == node["NodeManagerAddress"] else name
                nodes[identity] = Node(*(int(has.get(kind, 0)) for kind in ("CPU", "memory", "object_store_memory")))
                if nodes[identity].cores and identity not in self._names:
                    self._names[identity] = f"{name}-{identity[:4]}" if name in self._names.values() else name
        if here not in nodes:
            raise Unavailable("The head has lost this machine's node. All committed work is kept.")
        self.shared_bytes = nodes[here].object_store_bytes // 2
        return nodes

    def _find_head(self) -> str:
        """That of the node on this machine. Where there are several, Ray itself would take any."""
        heads = sorted(self.ray._private.services.find_gcs_addresses())
        if not heads:
            raise Unavailable("No Ray head was found from this machine. Start one, or give its HOST:PORT.")
        if len(heads) > 1:
            raise BadInput(f"Several Ray clusters run here: {', '.join(heads)}. Give one of them as --address.")
        return str(heads[0])

    def _connect(self, address: str) -> None:
        try:
            # Ray attaches to whichever node of the cluster runs on this machine, by whatever address it has.
            self.ray.init(address=address, log_to_driver=False, logging_level=logging.CRITICAL)
        except self.ray.exceptions.AuthenticationError:
            raise Unavailable(
                f"The cluster at {address} refused the token. Set RAY_AUTH_TOKEN_PATH to the head's token file."
            ) from None
        except Exception as error:
            reason = str(error).partition("\n")[0][:200]
            raise Unavailable(f"Cannot join the cluster at {address}: {reason} Run gridsolve on its head.") from None


def _authentication() -> str:
    given = "RAY_AUTH_TOKEN" in os.environ or "RAY_AUTH_TOKEN_PATH" in os.environ
    # Unlike Path.expanduser, this does not raise when there is no home.
    return "token" if given or os.path.exists(os.path.expanduser("~/.ray/auth_token")) else "disabled"  # noqa: PTH110, PTH111
