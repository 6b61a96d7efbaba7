"""The places that hold a catalog's files: a folder, or any static HTTP(S) host."""

import functools
import ipaddress
import os
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, NamedTuple, Protocol
from urllib.parse import quote, unquote, urlsplit

from gridsolve.core.paths import expanded
from gridsolve.errors import BadInput, Unavailable

if TYPE_CHECKING:
    import ssl

    import httpx

_TIMEOUT_SECONDS = 20
_MOST_REDIRECTS = 10
_CHUNK = 1 << 20
_HUB = "https://huggingface.co"
_DATASET = "(?P<dataset>datasets/[^/@?#]+/[^/@?#]+)"
# Only the references of pull requests and of conversions may have a slash that is not escaped.
_REVISION = r"(?P<revision>refs/pr/[0-9]+|refs/convert/[\w.-]+|[^/?#]+)"


class Body(NamedTuple):
    start: int
    """The offset of the first chunk, which is 0 if the server ignores Range."""
    total: int | None
    """The length of the whole file, if the host tells it."""
    chunks: Iterator[bytes]


class Missing(Exception):
    """The host has no such file."""


class Broken(Exception):
    """The transfer failed in a way that another attempt may not."""

    def __init__(self, reason: str, wait_seconds: float = 0) -> None:
        super().__init__(reason)
        self.wait_seconds = wait_seconds
        """How long the host asks to be left alone."""


class Host(Protocol):
    where: str
    """For messages. It holds no secret."""

    def open(self, name: str, offset: int) -> AbstractContextManager[Body]: ...


class Folder:
    def __init__(self, where: str) -> None:
        self.where = where

    @contextmanager
    def open(self, name: str, offset: int) -> Iterator[Body]:
        path = expanded(self.where) / name
        if not os.access(path, os.R_OK) or not path.is_file():
            raise Missing
        with path.open("rb") as file:
            file.seek(offset)
            yield Body(
                offset, os.fstat(file.fileno()).st_size, iter(lambda: file.read(_CHUNK), b"")
            )


