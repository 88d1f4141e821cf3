"""Python's arithmetic, for whole numbers of up to 64 bits and for floats."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.extending import intrinsic

from swarmrig.engines.kernel.faithful.dispatch import by_type, compiled, refusal, unless_none
from swarmrig.engines.kernel.machine import u64

TOO_LARGE = "this whole number needs more than the kernel's 64 bits. Bound it, or use a float"
LEAST, MOST = -(2**63), 2**63 - 1
_EXACT = 2**53  # a float holds every whole number up to here

# How two values compare. An operator is true for some of these.
LESS, EQUAL, GREATER, UNORDERED = 1, 2, 4, 8


class Number(NamedTuple):
    """Every number of a rule, so that a variable can be whole on one path and not on another.

    Where the kind is known, as it mostly is, LLVM removes the tests of it and the unused half.
    """

    is_whole: bool
    whole: int  # 0 for a float
    real: float  # the nearest float, for either kind

    def __repr__(self) -> str:
        return repr(self.whole if self.is_whole else self.real)


def constant(value: float) -> Number:
    if isinstance(value, float):
        return Number(False, 0, value)
    if not LEAST <= value <= MOST:
        raise OverflowError(TOO_LARGE)
    return Number(True, int(value), float(value))


NUMBER = typeof(constant(0))


def is_number(kind: Any) -> bool:
    return bool(unless_none(kind) == NUMBER)


def make_number(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """LLVM code that makes a Number of one of numba's own numbers."""
    is_whole = not isinstance(kind, types.Float)
    flag = context.get_constant(types.boolean, is_whole)
    whole = context.cast(builder, value, kind, types.int64) if is_whole else ir.IntType(64)(0)
    real = context.cast(builder, value, kind, types.float64)
    return context.make_tuple(builder, NUMBER, [flag, whole, real])


