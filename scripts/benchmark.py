"""Times the working tree beside an earlier commit, in one run, and prints ratios.

Use an idle Linux machine.

    python scripts/benchmark.py                          # every topic, a few minutes each
    python scripts/benchmark.py tables --against HEAD~1
"""

import importlib
import platform
import tempfile
from pathlib import Path
from typing import Annotated

import psutil
import typer
from benchmarks.harness import Trial

FIRST_RELEASE = "6058ffc"
_MODULES = (Path(__file__).parent / "benchmarks").glob("*.py")
TOPICS = sorted({module.stem for module in _MODULES} - {"__init__", "harness"})


def main(
    topics: Annotated[
        list[str] | None, typer.Argument(help=f"Any of: {', '.join(TOPICS)}.")
    ] = None,
    against: Annotated[str, typer.Option(help="The commit to compare with.")] = FIRST_RELEASE,
    full: Annotated[bool, typer.Option(help="Add the cases that take long.")] = False,
    keep: Annotated[
        Path | None, typer.Option(help="A folder that keeps compiled kernels between runs.")
    ] = None,
) -> None:
    if unknown := set(topics or ()) - set(TOPICS):
        raise typer.BadParameter(
            f"there is no topic {', '.join(unknown)}. There are: {', '.join(TOPICS)}."
        )
    print(
        f"{platform.machine()}, {psutil.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB"
    )
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(
            Path(folder), against, full, keep.resolve() if keep else Path(folder) / "kernels"
        )
        for name in topics or TOPICS:
            topic = importlib.import_module(f"benchmarks.{name}")
            print(f"{name}: {(topic.__doc__ or '').splitlines()[0]}", flush=True)
            topic.run(trial)


if __name__ == "__main__":
    typer.run(main)
