"""Objects as files on any static HTTP(S) server, from which they can only be read.

This module loads httpx, which is slow, so it is imported only once a web address is given.
"""

import functools
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

import httpx

from gridsolve.errors import BadInput, Unavailable
from gridsolve.storage.objects import hugging_face
from gridsolve.storage.objects.base import Body, Broken, Missing, ReadableObjects
from gridsolve.storage.objects.proxies import proxy_for

_TIMEOUT_SECONDS = 20
_MOST_REDIRECTS = 10
_CONTENT_RANGE = re.compile(r"bytes (?P<start>\d{1,18})-\d+/(?:(?P<total>\d{1,18})|\*)")


class WebObjects(ReadableObjects):
    """The files under one web address. A user name and password in it are sent, but never shown."""

    def __init__(self, address: str) -> None:
        address = hugging_face.files_address(address)
        if not _is_web_folder(address):
            raise _bad_address(address)
        parts = urlsplit(address)
        self.address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._login: tuple[str, str] | None = None
        if "@" in parts.netloc:
            self._login = unquote(parts.username or ""), unquote(parts.password or "")
        self._is_hub = hugging_face.is_on_hub(self.address)

    @contextmanager
    def stream(self, name: str, offset: int) -> Iterator[Body]:
        proxy = None
        try:
            request = self._request(name, offset)
            # Redirects are followed here, since httpx would read the body of each into memory,
            # however long. It leaves the Authorization header out of a request to another host.
            for _ in range(_MOST_REDIRECTS + 1):
                proxy = proxy_for(request.url)
                client = httpx.Client(transport=httpx.HTTPTransport(_tls_context(), proxy=proxy))
                with client, closing(client.send(request, stream=True)) as reply:
                    if reply.next_request is None:
                        yield self._body_of(reply, name, offset)
                        return
                    request = reply.next_request
            raise Unavailable(f"{self.address} redirects {name} more than {_MOST_REDIRECTS} times.")
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
            raise Unavailable(
                f"{self.address} leads to an address that cannot be used: {error}"
            ) from None
        except httpx.HTTPError as error:
            reason = str(error).rstrip(".") or type(error).__name__
            if proxy:
                # httpx keeps a proxy's password out of its `url`.
                reason += f", through the proxy {proxy.url}"
            raise Broken(reason) from None

    def _request(self, name: str, offset: int) -> httpx.Request:
        # Offsets count the file's own bytes, so ask that nothing be compressed on the way.
        headers = {"Accept-Encoding": "identity", "User-Agent": "gridsolve"}
        if offset:
            headers["Range"] = f"bytes={offset}-"
        if self._is_hub and (token := hugging_face.token()):
            headers["Authorization"] = f"Bearer {token}"
        request = httpx.Request(
            "GET",
            f"{self.address.rstrip('/')}/{name}",
            headers=headers,
            extensions={"timeout": httpx.Timeout(_TIMEOUT_SECONDS).as_dict()},
        )
        if self._login:
            return next(httpx.BasicAuth(*self._login).sync_auth_flow(request))
        return request

    def _body_of(self, reply: httpx.Response, name: str, offset: int) -> Body:
        """Return the bytes that a reply brings, with their place in the file."""
        if reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and offset:
            # The file ends at or before the offset.
            return Body(offset, offset, iter(()))
        self._require_success(reply, name)

        is_whole_file = reply.status_code == HTTPStatus.OK
        encoding = reply.headers.get("Content-Encoding", "identity").lower()
        if is_whole_file and encoding == "gzip":
            # Some servers store files compressed, and send them so whatever is asked.
            return Body(0, None, reply.iter_bytes())
        if encoding != "identity":
            raise Unavailable(
                f"{self.address} sends {name} in the encoding {encoding[:40]!r}, "
                "which is not supported."
            )
        if is_whole_file:
            length = reply.headers.get("Content-Length")
            return Body(0, int(length) if length else None, reply.iter_raw())

        sent = _CONTENT_RANGE.fullmatch(reply.headers.get("Content-Range", ""))
        if not sent or int(sent["start"]) > offset:
            raise Broken("the server sent another range than was asked for")
        total = int(sent["total"]) if sent["total"] else None
        return Body(int(sent["start"]), total, reply.iter_raw())

    def _require_success(self, reply: httpx.Response, name: str) -> None:
        status = reply.status_code
        if status in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
            return
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            raise Missing
        is_busy = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        if is_busy or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise Broken(f"the server answered {status}", _asked_wait(reply))
        message = f"{self.address} refused {name} with status {status}."
        if self._is_hub and status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            message += " A private or gated dataset needs HF_TOKEN, with the right to read it."
        raise Unavailable(message)


def _is_web_folder(address: str) -> bool:
    """Return whether a file's name can be appended to the address to fetch that file."""
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and address.isprintable() and not re.search("[?#]", address)


def _bad_address(address: str) -> BadInput:
    """Return a refusal that quotes the address without its login or query, which may be secret."""
    shown = re.sub(r"(?s)(?<=://).*@|(?<=[?#]).*", "...", address)[:80]
    message = f"A source is a folder, or a folder's http(s) address with no ? or #, not {shown!r}."
    if "@" in address:
        message += " In a password, write / ? # as %2F %3F %23."
    return BadInput(message)


def _asked_wait(reply: httpx.Response) -> float:
    """Return the seconds for which a reply asks to be left alone, or 0.

    Retry-After holds seconds or a date. Hugging Face instead says in RateLimit when its limit ends.
    """
    after = reply.headers.get("Retry-After", "")
    if re.fullmatch("[0-9]{1,12}", after):
        return int(after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(after).timestamp() - time.time())
    window = re.search(r";\s*t=([0-9]{1,12})", reply.headers.get("RateLimit", ""))
    if window and reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return int(window[1]) + 1
    return 0


@functools.cache
def _tls_context() -> ssl.SSLContext:
    """Load the trusted certificates, once, since that takes longer than most requests."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise Unavailable(
            f"The certificates of SSL_CERT_FILE or SSL_CERT_DIR cannot be read: {error}"
        ) from None
