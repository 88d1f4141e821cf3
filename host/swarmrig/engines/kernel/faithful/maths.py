"""The functions of `math`, which raise outside their domain and range as Python's do."""

import math
from typing import Any

import numpy as np

from swarmrig.engines.kernel.faithful import numbers
from swarmrig.engines.kernel.faithful.dispatch import compiled
from swarmrig.engines.kernel.faithful.numbers import Number, as_whole, number

_DOMAIN, _RANGE = "math domain error", "math range error"
# An infinite result is a domain error for a function with a pole, and an overflow for the others.
_WITH_POLES = (math.log, math.log2, math.log10, math.log1p, math.atanh)
_WITHOUT_POLES = (
    *(math.sqrt, math.exp, math.expm1, math.fabs, math.erf, math.erfc),
    *(math.sin, math.cos, math.tan, math.asin, math.acos, math.atan),
    *(math.sinh, math.cosh, math.tanh, math.asinh, math.acosh),
)
_NEVER_RAISING = (math.isnan, math.isinf, math.isfinite, math.degrees, math.radians, float)


def _of_one(function: Any, has_pole: bool) -> Any:
    def checked(a: Number) -> Any:
        result = function(a.real)
        if not math.isfinite(result):
            if math.isnan(result) and not math.isnan(a.real):
                raise ValueError(_DOMAIN)
            if math.isfinite(a.real):
                if has_pole:
                    raise ValueError(_DOMAIN)
                raise OverflowError(_RANGE)
        return number(result)

    return compiled(checked)


def _of_two(function: Any) -> Any:
    def checked(a: Number, b: Number) -> Any:
        result = function(a.real, b.real)
        if math.isnan(result) and not (math.isnan(a.real) or math.isnan(b.real)):
            raise ValueError(_DOMAIN)
        if math.isinf(result) and math.isfinite(a.real) and math.isfinite(b.real):
            if a.real == 0:
                raise ValueError(_DOMAIN)
            raise OverflowError(_RANGE)
        return number(result)

    return compiled(checked)


def _of_gamma(function: Any) -> Any:
    elsewhere = _of_one(function, has_pole=False)

    def checked(a: Number) -> Any:
        if a.real <= 0 and a.real % 1 == 0:
            raise ValueError(_DOMAIN)
        return elsewhere(a)

    return compiled(checked)


def _never_raising(function: Any) -> Any:
    return compiled(lambda a: number(function(a.real)))


@compiled
def _greatest_common_divisor(a: Number, b: Number) -> Any:
    left, right = as_whole(a), as_whole(b)
    while right:
        left, right = right, left % right
    return numbers.absolute(number(left))


@compiled
def _times_power_of_two(a: Number, exponent: Number) -> Any:
    # C takes the exponent in 32 bits. No float is changed by this bound.
    result = math.ldexp(a.real, max(min(as_whole(exponent), 10_000), -10_000))
    if math.isinf(result) and math.isfinite(a.real):
        raise OverflowError(_RANGE)
    return number(result)


_log = _of_one(math.log, has_pole=True)

# Each key is a function and the number of its arguments.
FUNCTIONS: dict[tuple[Any, int], Any] = {
    **{(function, 1): _of_one(function, has_pole=True) for function in _WITH_POLES},
    **{(function, 1): _of_one(function, has_pole=False) for function in _WITHOUT_POLES},
    **{(function, 1): _never_raising(function) for function in _NEVER_RAISING},
    (math.gamma, 1): _of_gamma(math.gamma),
    (math.lgamma, 1): _of_gamma(math.lgamma),
    (math.log, 2): compiled(lambda a, base: numbers.divide(_log(a), _log(base))),
    (math.pow, 2): _of_two(math.pow),
    (math.atan2, 2): _of_two(math.atan2),
    (math.copysign, 2): _of_two(math.copysign),
    (math.fmod, 2): _of_two(np.fmod),
    (math.hypot, 2): compiled(lambda a, b: number(math.hypot(a.real, b.real))),
    (math.ldexp, 2): _times_power_of_two,
    (math.gcd, 2): _greatest_common_divisor,
    (math.floor, 1): numbers.floor,
    (math.ceil, 1): numbers.ceil,
    (math.trunc, 1): numbers.truncate,
    (int, 1): numbers.truncate,
    (round, 1): numbers.round_to_whole,
    (round, 2): numbers.round_to_digits,
    (abs, 1): numbers.absolute,
    (pow, 2): numbers.power,
    (divmod, 2): compiled(lambda a, b: (numbers.floor_divide(a, b), numbers.modulo(a, b))),
}
