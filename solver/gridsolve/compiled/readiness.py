"""Tells whether a kernel can run without a wait for the compiler."""

from collections.abc import Callable
from typing import Any


def is_compiled(kernel: Callable[..., Any]) -> bool:
    """Return whether a kernel is in this process or in the cache, for any types of argument."""
    dispatcher: Any = kernel
    return bool(dispatcher.overloads or dispatcher._cache._files()._load_index())
