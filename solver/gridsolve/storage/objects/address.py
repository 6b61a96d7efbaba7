"""Checks what a user gives as `--store` or `--out`: a folder, or a bucket as s3://BUCKET/PREFIX."""

import os
import re

from gridsolve.core.paths import expanded
from gridsolve.errors import BadInput

S3 = "s3://"
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):/", re.IGNORECASE)
_BUCKET_AND_PREFIX = re.compile(
    r"[A-Za-z0-9][A-Za-z0-9._-]{1,254}(/(?!\.\.?(/|$))[^/@?#\x00-\x1f]+)*"
)


def store_address(given: str | os.PathLike[str], option: str = "--store") -> str:
    """Return a store's address in a form that is the same on every machine, and may be shown.

    A URL that is refused is never quoted, since it may hold a secret.
    """
    text = os.fspath(given).strip()
    if not text or "\0" in text:
        raise BadInput(f"{option} needs a folder, or s3://BUCKET/PREFIX.")
    if not (scheme := _SCHEME.match(text)):
        return str(expanded(text).absolute())
    place = text[scheme.end() :].strip("/")
    if scheme[1].lower() != "s3":
        raise BadInput(
            f"{option} takes a folder or s3://BUCKET/PREFIX. "
            "Name another S3 server with AWS_ENDPOINT_URL."
        )
    if not _BUCKET_AND_PREFIX.fullmatch(place):
        raise BadInput(
            f"{option} takes s3://BUCKET/PREFIX, with no keys, port or query in it. "
            "Give those as AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
        )
    return S3 + place
