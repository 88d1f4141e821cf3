"""The few things that numba lacks: raw pointers, records on the stack, and fast random numbers."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

inlined = njit(forceinline=True, error_model="numpy", _nrt=False)

u64 = np.uint64
GOLDEN = u64(0x9E3779B97F4A7C15)
LOW_HALF = u64(0xFFFFFFFF)


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """Indexing this checks no sign and counts no reference. The caller keeps the array alive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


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


@inlined
def mix(counter: Any) -> Any:
    """SplitMix64. Each word depends on the counter alone, so loops of them vectorise."""
    word = (counter ^ (counter >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> u64(27))) * u64(0x94D049BB133111EB)
    return word ^ (word >> u64(31))


@inlined
def next_word(state: Any) -> Any:
    state.counter += GOLDEN
    return mix(state.counter)


@inlined
def uniform(state: Any) -> Any:
    return np.int64(next_word(state) >> u64(11)) * 2.0**-53


@inlined
def below(state: Any, bound: Any) -> Any:
    """Lemire's method: a multiplication, and a second try in the rare cases that would bias it."""
    while True:
        product = (next_word(state) >> u64(32)) * u64(bound)
        rest = product & LOW_HALF
        if rest >= u64(bound) or rest >= u64(1 << 32) % u64(bound):
            return np.int64(product >> u64(32))
