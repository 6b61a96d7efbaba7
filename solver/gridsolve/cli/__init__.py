"""The command line: parse, call the API, print."""

import gc
import os
import signal
import sys
from typing import NoReturn

DEFAULT_SAMPLE = 32


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def main() -> NoReturn:
    # A query is over before threads for linear algebra, which nothing here uses, would have started.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup asks that SIGHUP be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    from gridsolve.cli.app import app

    app(_with_sample_size(sys.argv[1:]), prog_name="gridsolve")
    raise SystemExit(0)


def _stop(number: int, frame: object) -> NoReturn:
    raise Stopped(number)


def _with_sample_size(arguments: list[str]) -> list[str]:
    """`--sample` may stand alone, which Typer cannot express."""
    following = [*arguments[1:], ""]
    return [
        f"--sample={DEFAULT_SAMPLE}" if word == "--sample" and not after.lstrip("-").isdecimal() else word
        for word, after in zip(arguments, following, strict=False)
    ]
