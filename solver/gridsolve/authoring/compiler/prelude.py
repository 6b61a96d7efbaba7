"""The built-in functions and methods that are written in Python, and compiled like a game's own
code.

Each does what its namesake does, in the same order. Where the namesake raises, these raise too,
though not always the same error: compiled code only gives up, and Python then raises the right one.
"""

# ruff: noqa: SIM110 (`any` and `all` are defined here, and cannot be written with themselves)

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

_LONGEST_SORT = 1024
_HASH_MASK = (1 << 56) - 1


def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


# Reading an iterable


def listed(items: Iterable[Any]) -> list[Any]:
    result = []
    for item in items:
        result.append(item)
    return result


def total(items: Iterable[Any], start: Any) -> Any:
    for item in items:
        start = start + item
    return start


def any_is_true(items: Iterable[Any]) -> bool:
    for item in items:
        if item:
            return True
    return False


def all_are_true(items: Iterable[Any]) -> bool:
    for item in items:
        if not item:
            return False
    return True


def extreme(items: Iterable[Any], beats: Callable[[Any, Any], Any], *default: Any) -> Any:
    """This is `min` or `max`. Of equal items, the first wins."""
    is_empty = True
    best: Any
    for item in items:
        if is_empty or beats(item, best):  # noqa: F821 (`best` is set once an item was seen)
            is_empty, best = False, item
    return default[0] if is_empty else best


def contains(items: Iterable[Any], wanted: Any) -> bool:
    for item in items:
        if item == wanted:
            return True
    return False


def range_contains(start: int, step: int, length: int, wanted: int) -> bool:
    distance = wanted - start if step > 0 else start - wanted
    return distance % abs(step) == 0 and 0 <= distance // abs(step) < length


def check_all_texts(items: Iterable[str], check: Callable[[str], None]) -> None:
    for item in items:
        check(item)


# Iterators


def enumerated(items: Iterable[Any], index: int) -> Iterator[tuple[int, Any]]:
    for item in items:
        yield index, item
        index += 1


def mapped(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        yield function(item)


def backward(items: Sequence[Any], length: int) -> Iterator[Any]:
    """The length is the one that the sequence had when `reversed` was called."""
    for index in range(length - 1, -1, -1):
        if index >= len(items):
            return
        yield items[index]


# Lists and tuples


def sliced(
    items: Sequence[Any], start: int | None, stop: int | None, step: int | None
) -> list[Any]:
    if step is None:
        step = 1
    lowest, highest = (0, len(items)) if step > 0 else (-1, len(items) - 1)
    first, last = (lowest, highest) if step > 0 else (highest, lowest)
    if start is not None:
        first = max(start + len(items), lowest) if start < 0 else min(start, highest)
    if stop is not None:
        last = max(stop + len(items), lowest) if stop < 0 else min(stop, highest)
    return [items[index] for index in range(first, last, step)]


def concatenated(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    result = listed(first)
    extend_lazily(result, second)
    return result


def repeated(items: Sequence[Any], times: int) -> list[Any]:
    result: list[Any] = []
    for _ in range(times if len(items) else 0):
        extend_lazily(result, items)
    return result


def count(items: Sequence[Any], wanted: Any) -> int:
    return sum(1 for item in items if item == wanted)


def index(items: Sequence[Any], wanted: Any) -> int:
    for place in range(len(items)):
        if items[place] == wanted:
            return place
    raise ValueError


def are_equal(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return len(first) == len(second) and all(
        first[place] == second[place] for place in range(len(first))
    )


def are_ordered(
    first: Sequence[Any], second: Sequence[Any], compare: Callable[[Any, Any], Any]
) -> Any:
    for place in range(min(len(first), len(second))):
        if not first[place] == second[place]:  # noqa: SIM201 (Python asks `==`, and never `!=`)
            return compare(first[place], second[place])
    return compare(len(first), len(second))


# Changing a list


def extend(items: list[Any], more: Sequence[Any]) -> None:
    """It takes only the items that `more` has now, since that may be the same list."""
    left = len(more)
    for item in more:
        if not left:
            break
        items.append(item)
        left -= 1


def extend_lazily(items: list[Any], more: Iterable[Any]) -> None:
    for item in more:
        items.append(item)


def set_slice(
    items: list[Any], start: int | None, stop: int | None, new_items: Sequence[Any]
) -> None:
    result = items[:start] if start is not None else []
    tail = items[max(len(result), len(items[:stop])) :]
    extend_lazily(result, new_items)
    extend_lazily(result, tail)
    clear(items)
    extend_lazily(items, result)


def insert(items: list[Any], place: int, item: Any) -> None:
    place = max(place + len(items), 0) if place < 0 else min(place, len(items))
    items.append(item)
    for later in range(len(items) - 1, place, -1):
        items[later] = items[later - 1]
    items[place] = item


def pop(items: list[Any], place: int) -> Any:
    item = items[place]
    for later in range(place % len(items) + 1, len(items)):
        items[later - 1] = items[later]
    items.pop()
    return item


def remove(items: list[Any], wanted: Any) -> None:
    pop(items, index(items, wanted))


def clear(items: list[Any]) -> None:
    while items:
        items.pop()


def reverse(items: list[Any]) -> None:
    for place in range(len(items) // 2):
        items[place], items[-1 - place] = items[-1 - place], items[place]


def sort(items: list[Any], descending: bool) -> None:
    """This is insertion sort, which is stable as Python's is. A long list is left to Python."""
    if len(items) > _LONGEST_SORT:
        raise OverflowError
    for end in range(1, len(items)):
        item, place = items[end], end
        while place and (items[place - 1] < item if descending else item < items[place - 1]):
            items[place] = items[place - 1]
            place -= 1
        items[place] = item


# Constant sets and dicts. Python runs `hash_of` to build their tables, and compiled code to read
# them.


def hash_of(key: tuple[int, ...]) -> int:
    mixed = 0
    for part in key:
        mixed = (mixed * 61 + ((part ^ (part >> 55)) & _HASH_MASK)) & _HASH_MASK
    return mixed


def place_of(slots: Sequence[int], keys: Sequence[tuple[int, ...]], key: tuple[int, ...]) -> int:
    """Return the index of a key in `keys`, or -1.

    Each slot holds such an index, or -1 if it is free.
    """
    slot = hash_of(key) % len(slots)
    while (place := slots[slot]) >= 0 and keys[place] != key:
        slot = (slot + 1) % len(slots)
    return place
