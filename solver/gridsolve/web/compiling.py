"""Compiles the kernels of the served games in the background, before any visitor needs them.

That is a process of its own, which gives its memory back when it is done. It solves each game's
first grid in a temporary folder, and prepares its search. The kernels stay in the cache, where the
workers find them. If they are there already, it ends in a few seconds.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from gridsolve.answers.answerer import LOOKUP_ONLY
from gridsolve.answers.sources import answerer_for
from gridsolve.core.ids import Target
from gridsolve.errors import GridsolveError
from gridsolve.storage.place import Place
from gridsolve.web.limits import WORKERS_NICENESS, Limits


@contextmanager
def compiling_in_background(grids: Sequence[tuple[str, str]]) -> Iterator[None]:
    """Compile for each game and size in turn, until the block or this process ends."""
    words = [word for grid in grids for word in grid]
    # In a session of its own, Ctrl-C does not reach it twice.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()
    assert process.stdin
    with process.stdin:
        yield


def _compile(game: str, size: str) -> None:
    with tempfile.TemporaryDirectory(prefix="gridsolve-") as data:
        answerer = answerer_for(Place.of(data), Target(game, size), Limits.search_bytes)
        answerer.attempt(answerer.game.rules.parse(""), LOOKUP_ONLY)
        answerer.prepare()
        answerer.game.opponent().prepare()


def _interrupt_once_the_server_is_gone() -> None:
    """Wait for the pipe from the server to close, as it does even if the server is killed."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGINT)


def _main(words: Sequence[str]) -> None:
    os.nice(WORKERS_NICENESS)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_once_the_server_is_gone, daemon=True).start()
    for game, size in zip(words[::2], words[1::2], strict=True):
        # A game that fails says so when a visitor asks about it.
        with suppress(GridsolveError, OSError):
            _compile(game, size)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _main(sys.argv[1:])