class WebFolder:
    def __init__(self, address: str) -> None:
        hub = (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")
        address = _files_address(address, hub)
        if not _is_web_folder(address):
            shown = re.sub(r"(?s)(?<=://).*@|(?<=[?#]).*", "...", address)[:80]
            raise BadInput(
                f"A source is a folder, or a folder's http(s) address with no ? or #, not {shown!r}."
                + " In a password, write / ? # as %2F %3F %23." * ("@" in address)
            )
        parts = urlsplit(address)
        self.where = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._login = (
            (unquote(parts.username or ""), unquote(parts.password or ""))
            if "@" in parts.netloc
            else None
        )
        self._is_hub = f"{self.where}/".startswith(f"{hub}/")

    @contextmanager
    def open(self, name: str, offset: int) -> Iterator[Body]:
        import httpx

        proxy = None
        try:
            request = self._request(name, offset)
            # Followed here, since httpx would read each redirect's body, however long, into memory.
            # It leaves the Authorization header out of a `next_request` to another host.
            for _ in range(_MOST_REDIRECTS + 1):
                proxy = _proxy_for(request.url)
                client = httpx.Client(transport=httpx.HTTPTransport(_tls_context(), proxy=proxy))
                with client, closing(client.send(request, stream=True)) as reply:
                    if reply.next_request is None:
                        yield self._body_of(reply, name, offset)
                        return
                    request = reply.next_request
            raise Unavailable(f"{self.where} redirects {name} more than {_MOST_REDIRECTS} times.")
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
            raise Unavailable(
                f"{self.where} leads to an address that cannot be used: {error}"
            ) from None
        except httpx.HTTPError as error:
            route = (
                f", through the proxy {proxy.url}" if proxy else ""
            )  # this address is without its password
            raise Broken((str(error).rstrip(".") or type(error).__name__) + route) from None

    def _request(self, name: str, offset: int) -> "httpx.Request":
        import httpx

        # Offsets count the file's own bytes, so ask that nothing be compressed on the way.
        headers = {"Accept-Encoding": "identity", "User-Agent": "gridsolve"}
        headers |= {"Range": f"bytes={offset}-"} if offset else {}
        if self._is_hub and (token := os.environ.get("HF_TOKEN", "").strip()):
            if not re.fullmatch("[!-~]+", token):
                raise BadInput("HF_TOKEN holds a space or a sign that no token has.")
            headers["Authorization"] = f"Bearer {token}"
        timeout = {"timeout": httpx.Timeout(_TIMEOUT_SECONDS).as_dict()}
        request = httpx.Request(
            "GET", f"{self.where.rstrip('/')}/{name}", headers=headers, extensions=timeout
        )
        return (
            next(httpx.BasicAuth(*self._login).sync_auth_flow(request)) if self._login else request
        )

    def _body_of(self, reply: "httpx.Response", name: str, offset: int) -> Body:
        status, encoding = (
            reply.status_code,
            reply.headers.get("Content-Encoding", "identity").lower(),
        )
        if status in (404, 410):
            raise Missing
        if status >= 500 or status in (408, 429):
            raise Broken(f"the server answered {status}", _asked_wait(reply))
        if status == 416 and offset:
            return Body(offset, offset, iter(()))  # the file ends at or before the offset
        if status not in (200, 206):
            advice = " A private or gated dataset needs HF_TOKEN, with the right to read it."
            raise Unavailable(
                f"{self.where} refused {name} with status {status}."
                + advice * (self._is_hub and status in (401, 403))
            )
        if (
            status == 200 and encoding == "gzip"
        ):  # some hosts store files so, and send them whatever is asked
            return Body(0, None, reply.iter_bytes())
        if encoding != "identity":
            raise Unavailable(
                f"{self.where} sends {name} in the encoding {encoding[:40]!r}, which is not supported."
            )
        if status == 200:
            length = reply.headers.get("Content-Length")
            return Body(0, int(length) if length else None, reply.iter_raw())
        sent = re.fullmatch(
            r"bytes (\d{1,18})-\d+/(?:(\d{1,18})|\*)", reply.headers.get("Content-Range", "")
        )
        if not sent or int(sent[1]) > offset:
            raise Broken("the server sent another range than was asked for")
        return Body(int(sent[1]), int(sent[2]) if sent[2] else None, reply.iter_raw())


def _files_address(address: str, hub: str) -> str:
    """The address of a dataset's files on Hugging Face, from its page or its hf:// address.

    Any other address is returned as it is.
    """
    if address.startswith("hf://"):
        parts = re.fullmatch(rf"hf://{_DATASET}(?:@{_REVISION})?(?P<folder>/.*)?", address)
        if not parts:
            raise BadInput("Write this source as hf://datasets/OWNER/NAME[@REVISION][/FOLDER].")
        folder = quote(parts["folder"] or "", errors="replace")
    else:
        page = rf"{re.escape(hub)}/{_DATASET}(?:(?:/tree/|/blob/|@){_REVISION}(?P<folder>/.*)?)?/?"
        parts = re.fullmatch(page, address)
        if not parts:
            return address
        folder = parts["folder"] or ""
    revision = quote(unquote(parts["revision"] or "main"), safe="", errors="replace")
    return f"{hub}/{parts['dataset']}/resolve/{revision}{folder}"


def _is_web_folder(address: str) -> bool:
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and address.isprintable() and not re.search("[?#]", address)


def _asked_wait(reply: "httpx.Response") -> float:
    """Retry-After is seconds or a date. Hugging Face instead says in RateLimit when its window ends."""
    after = reply.headers.get("Retry-After", "")
    if re.fullmatch("[0-9]{1,12}", after):
        return int(after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(after).timestamp() - time.time())
    window = re.search(r";\s*t=([0-9]{1,12})", reply.headers.get("RateLimit", ""))
    return int(window[1]) + 1 if window and reply.status_code == 429 else 0


def _proxy_for(url: "httpx.URL") -> "httpx.Proxy | None":
    """Left to itself, httpx fails on any proxy setting that it cannot read, even one that is not for this address."""
    from urllib.request import getproxies, proxy_bypass

    import httpx

    proxies = getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if (
        scheme not in proxies
        or proxy_bypass(url.netloc.decode())
        or _is_in_a_range(url.host, proxies.get("no", ""))
    ):
        return None
    try:
        return httpx.Proxy(
            proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
        )
    except (ValueError, httpx.InvalidURL):
        raise Unavailable(
            f"{scheme.upper()}_PROXY is not the address of an HTTP(S) or SOCKS5 proxy."
        ) from None


@functools.cache
def _tls_context() -> "ssl.SSLContext":
    """Loading the certificates takes longer than most requests."""
    import httpx

    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise Unavailable(
            f"The certificates of SSL_CERT_FILE or SSL_CERT_DIR cannot be read: {error}"
        ) from None


def _is_in_a_range(host: str, no_proxy: str) -> bool:
    for listed in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(listed.strip(), strict=False):
                return True
    return False
