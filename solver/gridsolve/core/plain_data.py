"""Results as JSON has them."""

from dataclasses import fields
from typing import Any

_EXACT_IN_JAVASCRIPT = 2**53


def to_json(value: Any) -> Any:
    """Turn a result into plain data, as `--json` prints it.

    Fields that are None are left out, and integers past 2^53 become strings.

    >>> to_json(query("wythoff", "3,5"))["wins"]
    False
    """
    if isinstance(value, str | float | None):
        return value
    if isinstance(value, int):
        return str(value) if abs(value) > _EXACT_IN_JAVASCRIPT else value
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    if isinstance(value, dict):
        return {name: to_json(item) for name, item in value.items() if item is not None}
    return str(value)
