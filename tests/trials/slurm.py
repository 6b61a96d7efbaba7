"""A real Slurm with two nodes: a solve and a proof each meet the time limit twice, and finish."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT
from tests.trials.common import (
    GRID,
    lines,
    paced,
    plain_solve,
    require_only_loopback,
    say,
    wait_until,
)

require_only_loopback()
folder = Path(sys.argv[1])
CONFIGURATION = f"""
ClusterName=trial
SlurmctldHost={socket.gethostname().partition(".")[0]}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=5,bf_interval=5
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=small NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1 RealMemory=3000
NodeName=large NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=2 RealMemory=4000
PartitionName=all Nodes=ALL Default=YES State=UP
"""
os.environ |= {"SLURM_CONF": str(folder / "slurm.conf"), "GRIDSOLVE_DATA": str(folder / "data")}


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options).stdout


def daemon(*command):
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def field(job, name):
    words = output("scontrol", "show", "job", job).split()
    return next(word.partition("=")[2] for word in words if word.startswith(f"{name}="))


digest, tasks = plain_solve(folder)
(folder / "slurm.conf").write_text(CONFIGURATION)
subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], check=True)
files = {
    "socket": "socket",
    "key-file": "key",
    "pid-file": "pid",
    "seed-file": "seed",
    "log-file": "log",
}
daemons = [
    daemon(
        "munged",
        "--foreground",
        "--force",
        *(f"--{name}={folder}/munge.{end}" for name, end in files.items()),
    )
]
wait_until((folder / "munge.socket").exists, daemons[0])
daemons += [
    daemon("slurmctld", "-D"),
    *(daemon("slurmd", "-D", "-N", name) for name in ("small", "large")),
]
wait_until(
    lambda: output("sinfo", "--Node", "--noheader", "--format=%t").split() == ["idle", "idle"],
    seconds=90,
)


def run_job(name, holds, *arguments):
    """Run a job whose first two runs hang after so many tasks. Return its result and its tasks."""
    log, job_log = folder / f"{name}-tasks.log", folder / f"{name}.log"
    pace = paced(log, HOLD_AFTER_TASKS=holds, SLOW_UNTIL_NODES=2)
    options = "--parsable", "--nodes=2", "--time=2", "--signal=B:USR1@30", f"--output={job_log}"
    # With a list of variables, as with NONE, Slurm leaves out all others from the job's steps too.
    options += (f"--export={','.join(['PATH', 'HOME', 'SLURM_CONF', 'GRIDSOLVE_DATA', *pace])}",)
    script = ROOT / "cluster/slurm.sbatch", *arguments, "--store", folder / "store", "--json"
    job = output("sbatch", *options, *script, env=os.environ | pace, cwd=folder).strip()
    say(f"Submitted job {job}.")
    ends = "COMPLETED", "FAILED", "TIMEOUT", "CANCELLED"
    wait_until(lambda: field(job, "JobState") in ends, seconds=900)
    say("Its log:\n" + "\n".join(lines(job_log)))
    assert (field(job, "JobState"), field(job, "Restarts")) == ("COMPLETED", "2")
    assert set(lines(f"{log}.nodes")) == {"small", "large"}
    (result,) = (json.loads(line) for line in lines(job_log) if line.startswith("{"))
    return result, lines(log)


solved, steps = run_job("solve", f"{tasks // 3} {tasks * 2 // 3}", *GRID, "--no-export")
assert solved["digest"] == digest
assert len(steps) == tasks, "a finished step ran again"
say(
    f"The solve met its time limit twice, used both nodes, ran each of {tasks} steps once, "
    f"and has digest {digest}."
)

proof, _ = run_job("prove", "30 60", "prove", "articulated", "6x7")
assert proof["winner"] == "steeps"
assert proof["nodes_of_all_runs"] > proof["nodes"]
say("The proof met its time limit twice, used both nodes, and has the known winner.")
for process in reversed(daemons):
    process.terminate()
    process.wait()
