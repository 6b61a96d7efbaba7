"""The command that starts the explorer and the arena."""

from pathlib import Path
from typing import Annotated

import typer

from gridsolve.cli import options
from gridsolve.cli.terminal import Terminal

_Files = Annotated[
    list[Path] | None,
    typer.Option("--game", metavar="FILE", help="Add a game of your own. May be repeated."),
]
_Size = Annotated[
    str | None, typer.Option("--size", metavar="SIZE", help="The size on which your game opens.")
]
_Hosts = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-host",
        metavar="NAME",
        help="A name to answer to, such as a proxy's. May be repeated.",
    ),
]
_Precompile = Annotated[
    bool, typer.Option(help="Compile every game in the background, before anyone needs it.")
]


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8000,
    game: _Files = None,
    size: _Size = None,
    allow_host: _Hosts = None,
    precompile: _Precompile = True,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Start the explorer and the arena."""
    from gridsolve.web.served import ServedGames
    from gridsolve.web.server import run

    def announce(url: str) -> None:
        Terminal(json).print({"url": url}, lambda _: f"Serving at {url} (Ctrl-C stops it)")

    run(
        data,
        host,
        port,
        announce,
        served=ServedGames(game or (), size),
        allowed_hosts=allow_host or (),
        precompile=precompile,
    )
