"""The addresses of datasets on Hugging Face, and the token that opens private ones.

People copy the address of a dataset's page, or write `hf://datasets/OWNER/NAME`. The files are at
neither, but under `/resolve/REVISION`, where they can be fetched as from any static server.
"""

import os
import re
from urllib.parse import quote, unquote

from gridsolve.errors import BadInput

_HUB = "https://huggingface.co"
_DATASET = "(?P<dataset>datasets/[^/@?#]+/[^/@?#]+)"
# Only the references of pull requests and of conversions may have a slash that is not escaped.
_REVISION = r"(?P<revision>refs/pr/[0-9]+|refs/convert/[\w.-]+|[^/?#]+)"


def is_on_hub(address: str) -> bool:
    """Return whether an address is on Hugging Face, and so may be sent the user's token."""
    return f"{address}/".startswith(f"{_hub()}/")


def files_address(address: str) -> str:
    """Return the address of a dataset's files, given that of its page or its hf:// address.

    Any other address is returned as it is.
    """
    hub = _hub()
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


def token() -> str:
    """Return the user's token, which is empty if none is set."""
    text = os.environ.get("HF_TOKEN", "").strip()
    if not re.fullmatch("[!-~]*", text):
        raise BadInput("HF_TOKEN holds a space or a sign that no token has.")
    return text


def _hub() -> str:
    return (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")
