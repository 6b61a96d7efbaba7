"""Reads and checks the address of a cluster's head, which is HOST:PORT or `auto`."""

import os
import socket

from gridsolve.errors import BadInput, Unavailable

AUTO = "auto"
_CONNECT_SECONDS = 5


def split_address(address: str) -> tuple[str, int]:
    """Return the host and the port of an address, or raise BadInput."""
    if address.lower().startswith("ray://"):
        raise BadInput(
            "A ray:// address is for Ray Client, which drops work after a short gap. "
            "Run gridsolve on the head node, with --address HEAD_IP:6379."
        )
    host, _, port = address.strip().rpartition(":")
    if not host or "/" in host or "@" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        shown = address.rpartition("@")[2][:60]
        raise BadInput(
            f"{shown!r} is not a cluster address. "
            "Give the head as HOST:PORT, such as head:6379, or auto."
        )
    return host.strip("[]"), int(port)


def address_from_environment() -> str | None:
    """Return the address in RAY_ADDRESS, which `ray job submit` sets for a job.

    A URL there is meant for Ray's own clients, and is ignored.
    """
    address = os.environ.get("RAY_ADDRESS", "").strip()
    return None if address in ("", "local") or "://" in address else address


def require_head(address: str) -> None:
    """Raise Unavailable unless something accepts a connection at this address."""
    try:
        socket.create_connection(split_address(address), _CONNECT_SECONDS).close()
    except OSError as error:
        origin = ", which RAY_ADDRESS names" if address == address_from_environment() else ""
        raise Unavailable(
            f"No Ray head answers at {address}{origin} ({error.strerror or error}). "
            "All committed work is kept: start the head, then run the command again."
        ) from None
