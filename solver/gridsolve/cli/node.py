"""The command that makes this machine part of a cluster."""

import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Option


def node(
    ip: Annotated[
        str | None, Option(help="This machine's address, as the others reach it. A head needs it.")
    ] = None,
    token: Annotated[
        Path | None,
        Option(
            help="The file with the cluster's secret, which a head makes. Or set RAY_AUTH_TOKEN."
        ),
    ] = None,
    head: Annotated[
        str | None, Option(help="HOST:PORT of the head. Without it, this is the head.")
    ] = None,
    port: Annotated[int, Option(min=1, max=65535, help="The port that a head listens on.")] = 6379,
    cores: Annotated[int | None, Option(min=0, help="For tasks. By default all.")] = None,
    memory: Annotated[
        str | None, Option(help="For the whole node. A quarter is its object store.")
    ] = None,
    temp: Annotated[
        Path | None, Option(help="A short path for logs, sockets and spilled objects.")
    ] = None,
    wait: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How long to wait for the head to answer.")
    ] = 0,
    jobs_port: Annotated[
        int | None,
        Option(
            min=1, max=65535, help="Have a head take `ray job submit` on this port of loopback."
        ),
    ] = None,
) -> None:
    """Run a Ray head or worker in the foreground, until Ctrl-C or SIGTERM."""
    from gridsolve.runtime.node import NodeOptions, run_node

    # A signal is the ordinary way to end a node, so it is no failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    run_node(
        NodeOptions(ip, token, head, port, cores, memory, temp, wait, jobs_port),
        say=lambda line: print(line, flush=True),
    )
