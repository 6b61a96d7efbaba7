"""Arrays of masks of either width, so that one kernel's source serves both.

Such an array has a word for each mask, or else a row of two words with the low one first.

Each private function defines a Numba intrinsic. It takes the types of the arguments, and returns
the signature with a function that emits the code as LLVM IR. The public names are at the end.
"""

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gridsolve.compiled.wide import int128
from gridsolve.core.arrays import Words

_WORD_BYTES = 8


def _width(masks: Any) -> Any:
    """Return the Numba type of one mask, given that of the array."""
    return int128 if masks.ndim == 2 else types.int64


def _address(context: Any, builder: Any, kind: Any, masks: Any, index: Any) -> Any:
    """Emit the address of one mask in the array `masks`, whose Numba type is `kind`."""
    words = context.make_array(kind)(context, builder, masks).data
    mask_pointer = context.get_value_type(_width(kind)).as_pointer()
    return cgutils.gep_inbounds(builder, builder.bitcast(words, mask_pointer), index)


def _mask_at(typing: Any, masks: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, masks, *arguments), align=_WORD_BYTES)

    return _width(masks)(masks, types.int64), generate


def _set_mask(typing: Any, masks: Any, index: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, masks, *arguments[:2])
        builder.store(arguments[2], address, align=_WORD_BYTES)
        return context.get_dummy_value()

    return types.void(masks, types.int64, _width(masks)), generate


def _as_mask(typing: Any, masks: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[1], types.int64, signature.return_type)

    return _width(masks)(masks, types.int64), generate


mask_at = cast(Callable[[Words, int], int], intrinsic(_mask_at))
"""`mask_at(masks, index)` reads a mask."""
set_mask = cast(Callable[[Words, int, int], None], intrinsic(_set_mask))
"""`set_mask(masks, index, mask)` writes a mask."""
as_mask = cast(Callable[[Words, int], int], intrinsic(_as_mask))
"""`as_mask(masks, word)` widens a word to the width of the array's masks."""
