"""Starts a Ray head or worker for gridsolve. It stays in the foreground, and Ctrl-C or SIGTERM ends the node.

python cluster/start_node.py --ip 192.0.2.1 --token token
python cluster/start_node.py --ip 192.0.2.2 --token token --head 192.0.2.1:6379
"""

import os
import secrets
import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from gridsolve.errors import BadInput, GridsolveError
from gridsolve.runtime.address import require_head
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.host import usable_cores
from gridsolve.runtime.ray.node import run_node
from gridsolve.runtime.ray.processes import LONGEST_SOCKET_PARENT, socket_parent


def main(
    ip: Annotated[str, typer.Option(help="This machine's address, as the other nodes reach it.")],
    token: Annotated[Path, typer.Option(help="The file with the cluster's secret. A head makes it if need be.")],
    head: Annotated[str | None, typer.Option(help="HOST:PORT of the head. Without it, this is the head.")] = None,
    port: Annotated[int, typer.Option(help="The port that a head listens on.")] = 6379,
    cores: Annotated[int | None, typer.Option(min=0, help="For tasks. By default all.")] = None,
    memory: Annotated[str | None, typer.Option(help="For the whole node. A quarter is its object store.")] = None,
    temp: Annotated[Path | None, typer.Option(help="A short path for logs, sockets and spilled objects.")] = None,
) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        budget = Resources(memory=memory).budget
        if head:
            require_head(head)
        if temp and (len(os.fsencode(temp.absolute())) > LONGEST_SOCKET_PARENT or not temp.is_dir()):
            raise BadInput(f"--temp must be a folder whose path has at most {LONGEST_SOCKET_PARENT} characters.")
        if not token.exists():
            if head:
                raise BadInput(f"{token} does not exist. Copy it from the head.")
            with os.fdopen(os.open(token, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_hex(32))
    except GridsolveError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(error.exit_code) from None
    with tempfile.TemporaryDirectory(prefix="ray-", dir=temp or socket_parent(), ignore_cleanup_errors=True) as folder:
        run_node(ip, head, port, token, usable_cores() if cores is None else cores, budget, Path(folder))


if __name__ == "__main__":
    typer.run(main)
