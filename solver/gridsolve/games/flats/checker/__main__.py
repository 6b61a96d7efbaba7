"""Checks a certificate of who wins Flats and Steeps, and prints what it proves."""

import argparse
import os
import sys
import time
from pathlib import Path

from .checking import Options, check
from .errors import Refused

_SECONDS_BETWEEN_REPORTS = 10


def main() -> None:
    """Exit with 0 if the certificate passes, 1 if it is refused, and 2 if it was not checked."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--workers", type=int, default=_cores(), help="by default, all the cores")
    parser.add_argument(
        "--cache", type=int, default=2000, metavar="MB", help="the most memory for solved regions"
    )
    parser.add_argument("--anew", action="store_true", help="neither use nor save a checkpoint")
    given = parser.parse_args()
    if given.workers < 1 or not 0 < given.cache < 10**9:
        parser.error("--workers and --cache must be above 0")

    checkpoints = None if given.anew else _folder_for_checkpoints()
    options = Options(given.workers, given.cache * 10**6, checkpoints, _Progress().note)
    try:
        conclusion = check(given.file.read_text("utf-8-sig", "replace"), options)
    except Refused as error:
        # The reason may quote the file, whose control characters must not reach a terminal.
        parser.exit(1, f"Refused: {str(error).encode('unicode_escape').decode()}\n")
    except MemoryError:
        parser.exit(2, "Not checked: there is too little memory.\n")
    except Exception as error:  # Uncaught, it would exit with 1, which means a refusal.
        parser.exit(2, f"Not checked: {error}\n")
    except KeyboardInterrupt:
        kept = f" A long check goes on from its checkpoint in {checkpoints}." if checkpoints else ""
        parser.exit(130, f"Stopped.{kept}\n")
    if conclusion.is_resumed:
        print(f"This check went on from a checkpoint in {checkpoints}.", file=sys.stderr)
    print(conclusion.claim)
    if conclusion.cut:
        print(f"By the same pieces, {conclusion.cut.family_in_words()}")


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _folder_for_checkpoints() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gridsolve-checker")


class _Progress:
    """Writes a line to standard error now and then. The time left goes by this run's pace."""

    def __init__(self) -> None:
        self._began = self._last_report = time.monotonic()
        self._steps_at_first: int | None = None

    def note(self, done: int, total: int) -> None:
        now = time.monotonic()
        if self._steps_at_first is None:
            self._steps_at_first = done - 1
        if now - self._last_report >= _SECONDS_BETWEEN_REPORTS:
            self._last_report = now
            seconds_left = (now - self._began) * (total - done) / (done - self._steps_at_first)
            left = f"{seconds_left:.0f} s" if seconds_left < 120 else f"{seconds_left / 60:.0f} min"
            print(f"{done:,} of {total:,} steps, about {left} left", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
