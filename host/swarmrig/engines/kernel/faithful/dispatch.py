"""How the operations are compiled, and how one of them refuses its arguments."""

from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.core.errors import TypingError
from numba.extending import overload

from swarmrig.engines.kernel.machine import INNER

# A refusal stands between these, so that it can be found in numba's pages of errors.
REFUSAL_BEGINS, REFUSAL_ENDS = "<<<", ">>>"

# Unlike the rest of the kernel, a rule makes lists, which need numba's reference counts.
OPTIONS = INNER | {"_nrt": True, "forceinline": True}
compiled = njit(**OPTIONS)


def refusal(reason: str) -> Exception:
    error: Exception = TypingError(f"{REFUSAL_BEGINS}{reason}{REFUSAL_ENDS}")
    return error


def by_type(choose: Callable[..., Any]) -> Any:
    """A function for compiled code. `choose` gets the arguments' types, and gives its body."""

    def function(*arguments: Any) -> Any:
        raise NotImplementedError("only compiled code can call this")

    function.__name__ = function.__qualname__ = choose.__name__
    overload(function, jit_options=OPTIONS, strict=False)(choose)
    return function


def unless_none(kind: Any) -> Any:
    """The type that an optional value has when it is not None. Using a None raises TypeError."""
    return kind.type if isinstance(kind, types.Optional) else kind


def unchanged(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The LLVM code of an intrinsic that only checks its argument's type, and gives it back."""
    context.nrt.incref(builder, signature.return_type, arguments[0])
    return arguments[0]
