"""A table lookup over HTTP, while 50 visitors explore and 10 arena games go on."""

from benchmarks.harness import ROOT, Trial


def run(trial: Trial) -> None:
    seconds = "180" if trial.full else "60"
    load = trial.now.python(
        ROOT / "scripts/arena_load.py", "--games", "10", "--visitors", "50", "--seconds", seconds
    )
    trial.say(f"{load['queries']} lookups, in ms: {load['query_ms']}")
    trial.say(f"meanwhile {load['moves_accepted']} moves, and visitors' requests: {load['visits']}")
