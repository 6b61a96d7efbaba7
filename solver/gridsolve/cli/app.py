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
from gridsolve.cli.terminal import Terminal
from gridsolve.errors import GridsolveError, Unavailable
from gridsolve.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_KEEPING_WORK = ("solve", "resume", "prove", "export", "download")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"gridsolve {__version__}")
        raise typer.Exit


@app.callback()
def _gridsolve(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Solve games on large grids completely, and ask who wins.

    Start with: gridsolve solve articulated 4x4
    """


def _ending_cleanly(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that an expected error or a signal ends it with a message and a code."""

    @functools.wraps(command)
    @escaping_output()
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
            sys.stdout.flush()
        except (Exception, KeyboardInterrupt) as error:
            # A library may have turned the interruption into an error of its own.
            if received() or isinstance(error, KeyboardInterrupt):
                leave(
                    128 + (received() or signal.SIGINT), _stop_message(command.__name__, arguments)
                )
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
            leave(
                Unavailable.exit_code,
                "Too many files are open. Raise `ulimit -n`. All finished work is kept.",
            )
        case OSError():
            leave(Unavailable.exit_code, f"{error}. All finished work is kept.")


def _stop_message(name: str, arguments: dict[str, Any]) -> str:
    """Say how to go on. The same command always works, and `resume` is named where it does too."""
    same = f"`{shlex.join(['gridsolve', *sys.argv[1:]])}`"
    if name not in _KEEPING_WORK:
        return "Stopped."
    if arguments.get("batch"):
        return f"Stopped. To finish the batch, give the same positions to {same}."
    # Until a run is under way, it may have stored nothing for `resume` to find.
    is_on_record = name in ("solve", "prove") and Terminal.has_seen_progress
    if is_on_record and not any(arguments.get(option) for option in ("config", "store", "repair")):
        data = ["--data", str(arguments["data"])] if arguments.get("data") else []
        resume = f"`{shlex.join(['gridsolve', 'resume', *data])}`"
        return f"Stopped. Finished work is kept. Go on with {resume} or with {same}."
    return f"Stopped. Finished work is kept. Go on with {same}."


for _panel, _commands in {
    "Solve": (solve.solve, plan.plan, manage.status, solve.resume, solve.verify, manage.remove),
    "Ask": (query.query, show.show, prove.prove, solve.check),
    "Share": (catalogs.export, catalogs.download, serve.serve),
    "Cluster": (node.node, solve.copy),
}.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_ending_cleanly(_command))
