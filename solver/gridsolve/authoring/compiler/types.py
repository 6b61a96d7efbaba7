"""The types of compiled values, and the type that covers two of them where branches meet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gridsolve.authoring.compiler.errors import Refused

_MOST_FIELDS = 8
_MOST_CONSTANT_ITEMS = 1 << 22

NUMPY_CLASSES = frozenset({np.int64, np.bool_})
NUMBER_CLASSES = frozenset({bool, int, np.int64, np.bool_})
_INDEXED_CLASSES = (list, tuple, range, bytes)
_UNINDEXED_CLASSES: tuple[type, ...] = (
    set,
    frozenset,
    dict,
    type({}.keys()),
    type({}.values()),
    type({}.items()),
)

# A subclass, such as an IntEnum or a named tuple, passes for its base unless it overrides one of
# these.
_BINARY = [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "divmod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
]
_OTHERS = [
    "neg",
    "pos",
    "abs",
    "invert",
    "int",
    "index",
    "bool",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
]
_OF_SEQUENCES = ["len", "iter", "reversed", "getitem", "contains"]
_BEHAVIOUR = {
    *(f"__{side}{name}__" for name in _BINARY for side in ("", "r", "i")),
    *(f"__{name}__" for name in _OTHERS + _OF_SEQUENCES),
    *("bit_count", "bit_length", "count", "index"),
}


class Type:
    """The base of all types."""


@dataclass(frozen=True, eq=False)
class Fixed(Type):
    """One Python object that is known while compiling, such as `self`, `3` or `self.lines`."""

    value: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fixed) or type(self.value) is not type(other.value):
            return False
        return self.value is other.value or (
            type(self.value) in (int, str) and self.value == other.value
        )

    def __hash__(self) -> int:
        return hash(self.value) if type(self.value) in (int, str) else id(self.value)


@dataclass(frozen=True)
class Number(Type):
    """An integer. `classes` are those that it may have in Python, which do not all behave alike."""

    classes: frozenset[type]


@dataclass(frozen=True)
class Text(Type):
    """Any string. It can be passed about, as a move's name is, but nothing can look into it."""


@dataclass(frozen=True)
class Record(Type):
    """A tuple whose length is known while compiling."""

    fields: tuple[Type, ...]


@dataclass(frozen=True)
class Frozen(Type):
    """A collection that never changes: a tuple of any length, or one that `self` or the module
    holds.

    Among its `classes`, `set` stands for all that cannot be indexed.
    """

    item: Type
    classes: frozenset[type]


@dataclass(frozen=True, eq=False)
class List(Type):
    """A list that the compiled code built.

    If it may also be another collection, it cannot be changed.
    """

    items: "Items"
    classes: frozenset[type] = frozenset({list})
    is_read_only: bool = False

    @property
    def item(self) -> Type:
        return self.items.root.type

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, List) or self.items.root is not other.items.root:
            return False
        return (self.classes, self.is_read_only) == (other.classes, other.is_read_only)


@dataclass(frozen=True)
class Range(Type):
    """A `range` whose bounds depend on the state."""


@dataclass(frozen=True)
class Optional(Type):
    """A value of the type `inner`, or else the `absence`: None, or a variable with no value."""

    absence: Fixed
    inner: Type


@dataclass(frozen=True, eq=False)
class Lazy(Type):
    """An iterator. `each` writes its loop around a body. It must be read only once."""

    each: Callable[[Callable[[Any], object]], None]


@dataclass(frozen=True)
class Nothing(Type):
    """The item of a collection that is always empty."""


@dataclass(frozen=True)
class Unusable(Type):
    """What a variable holds after branches that gave it values which no type covers, or once its
    iterator is read.
    """


NONE, UNBOUND = Fixed(None), Fixed(object())
INT, BOOL = Number(frozenset({int})), Number(frozenset({bool}))
TEXT, RANGE, NOTHING, UNUSABLE = Text(), Range(), Nothing(), Unusable()
TUPLE_CLASS = frozenset({tuple})


class Items:
    """The type of the items of some lists. Lists that may be one and the same object share it.

    A later line may put a new kind of item in a list that an earlier line reads. So this outlasts a
    pass over the game, and calls `on_change` to ask for another.
    """

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.type: Type = NOTHING
        self._merged_into: Items | None = None
        self._on_change = on_change

    @property
    def root(self) -> "Items":
        return self if self._merged_into is None else self._merged_into.root

    def widen(self, item: Type) -> None:
        wider = join(self.root.type, general(item))
        if wider != self.root.type:
            self.root.type = wider
            self._on_change()

    def merge(self, other: "Items") -> None:
        if self.root is not other.root:
            self.widen(other.root.type)
            if self.root is not other.root:
                other.root._merged_into = self.root
            self._on_change()


def join(first: Type, second: Type) -> Type:
    """Return a type that covers the values of both, or raise Refused."""
    if isinstance(first, Lazy) or isinstance(second, Lazy):
        raise Refused("which may be an iterator or something else")
    if first == second or second == NOTHING:
        return first
    if first == NOTHING:
        return second
    if UNUSABLE in (first, second):
        return UNUSABLE
    for absence in (UNBOUND, NONE):
        present = _without(absence, first), _without(absence, second)
        if present != (first, second):
            return Optional(absence, join(*present))

    if (
        RANGE in (first, second)
        and classes_of(first) == classes_of(second)
        and Frozen not in (type(first), type(second))
    ):
        return RANGE  # The other is a constant range.
    match general(first), general(second):
        case Number(some), Number(others):
            return Number(some | others)
        case Text(), Text():
            return TEXT
        case Record(some), Record(others) if len(some) == len(others):
            return Record(tuple(map(join, some, others)))
        case (List() as built, Record() | Frozen() | List() as other) | (
            Record() | Frozen() as other,
            List() as built,
        ):
            return _join_list(built, other)
        case Record() | Frozen() as one, Record() | Frozen() as other:
            return Frozen(
                join(item_type(one), item_type(other)), classes_of(one) | classes_of(other)
            )
    raise Refused("which mixes values of different kinds")


