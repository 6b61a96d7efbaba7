"""Whether a kernel can run without a wait."""

from collections.abc import Callable
from typing import Any


def is_compiled(kernel: Callable[..., Any]) -> bool:
    """In this process or in the cache, for any types of argument."""
    dispatcher: Any = kernel
    return bool(dispatcher.overloads or dispatcher._cache._files()._load_index())
