"""Kills the process that started it, if that was asked to stop and cannot. It runs as a script,
whose argument is the seconds that it waits.

A user's game may be stuck in machine code of its own, or of a library, which holds Python's lock.
Python then runs no signal handler, but it still writes the signal's number to a pipe, which is our
input. The pipe closes when the process ends, or when its handler does get to run.
"""

import os
import select
import signal
import sys

_STOPPING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def main() -> None:
    parent, patience = os.getppid(), None
    while select.select([sys.stdin], [], [], patience)[0]:
        if not (numbers := os.read(sys.stdin.fileno(), 64)):
            return
        if _STOPPING_SIGNALS.intersection(numbers):
            patience = float(sys.argv[1])
    if os.getppid() == parent:
        print(
            "Killed: the game's code did not heed the signal. Finished work is kept.",
            file=sys.stderr,
            flush=True,
        )
        os.kill(parent, signal.SIGKILL)


if __name__ == "__main__":
    main()
