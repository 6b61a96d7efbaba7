"""Plain Python for what Numba lacks, or does with other results. It is translated like a game's own."""

from collections.abc import Sequence


def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError
    result = 1
    while exponent:
        result *= base if exponent & 1 else 1
        exponent >>= 1
        base *= base if exponent else 1
    return result


def quotient_and_remainder(dividend: int, divisor: int) -> tuple[int, int]:
    return dividend // divisor, dividend % divisor


def place_among(ordered: Sequence[int], key: int) -> int:
    """The length, if the key is not there."""
    low, high = 0, len(ordered)
    while low < high:
        middle = low + high >> 1
        if ordered[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low if low < len(ordered) and ordered[low] == key else len(ordered)


def is_among(ordered: Sequence[int], key: int) -> bool:
    return place_among(ordered, key) < len(ordered)
