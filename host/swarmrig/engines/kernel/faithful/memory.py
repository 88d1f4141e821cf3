"""`me` and `p` as a compiled rule sees them, and numbers on their way to and from a record."""

import struct
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swarmrig.engines.kernel.faithful.dispatch import by_type, refusal, unchanged
from swarmrig.engines.kernel.faithful.numbers import NUMBER, Number, is_number, make_number
from swarmrig.engines.kernel.world import World

_LOSES_FRACTION = (
    "this stores a fraction in a whole number. Start the value as 0.0 in `start`, or store int(...)"
)
_TOO_LARGE = "a whole number this large cannot be kept in place of a float. Store float(...)"

# Python keeps a whole number whole where a float was before. A record has one word for either, so
# the whole number is packed into a kind of NaN that no arithmetic gives.
_PACKED_BITS = 50
_PACKED_MARK = 0x7FFC << 48
_PACKED_HALF = 1 << (_PACKED_BITS - 1)


class Me(NamedTuple):
    record: Any
    lists: Any  # true lists, for the turn, of the fields that the rule replaces or resizes
    lines: Any  # where the rule last set each field that is checked when the turn ends


class P(NamedTuple):
    record: Any


def pack(value: float) -> float:
    if isinstance(value, float):
        return value
    if not -_PACKED_HALF <= value < _PACKED_HALF:
        raise OverflowError(_TOO_LARGE)
    return float(struct.unpack("d", struct.pack("q", _PACKED_MARK + _PACKED_HALF + value))[0])


def unpack(value: float) -> float:
    if isinstance(value, int):
        return value
    word = int(struct.unpack("q", struct.pack("d", value))[0])
    is_packed = word >> _PACKED_BITS == _PACKED_MARK >> _PACKED_BITS
    return word - _PACKED_MARK - _PACKED_HALF if is_packed else value


def _loaded_type(kind: Any) -> Any:
    if isinstance(kind, types.Number):
        return NUMBER
    if isinstance(kind, types.NestedArray):  # numba would copy one that a function returns
        return types.Array(kind.dtype, 1, "C")
    if isinstance(kind, types.BaseAnonymousTuple):  # from `zip` and `enumerate`
        return types.Tuple([_loaded_type(part) for part in kind])
    return kind


def _load(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseAnonymousTuple):
        raw = cgutils.unpack_tuple(builder, value, len(kind))
        parts = [_load(context, builder, *typed) for typed in zip(kind, raw, strict=True)]
        return context.make_tuple(builder, _loaded_type(kind), parts)
    if not isinstance(kind, types.Number):
        context.nrt.incref(builder, kind, value)
        return value
    plain = make_number(context, builder, kind, value)
    if not isinstance(kind, types.Float):
        return plain
    word = ir.IntType(64)
    payload = builder.sub(builder.bitcast(value, word), word(_PACKED_MARK))
    is_packed = builder.icmp_unsigned("<", payload, word(2 * _PACKED_HALF))
    before = builder.block
    with builder.if_then(is_packed, likely=False):
        whole = make_number(context, builder, types.int64, builder.sub(payload, word(_PACKED_HALF)))
        unpacking = builder.block
    result = builder.phi(plain.type)
    result.add_incoming(plain, before)
    result.add_incoming(whole, unpacking)
    return result


@intrinsic
def load(_: Any, value: Any) -> Any:
    """What the rule sees of a value from a record, an array, a list or an iterator."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, value, arguments[0])

    return _loaded_type(value)(value), generate


@intrinsic
def load_field(_: Any, owner: Any, value: Any) -> Any:
    """A parameter is never packed, and LLVM makes faster code for knowing so."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read = make_number if owner.instance_class is P else _load
        return read(context, builder, value, arguments[1])

    return _loaded_type(value)(owner, value), generate


@intrinsic
def _as_float(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.DoubleType())

    return types.float64(types.int64), generate


@by_type
def fits(old: Any, new: Any) -> Any:
    """Whether the new value can take the place of the old one in a record."""
    if isinstance(old, types.Integer):
        return lambda old, new: new.is_whole
    return lambda old, new: -_PACKED_HALF <= new.whole < _PACKED_HALF


@by_type
def stored(old: Any, new: Any) -> Any:
    """The new value in the form of the old one."""

    def in_whole(old: int, new: Number) -> int:
        if not new.is_whole:
            raise TypeError(_LOSES_FRACTION)
        return new.whole

    def in_float(old: float, new: Number) -> Any:
        if not fits(old, new):
            raise OverflowError(_TOO_LARGE)
        return _as_float(_PACKED_MARK + _PACKED_HALF + new.whole) if new.is_whole else new.real

    if not isinstance(old, types.Number) or not is_number(new):
        raise refusal("each value in `me` stays a number or a list of numbers, as in `start`")
    return in_whole if isinstance(old, types.Integer) else in_float


@intrinsic
def plain(_: Any, value: Any) -> Any:
    """Refuses to return `me`, `p` or `world`, or to keep one, since numba would copy its record."""
    if getattr(value, "instance_class", None) in (Me, P, World):
        raise refusal("`me`, `p` and `world` can be passed to a function, but not kept or returned")
    return value(value), unchanged


@intrinsic
def changeable(_: Any, owner: Any) -> Any:
    if getattr(owner, "instance_class", None) is not Me:
        raise refusal("a rule can change only `me`")
    return owner(owner), unchanged
