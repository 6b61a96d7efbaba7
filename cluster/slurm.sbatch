#!/usr/bin/env bash
# Solves or proves across a Slurm allocation.
# Before the time limit it stops, requeues itself, and later goes on from the store.
#
#     sbatch --nodes 4 --time 4:00:00 cluster/slurm.sbatch articulated 5x6 --store /scratch/me/store
#     sbatch --nodes 4 --time 4:00:00 cluster/slurm.sbatch prove articulated 8x8 --store /scratch/me/store
#
# The arguments are those of `gridsolve solve`, or the word `prove` and then those of `gridsolve prove`.
# Options given to sbatch override the lines below.
#
#SBATCH --job-name=gridsolve
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -uo pipefail

say() { echo "$(date '+%F %T') $*" >&2; }
refuse() { say "$*"; exit 2; }

[[ ${SLURM_JOB_ID:-} ]] || refuse "Submit this script with sbatch."
command -v gridsolve >/dev/null || refuse "gridsolve is not on the PATH. Activate its environment, then run sbatch."

verb=solve
if [[ ${1:-} == solve || ${1:-} == prove ]]; then
    verb=$1
    shift
fi

# Whether the arguments name a store, or a plan that has the key `store`.
has_store() {
    local key="^[^#[:alnum:]]*store[\"']?[[:space:]]*=[[:space:]]*[\"']+[^\"']" plan=
    while (($#)); do
        case $1 in
            --store | --store=?*) return 0 ;;
            --config) plan=${2:-} ;;
            --config=*) plan=${1#*=} ;;
        esac
        shift
    done
    [[ $plan ]] || return 1
    [[ -r $plan ]] || refuse "The plan $plan cannot be read."
    LC_ALL=C grep -aE "$key" <(tr -d '\0' <"$plan") >/dev/null  # a plan in UTF-16 has zero bytes
}
has_store "$@" || refuse "Give --store, or the plan's store, a shared folder or a bucket: the next run may get other nodes."

restarts=${SLURM_RESTART_COUNT:-0}
host=${GRIDSOLVE_HEAD:-$(scontrol show node "$SLURMD_NODENAME" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')}
port=$((20000 + SLURM_JOB_ID % 10000))
RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_AUTH_TOKEN
say "Run $((restarts + 1)) of job $SLURM_JOB_ID, on $SLURM_JOB_NODELIST."

children=()
stop_children() {
    ((${#children[@]})) || return 0
    for ((child = ${#children[@]} - 1; child >= 0; child--)); do  # the driver first, and the head last
        kill -TERM "${children[child]}" 2>/dev/null && wait "${children[child]}"
    done
}
requeue() {
    trap '' USR1
    stop_children
    ((restarts < ${GRIDSOLVE_MOST_REQUEUES:-100})) || { say "Time is up again. Submit the job anew to go on."; exit 5; }
    say "Time is nearly up. All finished work is in the store, and the job is requeued."
    scontrol requeue "$SLURM_JOB_ID" || { say "Slurm does not requeue it. Submit the job anew to go on."; exit 5; }
    exit 0
}
trap requeue USR1
# Preemption and scancel send SIGTERM. Slurm itself decides whether the job runs again.
trap 'stop_children; exit 143' TERM

# The head says when it is ready on standard output, which is of no other use to the job's log.
exec {head_output}< <(PYTHONUNBUFFERED=1 exec gridsolve node --ip "$host" --port "$port")
children+=($!)
if ((SLURM_JOB_NUM_NODES > 1)); then
    others=$((SLURM_JOB_NUM_NODES - 1))
    # Without --export=ALL, srun would follow sbatch's own --export, and might drop the token.
    srun --export=ALL --nodes "$others" --ntasks "$others" --exclude "$SLURMD_NODENAME" --whole --cpu-bind=none \
        --no-kill --kill-on-bad-exit=0 --wait=0 --quiet \
        gridsolve node --head "$host:$port" --wait 600 >/dev/null &
    children+=($!)
fi
until [[ ${line:-} == *"Ray runtime started"* ]]; do
    read -r -u "$head_output" line || { say "The head did not start."; stop_children; exit 5; }
done

gridsolve "$verb" "$@" --address "$host:$port" &
children+=($!)
wait $!
code=$?
trap '' USR1
stop_children
exit "$code"
