"""Looks a key up in a constant set or dict, through a hash table that is built while compiling."""

import functools
from collections.abc import Collection
from typing import Any

from gridsolve.authoring.compiler import numbers, prelude, sequences
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.scope import Scope
from gridsolve.authoring.compiler.types import Number, Record, general
from gridsolve.authoring.compiler.values import Value, fields_of, fixed, present, record

_SLOTS_PER_KEY = 4
_SIZES_TRIED, _MOST_KEYS_WORTH_TUNING = 32, 1024
_FREE = -1

Key = tuple[int, ...]


def is_hashed(value: Value) -> bool:
    return value.is_fixed and type(value.constant) in (dict, set, frozenset)


def is_dict(value: Value) -> bool:
    return value.is_fixed and type(value.constant) is dict


def place_of(scope: Scope, container: Value, key: Value) -> Value:
    """Return the place of a key in the container's own order, or -1 if it is not there."""
    key = present(scope.code, key)
    parts = [key] if numbers.is_number(key) else fields_of(scope.code, key)
    if parts is None:
        raise Refused("whose key is neither an int nor a tuple of ints")
    key_as_tuple = record([numbers.plain_int(scope.code, part) for part in parts])
    keys = _keys_like(container.constant, numbers.is_number(key), len(parts))
    slots, listed_keys = _hash_table(keys)
    return scope.call(prelude.place_of, fixed(slots), fixed(listed_keys), key_as_tuple)


def value_at(scope: Scope, mapping: Value, place: Value) -> Value:
    """Return the value of a dict at a place that `place_of` gave."""
    return sequences.get_item(scope.code, fixed(list(mapping.constant.values())), place)


def _keys_like(container: Collection[Any], are_numbers: bool, length: int) -> tuple[Key, ...]:
    """Return the container's keys as tuples, if they have the shape of the key asked for."""
    if not container:
        return ()
    key_type = general(fixed(container).type).item  # type: ignore[attr-defined]
    if are_numbers and isinstance(key_type, Number):
        return tuple((int(key),) for key in container)
    fields = key_type.fields if isinstance(key_type, Record) else None
    if (
        are_numbers
        or fields is None
        or len(fields) != length
        or not all(isinstance(one, Number) for one in fields)
    ):
        raise Refused(
            "whose keys are not all ints, or all tuples of ints, like the one that is looked up"
        )
    return tuple(tuple(map(int, key)) for key in container)


@functools.lru_cache(maxsize=16)
def _hash_table(keys: tuple[Key, ...]) -> tuple[list[int], list[Key]]:
    """Return the slots and the keys, as `prelude.place_of` reads them.

    A collision costs a mispredicted branch, so a small table takes the size that has the fewest.
    """
    hashes = [*map(prelude.hash_of, keys)]
    least = _SLOTS_PER_KEY * len(keys) + 1
    sizes = (
        range(least, least + 2 * _SIZES_TRIED, 2)
        if len(keys) <= _MOST_KEYS_WORTH_TUNING
        else [least]
    )
    size = max(sizes, key=lambda size: len({one % size for one in hashes}))
    slots = [_FREE] * size
    for place, hashed in enumerate(hashes):
        slot = hashed % size
        while slots[slot] != _FREE:
            slot = (slot + 1) % size
        slots[slot] = place
    return slots, list(keys)
