"""The few vector operations that numba does not find by itself. LLVM fits them to any CPU."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
_Lowering = tuple[Any, Callable]
intrinsic: Callable[[Callable], Callable] = extending.intrinsic  # callers omit `typing`


class _Lanes(types.Type):
    """LANES values of one type that stay in registers."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes({dtype})")
        self.dtype = dtype


@register_model(_Lanes)
def _model(manager: Any, kind: _Lanes) -> Any:
    element = manager.lookup(kind.dtype).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(element, LANES))


@njit(cache=True, forceinline=True)
def aligned(size: int, dtype: Any) -> np.ndarray:
    """Like `np.empty`, but from the start of a cache line: a vector across two costs double."""
    spare = np.empty(size + LANES, dtype)
    start = -np.int64(spare.ctypes.data) % 64 // spare.itemsize
    return spare[start : start + size]


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> _Lowering:
    """max(a, b) of finite doubles. Unlike the built-in, a loop that reduces by it vectorises."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.maxnum.f64")
        return builder.call(function, args, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), lower


@intrinsic
def trailing_zeros(typing: Any, word: Any) -> _Lowering:
    """The position of the lowest set bit."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), lower


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> _Lowering:
    """The LANES values from a flat offset into a contiguous array of floats, unchecked."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, args, kind), align=4)

    return _Lanes(array.dtype)(array, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, offset: Any, values: Any) -> _Lowering:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=4)

    return types.void(array, types.intp, _Lanes(array.dtype)), lower


@intrinsic
def splat(typing: Any, array: Any, offset: Any) -> _Lowering:
    """The one value at that offset, in every lane."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        value = builder.load(_address(context, builder, signature, args, kind.element))
        first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _Lanes(array.dtype)(array, types.intp), lower


def _define_lanewise(symbol: Callable, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> _Lowering:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=("contract",))

        return a(a, a), lower

    @overload(symbol)
    def choose(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda a, b: apply(a, b)) if isinstance(a, _Lanes) and a == b else None


_define_lanewise(operator.add, "fadd")
_define_lanewise(operator.sub, "fsub")
_define_lanewise(operator.mul, "fmul")
