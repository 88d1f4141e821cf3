"""The few things that numba lacks: raw pointers, records on the stack, and fast random numbers."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import carray, njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from swarmrig.engines.kernel.records import State

# For functions that only compiled code calls: no reference counts, and no wrappers to compile.
INNER = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
# numba infers its own types. These names tell mypy what a function or a conversion amounts to.
_Function = TypeVar("_Function", bound=Callable[..., object])
i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]

u32: Callable[[Any], int] = np.uint32  # type: ignore[assignment]
u64: Callable[[Any], Any] = np.uint64
STEP = u64(0xA0761D6478BD642F)
_STACK_WORDS = 1024
LOW_HALF = u64(0xFFFFFFFF)


def inlined(function: _Function) -> _Function:
    compiled: _Function = njit(function, forceinline=True, **INNER)
    return compiled


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """Indexing this checks no sign and counts no reference. The caller keeps the array alive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def with_pointers(_: Any, record: Any) -> Any:
    """The same named tuple, with a `pointer` in place of each array."""
    kinds = list(record)
    for place, kind in enumerate(record):
        if isinstance(kind, types.Array):  # numba cannot read a flag through a pointer, but a byte
            kinds[place] = types.CPointer(
                types.uint8 if kind.dtype == types.boolean else kind.dtype
            )
    result = types.NamedTuple(kinds, record.instance_class)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[0])
        for place, kind in enumerate(record):
            if isinstance(kind, types.Array):
                values[place] = context.make_array(kind)(context, builder, values[place]).data
        return context.make_tuple(builder, result, values)

    return result(record), generate


@intrinsic
def reference(_: Any, value: Any) -> Any:
    """One word in place of the hundred that a tuple of arrays takes, until the caller returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_data_type(value))
        context.pack_value(builder, value, arguments[0], room)
        return room

    return types.CPointer(value)(value), generate


@intrinsic
def referent(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.unpack_value(builder, address.dtype, arguments[0])

    return address.dtype(address), generate


@intrinsic
def record_at(_: Any, words: Any, row: Any, layout: Any) -> Any:
    """One row of an array of words, as a record of the given dtype."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(words)(context, builder, arguments[0]).data
        records = builder.bitcast(first, context.get_value_type(layout.dtype))
        return builder.gep(records, [arguments[1]])

    return layout.dtype(words, types.intp, layout), generate


@intrinsic
def stack_copy(_: Any, record: Any) -> Any:
    """A copy that lives until the caller returns, and whose fields LLVM keeps in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = cgutils.alloca_once(builder, context.get_data_type(record))
        copy.align = 8
        size = context.get_constant(types.intp, record.size)
        cgutils.raw_memcpy(builder, copy, arguments[0], size, 1)
        return copy

    return record(record), generate


@intrinsic
def stack_room(_: Any) -> Any:
    """Whole numbers that live until the caller returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, ir.IntType(64), size=_STACK_WORDS)

    return types.CPointer(types.int64)(), generate


@njit(inline="always")  # the room must be in the caller's frame
def stack_zeros(size: int) -> Any:
    """In place of a local `[0] * size`, which would cost far more than the rest of a turn."""
    if size > _STACK_WORDS:
        raise ValueError("this list is too long")
    zeros = carray(stack_room(), size)
    for place in range(size):
        zeros[place] = 0
    return zeros


@intrinsic
def copy_back(_: Any, record: Any, copy: Any) -> Any:
    """Plain assignment would copy byte by byte, and LLVM would then keep each byte apart."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memcpy(builder, *arguments, context.get_constant(types.intp, record.size), 1)
        return context.get_dummy_value()

    return types.none(record, copy), generate


@intrinsic
def fence(_: Any) -> Any:
    """Makes no code, but keeps LLVM from merging and reordering the tests on either side."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic
def _folded_product(_: Any, left: Any, right: Any) -> Any:
    """The two halves of a 128-bit product, xored."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        folded = builder.xor(product, builder.lshr(product, wide(64)))
        return builder.trunc(folded, ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), generate


@inlined
def mix(counter: Any) -> Any:
    """SplitMix64. Each word depends on the counter alone, so loops of them vectorise."""
    word = (counter ^ (counter >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> u64(27))) * u64(0x94D049BB133111EB)
    return word ^ (word >> u64(31))


@inlined
def next_word(state: State) -> Any:
    """Wang Yi's wyrand, which takes one multiplication and is the faster for single words."""
    state.counter += STEP
    return _folded_product(state.counter, state.counter ^ u64(0xE7037ED1A0B428DB))


@inlined
def uniform(state: State) -> float:
    return i64(next_word(state) >> u64(11)) * 2.0**-53


@inlined
def draw_below(state: State, bound: int) -> int:
    """Lemire's method: a multiplication, and a second try in the rare cases that would bias it."""
    while True:
        product = (next_word(state) >> u64(32)) * u64(bound)
        rest = product & LOW_HALF
        if rest >= u64(bound) or rest >= u64(1 << 32) % u64(bound):
            return i64(product >> u64(32))
