"""Waits, secrets, tokens and proxies. Every host and proxy here is a mock on loopback."""

import base64
import os
import socket
import time
from email.utils import formatdate

import pytest

import gridsolve
from gridsolve.datasets import sources
from gridsolve.errors import BadInput, Unavailable
from gridsolve.storage.objects.web import WebObjects


@pytest.fixture(autouse=True)
def _empty_catalog(catalog, host, monkeypatch):
    for folder in (
        catalog,
        catalog / "datasets/me/games/resolve/main",
        catalog / "datasets/me/games/resolve/v2",
    ):
        folder.mkdir(parents=True)
        (folder / "manifest.json").write_text('{"format": 1, "software": "1", "tables": []}')
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("HF_"):
            monkeypatch.delenv(name)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(sources, "sleep", (taken := []).append)
    return taken


@pytest.fixture
def deaf():
    """An address of ours at which nothing listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def authorizations(server):
    seen = []
    server.fault = lambda handler, body: seen.append(handler.headers["Authorization"])
    return seen


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "30"}, 30),
        (503, {"Retry-After": formatdate(1_000_000_120, usegmt=True)}, 120),
        (429, {"RateLimit": '"resolvers";r=0;t=299'}, 300),
        (503, {"RateLimit": '"resolvers";r=2999;t=299'}, 0),
        (429, {"Retry-After": "soon"}, 0),
    ],
)
def test_a_host_is_left_alone_for_as_long_as_it_asks(
    host, pauses, monkeypatch, caplog, status, headers, seconds
):
    monkeypatch.setattr(time, "time", lambda: 1_000_000_000)
    host.fault = lambda handler, body: (
        len(host.requests) == 1 and handler.reply(status, headers=headers)
    )
    assert gridsolve.published(host.url) == []
    assert pauses == [seconds]
    assert (f"pause of {seconds} s" in caplog.text) == bool(seconds)


def test_a_wait_past_the_limit_is_told_and_not_taken(host, pauses):
    host.fault = lambda handler, body: handler.reply(429, headers={"Retry-After": "86400"})
    with pytest.raises(Unavailable, match="pause of 86,400 s"):
        gridsolve.published(host.url)
    assert pauses == []


def test_a_password_is_sent(host):
    seen = authorizations(host)
    gridsolve.published(host.url.replace("//", "//me:se%2Fcret@"))
    assert seen == ["Basic " + base64.b64encode(b"me:se/cret").decode()]


@pytest.mark.parametrize(
    "address",
    [
        "http://me:secret@{host}/absent",
        "http://me:secret@{deaf}",
        "http://secret@{host}/absent",
        "ftp://me:secret@{host}",
        "http://me:secret/x@{host}",
        "http://me:x#secret@{host}",
        "http://{host}/?token=secret",
    ],
)
def test_a_password_is_in_no_message(host, deaf, address):
    with pytest.raises(gridsolve.GridsolveError) as refusal:
        gridsolve.download("straight", 2, source=address.format(host=host.url[7:], deaf=deaf))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("address", "revision"),
    [
        ("{hub}/datasets/me/games", "main"),
        ("{hub}/datasets/me/games/", "main"),
        ("{hub}/datasets/me/games/tree/v2", "v2"),
        ("{hub}/datasets/me/games/blob/main/manifest.json", "main"),
        ("{hub}/datasets/me/games/resolve/main", "main"),
        ("hf://datasets/me/games", "main"),
        ("hf://datasets/me/games@v2", "v2"),
        ("hf://datasets/me/games/manifest.json", "main"),
        ("hf://datasets/me/games/my site/tree", "main/my%20site/tree"),
        ("hf://datasets/me/games/a@b#c", "main/a%40b%23c"),
        ("hf://datasets/me/games@v2/site/", "v2/site"),
        ("hf://datasets/me/games@refs/pr/7", "refs%2Fpr%2F7"),
        ("hf://datasets/me/games@refs/pr/7/site", "refs%2Fpr%2F7/site"),
        ("hf://datasets/me/games@refs/convert/parquet/site", "refs%2Fconvert%2Fparquet/site"),
        ("hf://datasets/me/games@my%2Fbranch/site", "my%2Fbranch/site"),
        ("{hub}/datasets/me/games/tree/refs%2Fpr%2F7/site", "refs%2Fpr%2F7/site"),
    ],
)
def test_hugging_face_gets_its_token_at_any_form_of_address(host, monkeypatch, address, revision):
    monkeypatch.setenv("HF_ENDPOINT", host.url)
    monkeypatch.setenv("HF_TOKEN", "hf_mock\n")
    seen = authorizations(host)
    folder = host.folder / "datasets/me/games/resolve" / revision
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "manifest.json").write_text('{"format": 1, "software": "1", "tables": []}')
    gridsolve.published(address.format(hub=host.url))
    assert host.requests == [(f"/datasets/me/games/resolve/{revision}/manifest.json", None)]
    assert seen == ["Bearer hf_mock"]


def test_no_other_host_gets_the_token(host, other_host, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", host.url)
    monkeypatch.setenv("HF_TOKEN", "hf_mock")
    host.fault = lambda handler, body: handler.reply(
        302, headers={"Location": other_host.url + handler.path}
    )
    seen = authorizations(other_host)
    gridsolve.published(other_host.url)
    gridsolve.published(host.url)
    assert seen == [None, None]


def test_a_refusal_by_hugging_face_names_the_token(host, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", host.url)
    host.fault = lambda handler, body: handler.reply(401)
    with pytest.raises(Unavailable, match="needs HF_TOKEN"):
        gridsolve.published(host.url)
    monkeypatch.setenv("HF_TOKEN", "hf_\nmock")
    with pytest.raises(BadInput, match="HF_TOKEN holds"):
        gridsolve.published(host.url)


@pytest.mark.parametrize(
    "address", ["hf://me/games", "hf://datasets/me", "hf://datasets/me/games@"]
)
def test_an_address_that_names_no_dataset(address):
    with pytest.raises(BadInput, match="hf://datasets/OWNER/NAME"):
        WebObjects(address)


def test_the_hub_is_known_by_its_whole_name():
    """Making a host sends nothing."""
    assert (
        WebObjects("hf://datasets/a/b").address
        == "https://huggingface.co/datasets/a/b/resolve/main"
    )
    assert not WebObjects("https://huggingface.co.invalid/datasets/a/b")._is_hub


@pytest.mark.parametrize("scheme", ["socks5", "socks", "http"])
@pytest.mark.parametrize("no_proxy", ["127.0.0.1", "fd00::/8, 127.0.0.1", "::1,127.0.0.0/8", "*"])
def test_a_host_in_no_proxy_is_reached_directly(host, deaf, monkeypatch, scheme, no_proxy):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{deaf}")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert gridsolve.published(host.url) == []


def test_any_other_goes_through_the_proxy(host, deaf, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", host.url)
    monkeypatch.setenv("NO_PROXY", "fd00::/8")
    with pytest.raises(Unavailable, match="no catalog"):
        gridsolve.published(f"http://{deaf}")
    assert host.requests == [(f"http://{deaf}/manifest.json", None)]


@pytest.mark.parametrize(
    ("scheme", "message"), [("socks5", "through the proxy"), ("socks4", "ALL_PROXY is not")]
)
def test_a_proxy_that_fails_is_blamed(host, deaf, monkeypatch, scheme, message):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@{deaf}")
    with pytest.raises(Unavailable, match=message) as refusal:
        gridsolve.published(host.url)
    assert "secret" not in str(refusal.value)
    assert host.requests == []
