"""Proofs on Ray: the nodes that they search beside one thread's, and after the loss of all."""

import shutil
import sys
from pathlib import Path

import gridsolve
from cluster.trial import trial_cluster
from tests.trials.common import finish, require_only_loopback, say, start, wait_until

require_only_loopback()
folder = Path(sys.argv[1])
GRID, WINNER = ("articulated", "7x7"), "steeps"
store, data = str(folder / "store"), folder / "data"


def nodes_of(run):
    proof = finish(run)
    assert proof["winner"] == WINNER
    shutil.rmtree(data, ignore_errors=True)
    return proof.get("nodes_of_all_runs", proof["nodes"])


def start_on_two_nodes(trial, *arguments):
    trial.start_head()
    for _ in range(2):
        trial.start_worker(memory="3GB")
    return start(*arguments, "--address", trial.address, "--data", data, env=trial.environment)


def compare(what, nodes, usual, most):
    say(f"{what}: {nodes:,} nodes, which is {nodes / usual:.2f} times {usual:,}.")
    assert nodes <= most * usual


alone = nodes_of(start("prove", *GRID, "--workers", 1, "--data", data))
on_one_node = nodes_of(start("prove", *GRID, "--ray", "--workers", 2, "--data", data))
compare("Two workers on one node, beside one thread", on_one_node, alone, 1.3)

with trial_cluster() as trial:
    calm = nodes_of(start_on_two_nodes(trial, "prove", *GRID))
compare("Two nodes, beside one thread", calm, alone, 1.5)

with trial_cluster() as trial:
    run = start_on_two_nodes(trial, "prove", *GRID, "--store", store)
    wait_until(lambda: sum(one.nodes for one in gridsolve.status(store=store)) > calm / 2, run)
    trial.kill(run)
shutil.rmtree(data, ignore_errors=True)
with trial_cluster() as trial:
    resumed = nodes_of(start_on_two_nodes(trial, "resume", "--store", store))
compare("Killed half way and resumed from the store, beside a calm run", resumed, calm, 1.4)
