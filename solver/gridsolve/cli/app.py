"""The Typer application, and how errors and interruptions end it."""

import errno
import functools
import shlex
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from gridsolve.cli import catalogs, manage, node, plan, prove, query, serve, show, solve
from gridsolve.cli.stopping import leave, received
from gridsolve.cli.streams import escaping_output
from gridsolve.errors import GridsolveError, Unavailable
from gridsolve.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_RESUMABLE = ("solve", "resume", "prove", "export", "download")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"gridsolve {__version__}")
        raise typer.Exit


@app.callback()
def _gridsolve(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Solve games on large grids completely, and ask who wins.

    Start with: gridsolve solve articulated 4x4
    """


def _ending_cleanly(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    @escaping_output()
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
            sys.stdout.flush()
        except (Exception, KeyboardInterrupt) as error:
            # A library may have turned the interruption into an error of its own.
            if received() or isinstance(error, KeyboardInterrupt):
                again = f" Finished work is kept. Go on with `{_again(command.__name__, arguments)}`."
                leave(128 + (received() or signal.SIGINT), "Stopped." + again * (command.__name__ in _RESUMABLE))
            _leave_if_expected(error)
            raise

    return run


def _leave_if_expected(error: Exception) -> None:
    match error:
        case GridsolveError():
            leave(error.exit_code, str(error))
        case MemoryError():
            leave(Unavailable.exit_code, "Memory ran out. All finished work is kept.")
        case BrokenPipeError():
            leave(128 + signal.SIGPIPE, "")
        case OSError(errno=errno.EMFILE):
            leave(Unavailable.exit_code, "Too many files are open. Raise `ulimit -n`. All finished work is kept.")
        case OSError():
            leave(Unavailable.exit_code, f"{error}. All finished work is kept.")


def _again(name: str, arguments: dict[str, Any]) -> str:
    """One grid's run may be resumed, if it got as far as being stored. The same command always works."""
    same = shlex.join(["gridsolve", *sys.argv[1:]])
    data = ["--data", str(arguments["data"])] if arguments.get("data") else []
    plain = not arguments.get("config") and not arguments.get("store")
    if name in ("solve", "prove") and plain and len(arguments.get("sizes") or [0]) == 1:
        return f"{shlex.join(['gridsolve', 'resume', *data])}` or with `{same}"
    return same


for _panel, _commands in {
    "Solve": (solve.solve, plan.plan, manage.status, solve.resume, solve.verify, manage.remove),
    "Ask": (query.query, show.show, prove.prove, solve.check),
    "Share": (catalogs.export, catalogs.download, serve.serve),
    "Cluster": (node.node, solve.copy),
}.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_ending_cleanly(_command))
