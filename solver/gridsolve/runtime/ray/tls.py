"""Decides whether a node or a driver speaks Ray's TLS, and gives Ray the variables for it.

Nodes of `gridsolve node` do, with certificates that follow from the token. A driver does as its
cluster does. The user's own settings come first: RAY_USE_TLS=0, or certificates of their own.
"""

import os
import socket
import ssl
from pathlib import Path
from typing import NamedTuple

import psutil

from gridsolve.errors import Unavailable
from gridsolve.runtime.address import split_address
from gridsolve.runtime.certificates import Authority, CertificateFiles
from gridsolve.runtime.ray.processes import local_nodes

NODE_LABEL = "gridsolve-tls"
"""Ray's label on a node that has our certificates."""
_HANDSHAKE_SECONDS = 60


class Joining(NamedTuple):
    """How to reach a head: its address, and the environment variables that Ray needs for TLS."""

    address: str
    """Where Ray should look for the head."""
    variables: dict[str, str]


def for_head(token: str, ip: str, folder: Path) -> dict[str, str]:
    """Write a head's certificates to `folder`, and return the variables that name them."""
    if _is_set_by_user():
        return {}
    return _variables(Authority(token).issue([ip, *_own_addresses()], folder))


def for_worker(token: str, ip: str, head: str, folder: Path) -> Joining:
    """Return how a worker node joins `head`, with its certificates written to `folder`.

    A worker never falls back to plain text, since it would send the token to whoever answered.
    """
    if _is_set_by_user():
        return Joining(head, {})
    files = Authority(token).issue([ip, *_own_addresses()], folder)
    if (head_ip := _certified_address(head, files)) is None:
        raise _no_tls(head)
    return Joining(f"{head_ip}:{split_address(head)[1]}", _variables(files))


def for_driver(token: str | None, head: str, folder: Path) -> Joining:
    """Return how a driver joins `head`, with its certificates written to `folder`.

    Plain text is only for a cluster that somebody else started that way.
    """
    if _is_set_by_user():
        return Joining(head, {})
    port = split_address(head)[1]
    authority = Authority(token or "")  # with no token, the handshake tells whether one is needed
    head_ip = _certified_address(head, authority.issue(_own_addresses(), folder))
    if head_ip is None:
        if "RAY_USE_TLS" in os.environ or _has_node_with_tls(port):
            raise _no_tls(head)
        return Joining(head, {})
    # Workers call the driver at its node's address, which on a head need not be an interface's.
    return Joining(
        f"{head_ip}:{port}", _variables(authority.issue([head_ip, *_own_addresses()], folder))
    )


def refused_token(head: str) -> Unavailable:
    return Unavailable(
        f"The cluster at {head} does not have this token. Give the head's token file: "
        "to a driver as RAY_AUTH_TOKEN_PATH, and to a node as --token."
    )


def _is_set_by_user() -> bool:
    """Return whether the environment turns TLS off, or names certificates already.

    A Ray job inherits these variables from its node, and KubeRay sets them in its pods.
    """
    switch = os.environ.get("RAY_USE_TLS")
    if switch is None:
        return False
    return switch.lower() not in ("1", "true") or "RAY_TLS_CA_CERT" in os.environ


def _variables(files: CertificateFiles) -> dict[str, str]:
    return {
        "RAY_USE_TLS": "1",
        "RAY_TLS_CA_CERT": str(files.authority),
        "RAY_TLS_SERVER_CERT": str(files.certificate),
        "RAY_TLS_SERVER_KEY": str(files.key),
    }


def _own_addresses() -> list[str]:
    """Return this machine's IPv4 addresses, with loopback first."""
    addresses = (address for interface in psutil.net_if_addrs().values() for address in interface)
    return [
        "127.0.0.1",
        *(address.address for address in addresses if address.family == socket.AF_INET),
    ]


def _certified_address(head: str, files: CertificateFiles) -> str | None:
    """Return the head's --ip from its certificate, or None if the head does not speak TLS.

    No token is sent. Ray checks a certificate against the address that it was given, so it is given
    this one, by whatever name the user knows the head.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.load_verify_locations(files.authority)
    context.load_cert_chain(files.certificate, files.key)
    context.set_alpn_protocols(["h2"])
    try:
        with (
            socket.create_connection(split_address(head), _HANDSHAKE_SECONDS) as plain,
            context.wrap_socket(plain) as secured,
        ):
            names = (secured.getpeercert() or {})["subjectAltName"]
    except ssl.SSLCertVerificationError:
        raise refused_token(head) from None
    except (ssl.SSLError, ConnectionResetError):
        return None
    except OSError as error:
        raise Unavailable(
            f"The head at {head} does not answer ({error.strerror or error}). Try again."
        ) from None
    # Each name is a pair of a kind and a value, and the first is the --ip.
    return str(names[0][1])


def _has_node_with_tls(port: int) -> bool:
    """Whether `gridsolve node` runs here for a head on this port, which then must speak TLS."""
    return any(
        NODE_LABEL in node.labels and node.head.endswith(f":{port}") for node in local_nodes()
    )


def _no_tls(head: str) -> Unavailable:
    return Unavailable(
        f"What answers at {head} does not speak TLS, so the token was not sent. "
        "If it is a head that was started without TLS, on a network that you trust, "
        "set RAY_USE_TLS=0."
    )