@intrinsic
def number(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return make_number(context, builder, value, arguments[0])

    return NUMBER(value), generate


def _raising_on_overflow(instruction: str) -> Any:
    @intrinsic
    def operate(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            result = getattr(builder, instruction)(*arguments)
            with builder.if_then(builder.extract_value(result, 1), likely=False):
                context.call_conv.return_user_exc(builder, OverflowError, (TOO_LARGE,))
            return builder.extract_value(result, 0)

        return types.int64(types.int64, types.int64), generate

    return operate


_sum = _raising_on_overflow("sadd_with_overflow")
_difference = _raising_on_overflow("ssub_with_overflow")
_product = _raising_on_overflow("smul_with_overflow")


@by_type
def as_whole(kind: Any) -> Any:
    """For an index, a count or an argument of `world`."""

    def whole_of(value: Number) -> int:
        if not value.is_whole:
            raise TypeError("this needs a whole number, and has a float. Use int(...)")
        return value.whole

    if not is_number(kind):
        raise refusal("this needs a whole number")
    return whole_of


def add(a: Number, b: Number) -> Any:
    return number(_sum(a.whole, b.whole)) if a.is_whole & b.is_whole else number(a.real + b.real)


def multiply(a: Number, b: Number) -> Any:
    if a.is_whole & b.is_whole:
        return number(_product(a.whole, b.whole))
    return number(a.real * b.real)


def compare(a: Number, b: Number, is_ordering: bool) -> int:
    left, right = a.whole, b.whole
    if not (a.is_whole & b.is_whole):
        if a.real != b.real:
            return LESS if a.real < b.real else GREATER if a.real > b.real else UNORDERED
        if not (a.is_whole | b.is_whole):
            return EQUAL
        # The whole number may have been rounded to equal the float.
        if a.real >= 2.0**63:
            return LESS if a.is_whole else GREATER
        left = left if a.is_whole else int(a.real)
        right = right if b.is_whole else int(b.real)
    return LESS if left < right else GREATER if left > right else EQUAL


@compiled
def subtract(a: Number, b: Number) -> Any:
    if a.is_whole & b.is_whole:
        return number(_difference(a.whole, b.whole))
    return number(a.real - b.real)


@compiled
def divide(a: Number, b: Number) -> Any:
    if b.real == 0:
        raise ZeroDivisionError("division by zero")
    are_exact = (u64(a.whole) + u64(_EXACT) | u64(b.whole) + u64(_EXACT)) < u64(2 * _EXACT)
    if are_exact or not (a.is_whole & b.is_whole) or a.whole == 0:
        return number(a.real / b.real)
    # Long division, to round once. The last bit says whether anything remains.
    divisor = u64(abs(b.whole))
    quotient, rest, scale = u64(abs(a.whole)) // divisor, u64(abs(a.whole)) % divisor, 1.0
    while quotient < u64(4 * _EXACT):
        bit = u64(rest + rest >= divisor)
        quotient, rest, scale = quotient + quotient + bit, rest + rest - bit * divisor, scale / 2
    return number(math.copysign(float(quotient | u64(rest != 0)) * scale, a.real * b.real))


@compiled
def floor_divide(a: Number, b: Number) -> Any:
    if b.real == 0:
        raise ZeroDivisionError("division by zero")
    if not (a.is_whole & b.is_whole):
        return number(divmod(a.real, b.real)[0])
    return number(_difference(0, a.whole) if b.whole == -1 else a.whole // b.whole)


@compiled
def modulo(a: Number, b: Number) -> Any:
    if b.real == 0:
        raise ZeroDivisionError("modulo by zero")
    if a.is_whole & b.is_whole:
        return number(a.whole % b.whole)
    return number(divmod(a.real, b.real)[1])


@compiled
def power(a: Number, b: Number) -> Any:
    if a.is_whole & b.is_whole & (b.whole >= 0):
        result, square, exponent = 1, a.whole, b.whole
        while exponent:
            if exponent & 1:
                result = _product(result, square)
            exponent >>= 1
            if exponent:
                square = _product(square, square)
        return number(result)
    real = math.pow(a.real, b.real)
    if not math.isfinite(real) and math.isfinite(a.real) and math.isfinite(b.real):
        if a.real == 0:
            raise ZeroDivisionError("zero cannot be raised to a negative power")
        if math.isnan(real):
            raise ValueError("a negative number to a fractional power is not a real number")
        raise OverflowError("the power is too large for a float")
    return number(real)


@compiled
def shift_left(a: Number, b: Number) -> Any:
    value, places = as_whole(a), as_whole(b)
    if places < 0:
        raise ValueError("negative shift count")
    shifted = value << min(places, 63)
    if value and (places > 63 or shifted >> places != value):
        raise OverflowError(TOO_LARGE)
    return number(shifted)


@compiled
def shift_right(a: Number, b: Number) -> Any:
    value, places = as_whole(a), as_whole(b)
    if places < 0:
        raise ValueError("negative shift count")
    return number(value >> min(places, 63))


@compiled
def negate(a: Number) -> Any:
    return number(_difference(0, a.whole)) if a.is_whole else number(-a.real)


@compiled
def absolute(a: Number) -> Any:
    return negate(a) if a.whole < 0 else number(a.whole) if a.is_whole else number(abs(a.real))


@compiled
def _whole_of(rounded: float) -> Any:
    if math.isnan(rounded):
        raise ValueError("cannot convert float NaN to integer")
    if not -(2.0**63) <= rounded < 2.0**63:
        raise OverflowError(TOO_LARGE)
    return number(int(rounded))


def _rounding(function: Any) -> Any:
    return compiled(lambda a: number(a.whole) if a.is_whole else _whole_of(function(a.real)))


def _libm(name: str, arguments: int) -> Any:
    """numba's own `floor` gives an integer, and wraps."""
    return types.ExternalFunction(f"llvm.{name}.f64", types.float64(*[types.float64] * arguments))


_rint, _fused_multiply_add = _libm("rint", 1), _libm("fma", 3)
floor, ceil = _rounding(_libm("floor", 1)), _rounding(_libm("ceil", 1))
truncate, round_to_whole = _rounding(_libm("trunc", 1)), _rounding(_rint)


@compiled
def round_to_digits(a: Number, digits: Number) -> Any:
    if not 0 <= as_whole(digits) <= 18:
        raise ValueError("the kernel rounds to 0 to 18 digits")
    scale = float(10**digits.whole)
    scaled = a.real * scale
    if a.is_whole or not abs(scaled) < _EXACT:
        return a
    rounded, lost = _rint(scaled), _fused_multiply_add(a.real, scale, -scaled)
    if abs(scaled - rounded) == 0.5 and lost != 0:  # it is a tie only since the product was rounded
        rounded = scaled + np.sign(lost) / 2
    return number(math.copysign(rounded / scale, a.real))
