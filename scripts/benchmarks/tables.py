"""Full tables of Articulated and Straight, beside baseline.cpp, which needs g++ and about 7 GB."""

import subprocess

from benchmarks.harness import ROOT, Trial, folder_bytes, measure

GRIDS = ["articulated 5x5", "straight 6x6"]
_BASELINE_STATES_PER_EARLIER_STATE = 3
_BASELINE_LOAD = 0.875


def run(trial: Trial) -> None:
    for grid in GRIDS:
        game, size = grid.split()
        for tree in (trial.now, trial.earlier):
            tree.gridsolve(f"solve {game} 4x4 --no-export")
        now, earlier = trial.compare(f"solve {grid} --no-export --json")
        trial.say(f"  {now['states']:,} states, {folder_bytes(trial.now.data / 'tables') / 1e6:.0f} MB")
        if trial.full:
            program = trial.folder / "baseline"
            subprocess.run(["g++", "-O3", "-march=native", "-o", program, ROOT / "scripts/baseline.cpp"], check=True)
            slot_bits = int(_BASELINE_STATES_PER_EARLIER_STATE * earlier["states"] / _BASELINE_LOAD).bit_length()
            baseline = measure([program, game, *size.split("x"), str(slot_bits)])
            assert int(baseline.output.split()[1]) == now["margin"], "the baseline has another margin"
            trial.say(f"  {baseline.seconds / now.seconds:.1f} times as fast as the baseline ({baseline})")
