"""The command that starts the explorer and the arena."""

from typing import Annotated

import typer

from gridsolve.cli import options
from gridsolve.cli.terminal import Terminal


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8000,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Start the explorer and the arena."""
    from gridsolve.web.server import run

    terminal = Terminal(json)
    run(data, host, port, lambda url: terminal.print({"url": url}, lambda _: f"Serving at {url} (Ctrl-C stops it)"))
