"""Amounts of memory and disk, as text and back."""

import re

from gridsolve.errors import BadInput

MB = 10**6

Memory = str | int | None
"""An amount as a user gives it: text such as "4GB", bytes, or None for whatever fits."""


def parse_bytes(amount: str | int) -> int:
    """Read `4GB`, `1.5 GiB` or `800m`. A GB is 10^9 bytes, a GiB 2^30, and an int is bytes."""
    if isinstance(amount, int):
        return amount
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?)\s*([kmgt])(i?)b?", amount.strip().lower())
    if not match:
        raise BadInput(
            f"{amount[:40]!r} is not an amount of memory. "
            "Give a number and a unit, such as 4GB or 800MB."
        )
    number, prefix, is_binary = match.groups()
    base = 1024 if is_binary else 1000
    return int(float(number) * base ** ("kmgt".index(prefix) + 1))


def format_bytes(amount: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if amount < 999.5:
            return f"{amount:.3g} {unit}"
        amount /= 1000
    return f"{amount:,.0f} PB"
