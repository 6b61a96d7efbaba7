"""Runs a game's own code: blames its mistakes on the right line, and watches what it reads."""

import copy
import threading
import traceback
from pathlib import Path
from types import TracebackType

from gridsolve.authoring import stalls
from gridsolve.authoring.reads import Reads, is_library, watching
from gridsolve.authoring.stalls import SOURCE, Stalled
from gridsolve.errors import BadInput, GridsolveError


class NeverReturns(BadInput):
    """One call of a game's method has passed the limit on its time."""


class Guard:
    """A context in which a game's code runs.

    Threads take turns in it, since a game may keep its work on `self`.
    """

    def __init__(self, game: str, file: Path | None = None, reads: Reads | None = None) -> None:
        self._game = game
        self._file = file
        self._reads = reads
        self._turn = threading.RLock()
        self._watched_before: list[Reads | None] = []

    def without_watching(self) -> "Guard":
        """Return a guard for the code of this game on which no table depends."""
        other = copy.copy(self)
        other._reads = None
        return other

    @property
    def is_breached(self) -> bool:
        return bool(self._reads and self._reads.breach)

    def __enter__(self) -> None:
        self._turn.acquire()
        self._watched_before.append(watching.reads)
        watching.reads = self._reads

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        watching.reads = self._watched_before.pop()
        self._turn.release()
        if self._reads and self._reads.breach:
            raise self._reads.breach
        if isinstance(error, Stalled):
            raise NeverReturns(
                f"The game {self._game} seems never to return,{self._place(error)}: "
                "one call of a method "
                f"took {stalls.LONGEST_CALL_SECONDS} s, which is the limit. "
                "Do slow work in `__init__`."
            ) from None
        if isinstance(error, Exception | SystemExit) and not isinstance(
            error, GridsolveError | MemoryError
        ):
            raise BadInput(
                f"The game {self._game} failed{self._place(error)}: {_reason(error)}"
            ) from error

    def _place(self, error: BaseException) -> str:
        """Return words for the last line of the game's own code that an error passed."""
        frames = traceback.walk_tb(error.__traceback__)
        places = [
            (frame.f_code.co_filename, line or frame.f_code.co_firstlineno)
            for frame, line in frames
            if SOURCE in frame.f_globals
        ]
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            places.append((error.filename, error.lineno))
        if not places:
            return ""
        file, line = places[-1]
        is_main_file = self._file is not None and Path(file).name == self._file.name
        # The user has never seen the snapshot of a class, which lies in the cache.
        is_known = is_main_file and not is_library(Path(file))
        return f" at line {line}" if is_known else f" at line {line} of {file}"


def _reason(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it called sys.exit({'' if error.code is None else repr(error.code)})"
    reason = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    if isinstance(error, ImportError) and (error.name or "").startswith("gridsolve."):
        return (
            f"{reason}. The modules inside gridsolve are private, and may move. Write "
            "`from gridsolve import Rules`, and see CHANGELOG.md for the others. "
            "After the edit, `solve` adopts the game's stored tables."
        )
    return reason
