"""The few vector operations that numba does not find by itself. LLVM fits them to any CPU."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_Lowering = tuple[Any, Callable]
intrinsic: Callable[[Callable], Callable] = extending.intrinsic  # callers omit `typing`


class _Lanes(types.Type):
    """LANES float32 values that stay in registers."""


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> _Lowering:
    """max(a, b) of finite doubles. Unlike the built-in, a loop that reduces by it vectorises."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.maxnum.f64")
        return builder.call(function, args, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), lower


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any = _FLOATS) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> _Lowering:
    """The LANES values from a flat offset into a contiguous float32 array, unchecked."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _lanes(array, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, offset: Any, values: Any) -> _Lowering:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.intp, _lanes), lower


@intrinsic
def splat(typing: Any, array: Any, offset: Any) -> _Lowering:
    """The one value at that offset, in every lane."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load(_address(context, builder, signature, args, ir.FloatType()))
        first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(array, types.intp), lower


def _define_lanewise(symbol: Callable, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> _Lowering:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=("contract",))

        return _lanes(_lanes, _lanes), lower

    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None)


_define_lanewise(operator.add, "fadd")
_define_lanewise(operator.sub, "fsub")
_define_lanewise(operator.mul, "fmul")