def join_all(types: Iterable[Type]) -> Type:
    common: Type = NOTHING
    for type_ in types:
        common = join(common, type_)
    return common


def _without(absence: Fixed, type_: Type) -> Type:
    if type_ == absence:
        return NOTHING
    return type_.inner if isinstance(type_, Optional) and type_.absence == absence else type_


def _join_list(built: List, other: Type) -> List:
    """A list must stay the same object, since another name may change it.

    So the other adapts to it.
    """
    if isinstance(other, List):
        built.items.merge(other.items)
        return List(
            built.items, built.classes | other.classes, built.is_read_only or other.is_read_only
        )
    built.items.widen(item_type(other))
    return List(built.items, built.classes | classes_of(other), is_read_only=True)


def item_type(collection: Type) -> Type:
    """Return the type that covers every item of a collection."""
    if isinstance(collection, Record):
        return join_all(map(general, collection.fields))
    if isinstance(collection, Frozen | List):
        return collection.item
    return INT


def classes_of(type_: Type) -> frozenset[type]:
    """Return the Python classes that a number or a collection may have. Other types have none."""
    if isinstance(type_, Number | Frozen | List):
        return type_.classes
    if isinstance(type_, Fixed) and (cls := plain_class(type(type_.value))) not in (None, str):
        return frozenset({cls})
    if isinstance(type_, Record):
        return TUPLE_CLASS
    return frozenset({range}) if type_ == RANGE else frozenset()


def parts_of(type_: Type) -> list[Type]:
    """Return a type with all the types inside it."""
    inner: Sequence[Type] = ()
    if isinstance(type_, Record):
        inner = type_.fields
    elif isinstance(type_, Frozen | List):
        inner = [type_.item]
    elif isinstance(type_, Optional):
        inner = [type_.inner]
    return [type_, *(part for one in inner for part in parts_of(one))]


def is_hashable(type_: Type) -> bool:
    """Say whether all values of a type are numbers, texts, None or tuples of those."""
    allowed = {tuple, *NUMBER_CLASSES}
    return all(
        classes_of(part) <= allowed and not isinstance(part, Lazy)
        for part in parts_of(general(type_))
    )


def general(type_: Type) -> Type:
    """Return the type with each constant in it replaced by the type of all values like it.

    None and objects that the machine cannot hold, such as `self`, stay as they are.
    """
    match type_:
        case Fixed(value) if plain_class(type(value)) is not None:
            return type_of_constant(type_)
        case Record(fields):
            return Record(tuple(map(general, fields)))
        case Optional(absence, inner):
            return Optional(absence, general(inner))
    return type_


def plain_class(cls: type) -> type | None:
    """Return the built-in class that `cls` behaves as, or None if the machine cannot hold its
    objects.
    """
    if cls in (*NUMBER_CLASSES, *_INDEXED_CLASSES, str, np.ndarray):
        return cls
    if cls in _UNINDEXED_CLASSES:
        return set
    for base in (int, tuple):
        if issubclass(cls, base):
            is_alike = all(_definition(cls, name) is _definition(base, name) for name in _BEHAVIOUR)
            return base if is_alike else None
    return None


def _definition(cls: type, name: str) -> object:
    """Return a method as a class's objects get it. `getattr` would also look in the metaclass."""
    return next((vars(one)[name] for one in cls.__mro__ if name in vars(one)), None)


@lru_cache(maxsize=1024)
def type_of_constant(constant: Fixed) -> Type:
    """The cache is cleared after each translation, since a list may change before the next."""
    return _type_of_constants([constant.value])


def _type_of_constants(values: Sequence[Any]) -> Type:
    """Return the type that covers all these objects.

    It works on whole columns, since tables are large.
    """
    classes = set(map(type, values))
    if not classes:
        return NOTHING
    if type(None) in classes:
        return join(NONE, _type_of_constants([value for value in values if value is not None]))
    plain = frozenset(plain_class(cls) or cls for cls in classes)
    if plain <= NUMBER_CLASSES:
        return Number(plain)
    if plain == {str}:
        return TEXT
    if not plain <= {*_INDEXED_CLASSES, set, np.ndarray}:
        names = sorted(cls.__name__ for cls in classes)
        raise Refused(
            f"which holds a {names[0]}" if len(names) == 1 else f"which mixes {' and '.join(names)}"
        )

    if np.ndarray in plain and any(getattr(value, "dtype", None) == np.object_ for value in values):
        raise Refused("which is an array of objects")
    try:
        lengths = set(map(len, values))
    except (TypeError, OverflowError):
        raise Refused("which has no length") from None
    if plain == TUPLE_CLASS and len(lengths) == 1 and max(lengths) <= _MOST_FIELDS:
        return Record(tuple(map(_type_of_constants, zip(*values, strict=True))))
    if sum(map(len, values)) > _MOST_CONSTANT_ITEMS:
        raise Refused("which is too large")
    return Frozen(_type_of_constants([item for value in values for item in value]), plain)
