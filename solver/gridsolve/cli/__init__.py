"""The command line: parse, call the API, print."""

import gc
import os
import sys
from typing import NoReturn

from gridsolve.cli import stopping

DEFAULT_SAMPLE = 32


def main() -> NoReturn:
    # Nothing here uses NumPy's threads for linear algebra, and they are slow to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Starting makes many objects and little garbage, so looking for it that often is wasted.
    gc.set_threshold(50_000, 50)
    try:
        stopping.listen()
        if _may_run_a_users_game(sys.argv[1:]):
            stopping.insure()
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
        from gridsolve.cli.app import app

        app(_with_sample_size(sys.argv[1:]), prog_name="gridsolve")
    except (Exception, KeyboardInterrupt):
        if number := stopping.received():
            stopping.leave(128 + number, "Stopped.")
        raise
    finally:
        # Without this, Python spends a quarter of a second on Numba's objects as it exits.
        gc.freeze()
    raise SystemExit(0)


def _may_run_a_users_game(arguments: list[str]) -> bool:
    # The server searches in processes of its own, and takes its time to stop.
    if arguments[:1] == ["serve"]:
        return False
    return arguments[:1] == ["resume"] or any(
        ".py" in word.lower() or word.lower().endswith(".toml") for word in arguments
    )


def _with_sample_size(arguments: list[str]) -> list[str]:
    """Give a number to a `--sample` that stands alone, which Typer cannot express."""
    following = [*arguments[1:], ""]
    return [
        f"--sample={DEFAULT_SAMPLE}"
        if word == "--sample" and not after.lstrip("-").isdecimal()
        else word
        for word, after in zip(arguments, following, strict=False)
    ]
