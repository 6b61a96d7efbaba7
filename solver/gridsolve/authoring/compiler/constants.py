"""Lays out in memory the collections that a game's code reads from `self` and from its module.

Every collection, constant or not, is known by the address of a header of three cells: its length,
its capacity and the address of its items. The items lie side by side, each as the words of its
type.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from gridsolve.authoring.compiler.code import CELL, POINTER, Code
from gridsolve.authoring.compiler.errors import Refused, TooWide
from gridsolve.authoring.compiler.types import (
    RANGE,
    Frozen,
    List,
    Number,
    Optional,
    Record,
    Type,
)
from gridsolve.core.arrays import Words

LENGTH, CAPACITY, ITEMS, HEADER_CELLS = range(4)

_MOST_VISIBLE_CELLS = 4096
"""LLVM sees the contents of a constant up to this size, which lets it unroll loops over them."""

_EMPTY = '@"empty"'


def layout(code: Code, type_: Type) -> list[ir.Type]:
    """Return the machine type of each word of a value."""
    match type_:
        case Number():
            return [code.integer]
        case Frozen() | List():
            return [POINTER]
        case Record(fields):
            return [word for field in fields for word in layout(code, field)]
        case Optional(_, inner):
            return [CELL, *layout(code, inner)]  # The first word is 1 if the value is present.
    return [CELL] * 3 if type_ == RANGE else []  # A range is its start, its step and its length.


def cells_in(*words: ir.Type) -> int:
    return sum(1 if word == POINTER else word.width // 64 for word in words)


def blank_words(code: Code, type_: Type) -> list[ir.Value]:
    """Return words that stand in for an absent value. Reading them does no harm."""
    return [
        ir.FormattedConstant(POINTER, _EMPTY) if word == POINTER else word(0)
        for word in layout(code, type_)
    ]


def checked_integer(code: Code, value: Any) -> int:
    """Return a constant as a plain int, once it is known to fit the machine's."""
    number = int(value)
    bits = max(number, ~number).bit_length()
    if bits > 127:
        raise Refused("which is or holds a number of more than 127 bits")
    if bits >= code.integer.width:
        raise TooWide
    return number


def address_of_constant(code: Code, value: Any, type_: Type) -> ir.Value:
    """Return the address of a collection, which `define_constants` lays out after the last pass."""
    known = (
        index for index, one in enumerate(code.constants) if one[0] is value and one[1] == type_
    )
    index = next(known, len(code.constants))
    if index == len(code.constants):
        code.constants.append((value, type_))
    return ir.FormattedConstant(POINTER, f'@"constant.{index}"')


def define_constants(code: Code) -> tuple[str, dict[str, Words]]:
    """Return the LLVM definitions of all constants, and by name the large arrays to link in."""
    definitions = [f"{_EMPTY} = private constant [{HEADER_CELLS} x i64] zeroinitializer, align 8"]
    arrays = {}
    for index, (value, type_) in enumerate(code.constants):
        name, image = f'@"constant.{index}"', _Image(code)
        image.add_collection(value, type_)
        if len(image.cells) <= _MOST_VISIBLE_CELLS:
            fields = [f"i64 {cell}" for cell in image.cells]
            for place in image.pointers:
                fields[place] = f"ptr getelementptr (i64, ptr {name}, i64 {image.cells[place]})"
        else:
            array = np.array(image.cells, np.int64)
            array[image.pointers] = array.ctypes.data + 8 * array[image.pointers]
            arrays[f"large.{index}"] = array[HEADER_CELLS:]
            definitions.append(
                f'@"large.{index}" = external constant [{len(array) - HEADER_CELLS} x i64], align 8'
            )
            fields = [f"i64 {array[LENGTH]}", "i64 0", f'ptr @"large.{index}"']
        machine_types = ", ".join(field.partition(" ")[0] for field in fields)
        definitions.append(
            f"{name} = private constant {{{machine_types}}} {{{', '.join(fields)}}}, align 8"
        )
    return "\n".join(definitions), arrays


class _Image:
    """The cells of one constant. Those listed in `pointers` hold the index of another cell."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self.cells: list[int] = []
        self.pointers: list[int] = []

    def add_collection(self, value: Any, type_: Type) -> int:
        """Append a collection, and return the index of its header."""
        assert isinstance(type_, Frozen | List)
        header, stride = len(self.cells), cells_in(*layout(self._code, type_.item))
        first_item = header + HEADER_CELLS
        self.cells += [len(value), 0, first_item] + [0] * (len(value) * stride)
        self.pointers.append(header + ITEMS)
        for index, item in enumerate(value):
            self._write(first_item + index * stride, item, type_.item)
        return header

    def _write(self, place: int, value: Any, type_: Type) -> None:
        match type_:
            case Number():
                number = checked_integer(self._code, value)
                for cell in range(cells_in(self._code.integer)):
                    self.cells[place + cell] = ((number >> (64 * cell)) + 2**63) % 2**64 - 2**63
            case Frozen() | List():
                self.cells[place] = self.add_collection(value, type_)
                self.pointers.append(place)
            case Record(fields):
                for item, field in zip(value, fields, strict=True):
                    self._write(place, item, field)
                    place += cells_in(*layout(self._code, field))
            case Optional(_, inner) if value is None:
                self._write_blank(place + 1, inner)
            case Optional(_, inner):
                self.cells[place] = 1
                self._write(place + 1, value, inner)

    def _write_blank(self, place: int, type_: Type) -> None:
        for word in layout(self._code, type_):
            if word == POINTER:
                self.cells[place] = len(self.cells)
                self.cells += [0] * HEADER_CELLS
                self.pointers.append(place)
            place += cells_in(word)
