"""Keeps control characters in names, paths and messages from reaching the terminal.

The standard streams themselves are wrapped, so this holds for all that a command prints or logs.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from gridsolve.core.text import escaped


class _EscapingStream:
    def __init__(self, stream: TextIO) -> None:
        self.unescaped = stream

    def write(self, text: str) -> int:
        self.unescaped.write(escaped(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unescaped, name)


@contextmanager
def escaping_output() -> Iterator[None]:
    """Spell out the control characters that are written to standard output and standard error."""
    with redirect_stdout(_escaping(sys.stdout)), redirect_stderr(_escaping(sys.stderr)):
        yield


def unescaped(stream: TextIO) -> TextIO:
    """The stream itself, for a display that moves the cursor and escapes its own text."""
    return stream.unescaped if isinstance(stream, _EscapingStream) else stream


def _escaping(stream: TextIO | None) -> TextIO | None:
    """Python has None in place of a stream that was closed before it started."""
    return None if stream is None else cast(TextIO, _EscapingStream(stream))
