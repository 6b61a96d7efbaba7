"""What a node and a driver make of the head that they find.

Real clusters are in test_cluster.py.
"""

import os
import socket
import ssl
import threading
from contextlib import contextmanager, suppress

import pytest

import gridsolve
from gridsolve.runtime.ray import tls
from gridsolve.runtime.ray.processes import LocalNode

TOKEN, HEAD_IP = "the cluster's secret", "127.0.0.9"


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in [name for name in os.environ if "TLS" in name]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(tls, "local_nodes", list)


@contextmanager
def answering_once(answer):
    def serve():
        with suppress(OSError), server.accept()[0] as connection:
            answer(connection)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def head(tmp_path):
    """It wants a client's certificate, as Ray's servers do."""
    (tmp_path / "head").mkdir()
    variables = tls.for_head(TOKEN, HEAD_IP, tmp_path / "head")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode, context.maximum_version = ssl.CERT_REQUIRED, ssl.TLSVersion.TLSv1_2
    context.load_verify_locations(variables["RAY_TLS_CA_CERT"])
    context.load_cert_chain(variables["RAY_TLS_SERVER_CERT"], variables["RAY_TLS_SERVER_KEY"])
    with answering_once(
        lambda connection: context.wrap_socket(connection, server_side=True).close()
    ) as address:
        yield address


@pytest.fixture
def plain_head():
    empty_http2_settings = bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
    with answering_once(lambda connection: connection.sendall(empty_http2_settings)) as address:
        yield address


def join_as(role, token, address, folder):
    if role == "worker":
        return tls.for_worker(token, "127.0.0.1", address, folder)
    return tls.for_driver(token, address, folder)


@pytest.mark.parametrize("role", ["worker", "driver"])
def test_the_token_alone_gives_keys_that_the_head_accepts(role, head, tmp_path):
    address, variables = join_as(role, TOKEN, head, tmp_path)
    assert (address, variables["RAY_USE_TLS"]) == (head.replace("127.0.0.1", HEAD_IP), "1")
    assert [path.stat().st_mode & 0o077 for path in tmp_path.glob("*key*")] == [0]
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*.pem"))


@pytest.mark.parametrize(
    ("role", "token"), [("worker", "another"), ("driver", "another"), ("driver", None)]
)
def test_another_token_is_named(role, token, head, tmp_path):
    with pytest.raises(gridsolve.Unavailable, match="does not have this token"):
        join_as(role, token, head, tmp_path)


@pytest.mark.parametrize("token", [TOKEN, None])
def test_a_driver_joins_another_persons_cluster_without_tls(token, plain_head, tmp_path):
    assert tls.for_driver(token, plain_head, tmp_path) == (plain_head, {})


@pytest.mark.parametrize("case", ["worker", "driver on a node of ours", "driver that insists"])
def test_a_head_that_should_speak_tls_and_does_not_is_refused(
    case, plain_head, tmp_path, monkeypatch
):
    if case == "driver on a node of ours":
        monkeypatch.setattr(tls, "local_nodes", lambda: [LocalNode(plain_head, tls.NODE_LABEL)])
    if case == "driver that insists":
        monkeypatch.setenv("RAY_USE_TLS", "1")
    with pytest.raises(gridsolve.Unavailable, match="token was not sent"):
        join_as(case, TOKEN, plain_head, tmp_path)


@pytest.mark.parametrize(
    "settings", [{"RAY_USE_TLS": "0"}, {"RAY_USE_TLS": "1", "RAY_TLS_CA_CERT": "/etc/own.pem"}]
)
def test_the_users_own_settings_are_left_alone(settings, plain_head, tmp_path, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert tls.for_head(TOKEN, HEAD_IP, tmp_path) == {}
    for role in ("worker", "driver"):
        assert join_as(role, TOKEN, plain_head, tmp_path) == (plain_head, {})
