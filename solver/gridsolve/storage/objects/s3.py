"""Objects in a bucket of S3, or of any server that speaks its protocol.

Each machine takes its keys from its own AWS variables or files, so none travels with a task. No
text of the client's or the server's reaches a message, since it may quote a key or an address with
a password in it.
"""

import errno
import functools
import math
import os
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import botocore.config
import botocore.exceptions
import botocore.parsers
import botocore.session
import urllib3.exceptions

from gridsolve.errors import BadInput, CannotAccess, Unavailable
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.objects.base import SUFFIX, Objects
from gridsolve.storage.objects.retries import Throttled, patience_seconds, retried
from gridsolve.storage.table_store import Room

_CONNECTIONS = 32
_CONNECT_SECONDS = 5
_FULL_CODES = (
    "QuotaExceeded",
    "XMinioStorageFull",
    "XMinioAdminBucketQuotaExceeded",
    "InsufficientStorage",
)
_PASSING_CODES = "RequestTimeout", "BadDigest", "IncompleteBody", "XAmzContentSHA256Mismatch"
_PASSING_STATUSES = HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT


class Server(NamedTuple):
    """An S3 server, as one machine names it to another."""

    endpoint: str | None
    """None means Amazon. botocore follows a bucket to its region only if it has no endpoint."""
    region: str


class BucketObjects(Objects):
    """The objects under one prefix of a bucket."""

    is_remote = True

    def __init__(self, address: str, server: Server | None = None) -> None:
        """Use `server`, or else the one that this machine's AWS settings name."""
        self.address = address
        self._server = server
        self._bucket, _, prefix = address.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        self._client = _client(server, _settings())

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the server too, so that workers use the driver's whatever their settings name."""
        return BucketObjects, (self.address, self._server or self._configured_server())

    def _configured_server(self) -> Server:
        """Return the server that this machine's settings name.

        An endpoint can be set in several places, so it counts as set if it differs from Amazon's.
        """
        endpoint = self._client.meta.endpoint_url
        region = self._client.meta.region_name
        amazon = Server(None, region)
        if endpoint == _client(amazon, _settings()).meta.endpoint_url:
            return amazon
        return Server(endpoint, region)

    @retried
    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes | None:
        end = "" if length is None else start + length - 1
        part = {"Range": f"bytes={start}-{end}"} if start or length else {}
        with self._explaining():
            try:
                return bytes(self._client.get_object(**self._named(name), **part)["Body"].read())
            except self._client.exceptions.NoSuchKey:
                return None
            except botocore.exceptions.ClientError as error:
                if _status(error) == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    return b""
                raise

    @retried
    def write(self, name: str, parts: Sequence[Buffer], replace: bool = False) -> None:
        only_new = {} if replace else {"IfNoneMatch": "*"}
        with self._explaining():
            try:
                self._client.put_object(**self._named(name), Body=b"".join(parts), **only_new)  # type: ignore[arg-type]
            except botocore.exceptions.ClientError as error:
                if only_new and _status(error) == HTTPStatus.NOT_IMPLEMENTED:
                    raise CannotAccess(
                        f"The server of {self.address} does not implement conditional writes "
                        "(If-None-Match), which a store needs. Upgrade it, or use a shared folder."
                    ) from None
                # A failed precondition means that the object exists, and so stays as it is.
                if _status(error) != HTTPStatus.PRECONDITION_FAILED:
                    raise

    def sizes(self, folder: str) -> dict[str, int]:
        listed = self._list(folder, "Contents")
        return {
            item["Key"].rpartition("/")[2]: item["Size"]
            for item in listed
            if item["Key"].endswith(SUFFIX)
        }

    def sizes_from(self, start: str) -> dict[str, int]:
        """Return the size of each object whose name begins so, at any depth and of any kind."""
        listed = self._pages(start, "Contents")
        return {item["Key"].removeprefix(self._prefix): item["Size"] for item in listed}

    @retried
    def copy(self, source: str, name: str) -> None:
        """Have the server copy an object of up to 5 GB."""
        with self._explaining():
            self._client.copy_object(**self._named(name), CopySource=self._named(source))

    def folders(self, folder: str) -> list[str]:
        return [item["Prefix"].split("/")[-2] for item in self._list(folder, "CommonPrefixes")]

    def make_folder(self, folder: str) -> None:
        """Do nothing, since a bucket has no folders, only names with slashes."""

    @retried
    def delete(self, name: str) -> None:
        with self._explaining():
            self._client.delete_object(**self._named(name))

    def room(self) -> Room:
        return Room(math.inf, None)

    def settle(self, folder: str) -> None:
        """Do nothing: a request that succeeds is durable, and one cut off leaves nothing."""

    def _list(self, folder: str, part: str) -> list[dict[str, Any]]:
        """Return one part of a folder's listing, "Contents" or "CommonPrefixes"."""
        return self._pages(f"{folder}/", part, Delimiter="/")

    @retried
    def _pages(self, /, start: str, part: str, **options: str) -> list[dict[str, Any]]:
        with self._explaining():
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._prefix + start, **options
            )
            return [item for page in pages for item in page.get(part, ())]

    def _named(self, name: str) -> dict[str, str]:
        """Return the arguments by which a request names an object."""
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turn the client's errors into ours. One that may pass becomes an OSError."""
        errors = botocore.exceptions
        server = urlsplit(self._client.meta.endpoint_url).netloc
        try:
            yield
        except self._client.exceptions.NoSuchBucket:
            raise BadInput(f"{server} has no bucket named {self._bucket}. Make it first.") from None
        except errors.ClientError as error:
            raise self._error_for(error, server) from None
        except (errors.NoCredentialsError, errors.CredentialRetrievalError):
            raise Unavailable(
                f"{socket.gethostname()} has no keys for {self.address}. Set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY on every node, "
                "or AWS_EC2_METADATA_DISABLED=false to use the machine's role."
            ) from None
        # botocore lets some of urllib3's errors through while a body is read, such as those of TLS.
        except (
            errors.BotoCoreError,
            botocore.parsers.ResponseParserError,
            urllib3.exceptions.HTTPError,
        ) as error:
            raise OSError(errno.EIO, f"{type(error).__name__} from {server}") from None

    def _error_for(self, error: Any, server: str) -> Exception:
        """Return what to raise for an error that the server answered with."""
        status = _status(error)
        code = error.response.get("Error", {}).get("Code") or ""
        answer = f"{server} answers {status}"
        # The code is the server's own text, so it is shown only if it is plain words.
        if re.fullmatch(r"([A-Z]+[a-z]+)+", code[:40]):
            answer = f"{answer} {code}".strip()

        if status == HTTPStatus.INSUFFICIENT_STORAGE or code in _FULL_CODES:
            return OSError(errno.ENOSPC, answer)
        if status == HTTPStatus.NOT_IMPLEMENTED:
            return CannotAccess(
                f"The store {self.address} lacks a part of S3 that is needed: {answer}."
            )
        if status == HTTPStatus.TOO_MANY_REQUESTS or code.startswith("SlowDown"):
            return Throttled(errno.EBUSY, answer)
        is_server_fault = status >= HTTPStatus.INTERNAL_SERVER_ERROR
        if is_server_fault or status in _PASSING_STATUSES or code in _PASSING_CODES:
            return OSError(errno.EIO, answer)
        return Unavailable(
            f"The store {self.address} refuses {socket.gethostname()}: {answer}. "
            "Check the keys, their rights and the region. All finished work is kept."
        )


