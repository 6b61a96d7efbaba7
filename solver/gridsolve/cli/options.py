"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gridsolve.games.names import NAMES

_GAME = f"{', '.join(NAMES)}, or your own as FILE.py or FILE.py:Class."
_SIZE = "Rows by columns, such as 4x5, or 4 for 4x4."
_WHERE = "Where it runs"

Game = Annotated[str, Argument(metavar="GAME", help=_GAME)]
Size = Annotated[str, Argument(metavar="SIZE", help=_SIZE)]
AnyGame = Annotated[str | None, Argument(metavar="[GAME]", help=_GAME, show_default=False)]
AnySize = Annotated[str | None, Argument(metavar="[SIZE]", help=_SIZE, show_default=False)]
Sizes = Annotated[
    list[str] | None,
    Argument(metavar="[SIZE]...", help="Rows by columns, such as 4x5, or a range: 4..6x4..6."),
]
Position = Annotated[
    list[str] | None,
    Argument(
        metavar="[POSITION]",
        help='The moves so far ("b2-c2 a3-a4"), a diagram, piles (3,5) or a square (e6).',
    ),
]

Data = Annotated[
    Path | None,
    Option(
        "--data",
        metavar="DIR",
        help="The data directory. By default GRIDSOLVE_DATA, or else your own.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line, and nothing else.")]
Grundy = Annotated[
    bool, Option("--grundy", help="With Grundy values, where both players have the same moves.")
]
Misere = Annotated[bool, Option("--misere", help="Whoever cannot move wins.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A parameter of the game. Repeat it for several."),
]
First = Annotated[
    str | None,
    Option("--first", metavar="PLAYER", help="Who begins, where the rules leave it open."),
]
Start = Annotated[
    str | None,
    Option("--start", metavar="POSITION", help="The table of what follows from a position."),
]
Depth = Annotated[
    int | None, Option("--depth", metavar="D", help="The table of the positions within D moves.")
]
Encoding = Annotated[
    int | None, Option("--encoding", metavar="N", help="An older encoding, to reproduce a digest.")
]
Store = Annotated[
    str | None,
    Option("--store", metavar="DIR|s3://...", help="A store that all workers can reach."),
]
Batch = Annotated[
    Path | None, Option("--batch", metavar="FILE", help="One position a line; - is standard input.")
]
Config = Annotated[Path | None, Option("--config", metavar="FILE", help="Run a TOML plan.")]
Force = Annotated[bool, Option("--force", help="Start even if the disk seems too small.")]
Seed = Annotated[
    int | None, Option("--seed", metavar="S", help="The seed of the sample. By default 0.")
]

Workers = Annotated[
    int | None,
    Option("--workers", metavar="N", help="By default one for each core.", rich_help_panel=_WHERE),
]
Memory = Annotated[
    str | None,
    Option(
        "--memory",
        metavar="SIZE",
        help="For all processes on one node, such as 4GB.",
        rich_help_panel=_WHERE,
    ),
]
Address = Annotated[
    str | None,
    Option("--address", metavar="HOST:PORT", help="A running Ray cluster.", rich_help_panel=_WHERE),
]
Ray = Annotated[
    bool | None,
    Option("--ray/--no-ray", help="Force a local Ray, or this process.", rich_help_panel=_WHERE),
]

Export = Annotated[
    bool | None, Option("--export/--no-export", help="Write Parquet when solved. On by default.")
]
Out = Annotated[
    str | None,
    Option(
        "--out",
        metavar="DIR",
        help="A folder or s3://BUCKET/PREFIX. By default `export` in the data directory.",
    ),
]
License = Annotated[
    str | None,
    Option(
        "--license",
        metavar="NAME",
        help="The catalog's licence, such as CC-BY-4.0. It is remembered.",
    ),
]
Positions = Annotated[
    int | None,
    Option("--positions", metavar="N", help="Rows of the `positions` dataset. By default 5,000."),
]
