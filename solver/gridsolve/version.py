import functools
import hashlib
from pathlib import Path

__version__ = "1.2.0"


@functools.cache
def fingerprint() -> str:
    """The version with a hash of the code that workers run, which all nodes of a cluster must
    share.
    """
    digest = hashlib.sha256()
    for package in (
        "authoring",
        "compiled",
        "core",
        "games",
        "runtime",
        "search",
        "storage",
        "tables",
    ):
        for path in sorted((Path(__file__).parent / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return f"gridsolve {__version__} (code {digest.hexdigest()[:8]})"