def _status(error: Any) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])


def _settings() -> frozenset[tuple[str, str]]:
    """Return the environment variables that a client depends on."""
    prefixes = ("AWS_", "GRIDSOLVE_STORE")
    return frozenset(
        (name, value) for name, value in os.environ.items() if name.startswith(prefixes)
    )


@functools.lru_cache(maxsize=4)
def _client(server: Server | None, settings: frozenset[tuple[str, str]]) -> Any:
    """Return a client. `settings` serves only to give each environment its own in the cache."""
    endpoint, region = server or (None, None)
    config = botocore.config.Config(
        ignore_configured_endpoint_urls=True if server else None,
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=max(patience_seconds(), 1),
        retries={"total_max_attempts": 1},
        max_pool_connections=_CONNECTIONS,
        defaults_mode="standard",  # `auto` would ask the metadata address
        # Objects carry checksums of their own, and many servers lack the newer ones of S3.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    try:
        session = botocore.session.get_session()
        session.set_config_variable("defaults_mode", "standard")
        if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
            session.get_component("credential_provider").remove("iam-role")
        client = session.create_client(
            "s3", region_name=region, endpoint_url=endpoint, config=config
        )
    except (botocore.exceptions.BotoCoreError, ValueError) as error:
        raise BadInput(
            f"The AWS settings on {socket.gethostname()} are not valid ({type(error).__name__})."
        ) from None
    if "@" in client.meta.endpoint_url:
        raise BadInput(
            "The S3 endpoint has a user name in it. "
            "Give keys as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return client
