"""Proofs on one core beside the earlier commit, and on real and simulated clusters."""

import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from typing import Any

from benchmarks.harness import ROOT, Trial

GRID, LARGER_GRID, LONG_GRID = "articulated 7x7", "articulated 8x7", "straight 9x9"
CLUSTERS = (1, 16), (16, 16)
"""The nodes of each simulated cluster, and the cores on each node."""
_WARM_UP = "articulated", "7x6"
"""This is just long enough to load every kernel that a long proof uses."""


def run(trial: Trial) -> None:
    def child(module: str, *arguments: Any) -> Any:
        return json.loads(trial.now.python("-m", module, *map(str, arguments)).output)

    for grid in [" ".join(_WARM_UP), *["straight 8x9"] * trial.full]:
        for tree in (trial.now, trial.earlier):
            tree.gridsolve(f"prove {grid}")  # compiles
    alone = {}
    for grid in [GRID, LARGER_GRID, *[LONG_GRID] * trial.full]:
        now, earlier = trial.compare(f"prove {grid} --workers 1 --memory 8GB --json")
        assert now["winner"] == earlier["winner"]
        trial.say(f"  {now['nodes']:,} nodes; then {earlier['nodes']:,}")
        alone[grid] = now

    costs = child("benchmarks.cluster", "call_costs")
    trial.say(f"A call takes {1e3 * costs[0]:.2f} ms of the relay, and {1e3 * costs[1]:.2f} more")
    for nodes, cores in (1, 2), (2, 1):
        real = child(__name__, "on_ray", *GRID.split(), nodes, cores)
        simulated = child(__name__, "simulated", *GRID.split(), nodes, cores, *costs)
        trial.say(
            f"{GRID} on {nodes} Ray nodes of {cores} cores, in times the nodes of one thread:"
        )
        for name, one in ("real", real), ("simulated", simulated):
            trial.say(f"  {name} {one['nodes'] / alone[GRID]['nodes']:.2f}, {one['seconds']:.1f} s")

    one_core = alone[LARGER_GRID]
    for nodes, cores in CLUSTERS:
        many = child(__name__, "simulated", *LARGER_GRID.split(), nodes, cores, *costs)
        assert many["winner"] == one_core["winner"]
        trial.say(
            f"{LARGER_GRID} on {nodes} simulated nodes of {cores} cores: a speed-up of "
            f"{one_core.seconds / many['seconds']:.1f}, "
            f"with {many['nodes'] / one_core['nodes']:.2f} times the nodes"
        )
        trial.say(
            f"  {many['tasks']:,} tasks, and workers busy {many['busy_share']:.0%} of the time"
        )


def on_ray(game: str, size: str, nodes: str, cores: str) -> dict[str, Any]:
    """Prove a grid on real Ray nodes on loopback. The clock starts at the first finished task."""
    import gridsolve

    sys.path.append(str(ROOT))
    from cluster.trial import trial_cluster

    times = []

    def note(progress: gridsolve.Progress) -> None:
        if progress.done:
            times.append(time.perf_counter())

    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = stack.enter_context(trial_cluster())
        cluster.start_head()
        for _ in range(int(nodes)):
            cluster.start_worker(int(cores), memory="3GB")
        os.environ.update(cluster.environment)
        proof = gridsolve.prove(game, size, data=data, address=cluster.address, progress=note)
    return {"nodes": proof.nodes, "seconds": times[-1] - times[0]}


def simulated(
    game: str, size: str, nodes: str, cores: str, relay: str, delay: str
) -> dict[str, Any]:
    from benchmarks.simulations.proofs import simulate
    from benchmarks.simulations.tables import CallCosts

    costs = CallCosts(float(relay), float(delay))
    simulate(*_WARM_UP, 2, 1, costs)
    return simulate(game, size, int(nodes), int(cores), costs)._asdict()


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
