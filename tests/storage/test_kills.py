import subprocess
import sys
from pathlib import Path


def test_kills_over_solve_export_prove_and_download_lose_nothing():
    script = Path(__file__).parents[2] / "scripts" / "faults.py"
    options = [
        "--kills",
        "16",
        "--grid",
        "straight 4x4",
        "--proof",
        "straight 4x5",
        "--ray-share",
        "0",
    ]
    output = subprocess.run(
        [sys.executable, script, *options], stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    assert (
        "16 kills (4 in solve, 4 in export, 4 in prove, 4 in download): every digest unchanged"
        in output
    )
