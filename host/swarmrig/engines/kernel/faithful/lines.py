"""Tells which line of a compiled rule raised. numba's exceptions carry no place."""

import ctypes
import threading
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core import ir as numba_ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.extending import intrinsic

_SYMBOL = "swarmrig_note_line"
_failure = threading.local()


@ctypes.CFUNCTYPE(None, ctypes.c_int64)
def _note_line(line: int) -> None:
    """Each function that an exception leaves calls this, the innermost first."""
    vars(_failure).setdefault("line", line)


# Compiled code names the function, so what is cached on disk holds no address.
binding.add_symbol(_SYMBOL, ctypes.cast(_note_line, ctypes.c_void_p).value)


def take_failed_line() -> int | None:
    """The line at which a compiled rule has just raised in this thread. It is given only once."""
    line: int | None = vars(_failure).pop("line", None)
    return line


def _call_note_line(builder: Any, line: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [ir.IntType(64)])
    function = cgutils.get_or_insert_function(builder.module, kind, _SYMBOL)
    function.attributes.add("cold")
    builder.call(function, [line])


@intrinsic
def blame(_: Any, line: Any) -> Any:
    """Names the line for the `raise` that follows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _call_note_line(builder, arguments[0])
        return context.get_dummy_value()

    return types.none(types.int64), generate


class _Lower(Lower):  # type: ignore[misc]
    def lower_inst(self, instruction: Any) -> None:
        """Only the ways out that raise get more code, so a turn that succeeds is no slower."""
        first, known = self.builder.block, len(self.function.blocks)
        super().lower_inst(instruction)
        if isinstance(instruction, numba_ir.Return):
            return
        for block in [first, *self.function.blocks[known:]]:
            if isinstance(block.terminator, ir.Ret):
                with self.builder.goto_block(block):
                    _call_note_line(self.builder, ir.IntType(64)(instruction.loc.line))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "swarmrig_lowering"
    lowering_class = _Lower


class NotingLines(CompilerBase):  # type: ignore[misc]
    """numba's usual pipeline, for functions that note the line at which they fail."""

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is NativeLowering else step, text) for step, text in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
