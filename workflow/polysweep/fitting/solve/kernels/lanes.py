"""`Lanes`: four float64 that numba treats as one number, and the decorators that compile.

Explicit vectors make the kernels read like scalar code, yet never leave it to the compiler whether
a loop is vectorised or in which order it adds.
"""

import hashlib
import itertools
import operator
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

WIDTH = 4
Lanes: TypeAlias = Any
F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def _jit(function: Callable[..., Any], **options: bool) -> Any:
    """numba would compile a function again for each constant that another one passes to it."""
    compiled = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    for_types = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: for_types(
        tuple(map(types.unliteral, kinds)), named
    )
    return compiled


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # numba names its cache after the function, and would miss an edit to an imported one.
    function.__qualname__ += "_" + hashlib.sha256(_SOURCES).hexdigest()[:12]
    compiled = _jit(function, nogil=True)
    with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
        compiled.enable_caching()
    return cast(F, compiled)


def inline(function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, _jit(function, forceinline=True, no_cpython_wrapper=True))


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
extending.register_model(_LanesType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR)
)


def _pack(builder: Any, values: list[Any]) -> Any:
    vector = ir.Constant(_VECTOR, None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _elementwise(name: Any, arity: int, emit: Callable[..., Any]) -> Any:
    """Teach numba `name` on lanes. A float64 operand stands for the same value in every lane."""

    def typer(*kinds: Any) -> Any:
        return _lanes if _lanes in kinds or name is splat else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, *(v if v.type == _VECTOR else _pack(builder, [v] * WIDTH) for v in values)
        )

    typers = [lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c)]
    extending.type_callable(name)(lambda context: typers[arity - 1])
    for kinds in itertools.product([_LanesType, types.Float], repeat=arity):
        if _LanesType in kinds or name is splat:
            extending.lower_builtin(name, *kinds)(lower)
    return name


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, values)

    return emit


def _name() -> Any:
    """A callable for `_elementwise` to give a meaning to. It has none outside compiled code."""
    return lambda *operands: NotImplemented


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _unless_below(builder: Any, a: Any, b: Any) -> Any:
    small = builder.fcmp_ordered("<=", _llvm("fabs")(builder, a), b)
    return builder.select(small, _VECTOR(None), a)


def _binade(builder: Any, a: Any) -> Any:
    bits = ir.VectorType(ir.IntType(64), WIDTH)
    exponent = builder.and_(builder.bitcast(a, bits), bits([0x7FF << 52] * WIDTH))
    return builder.bitcast(exponent, _VECTOR)


def _stir(builder: Any, state: Any, values: Any) -> Any:
    """Each step can be undone, so a change to one value always changes the result."""
    bits = ir.VectorType(ir.IntType(64), WIDTH)
    mixed = builder.add(builder.bitcast(state, bits), builder.bitcast(values, bits))
    mixed = builder.xor(mixed, builder.lshr(mixed, bits([29] * WIDTH)))
    mixed = builder.add(mixed, builder.shl(mixed, bits([13] * WIDTH)))
    return builder.bitcast(mixed, _VECTOR)


splat = _name()
_elementwise(splat, 1, lambda builder, a: a)
_elementwise(operator.add, 2, ir.IRBuilder.fadd)
_elementwise(operator.sub, 2, ir.IRBuilder.fsub)
_elementwise(operator.mul, 2, ir.IRBuilder.fmul)
_elementwise(operator.truediv, 2, ir.IRBuilder.fdiv)
_elementwise(operator.neg, 1, ir.IRBuilder.fneg)
fma = _elementwise(_name(), 3, _llvm("fma"))  # a * b + c, rounded once
fabs = _elementwise(_name(), 1, _llvm("fabs"))
sqrt = _elementwise(_name(), 1, _llvm("sqrt"))
larger = _elementwise(_name(), 2, _larger)
unless_below = _elementwise(_name(), 2, _unless_below)  # a, or 0 where |a| <= b
binade = _elementwise(_name(), 1, _binade)  # the greatest power of two that is at most |a|
stir = _elementwise(_name(), 2, _stir)  # a hash of the bits of a and b, which is not a number


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, view, index)


def _vector_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = cgutils.unpack_tuple(builder, values[1])
    address = _address(context, builder, signature.args[0], values[0], index)
    return builder.bitcast(address, _VECTOR.as_pointer())


def _load(typing: Any, array: Any, index: Any) -> Any:
    """`load(array, index)`: the lanes that start at a tuple `index` of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_vector_address(context, builder, signature, values), align=8)

    return _lanes(array, types.UniTuple(types.intp, array.ndim)), emit


def _store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store(array, index, lanes)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _vector_address(context, builder, signature, values), align=8)

    return types.void(array, types.UniTuple(types.intp, array.ndim), _lanes), emit


def _take(typing: Any, column: Any, start: Any, stop: Any) -> Any:
    """`take(column, start, stop)`: like `load`, but lanes past `stop` repeat the last row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        column, start, stop = values
        last = builder.sub(stop, stop.type(1))
        rows = [builder.add(start, start.type(lane)) for lane in range(WIDTH)]

        def address(row: Any) -> Any:
            return _address(context, builder, signature.args[0], column, [row])

        def clamped(row: Any) -> Any:
            return address(builder.select(builder.icmp_signed("<", row, last), row, last))

        result = cgutils.alloca_once(builder, _VECTOR)
        with builder.if_else(builder.icmp_signed("<", rows[-1], stop), likely=True) as (full, part):
            with full:
                whole = builder.bitcast(address(start), _VECTOR.as_pointer())
                builder.store(builder.load(whole, align=8), result)
            with part:
                builder.store(_pack(builder, [builder.load(clamped(row)) for row in rows]), result)
        return builder.load(result)

    return _lanes(column, types.intp, types.intp), emit


def _first(typing: Any, lanes: Any) -> Any:
    """`first(lanes)`: the first lane, as a float64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(values[0], ir.IntType(32)(0))

    return types.float64(_lanes), emit


load, store, take, first = map(extending.intrinsic, (_load, _store, _take, _first))
_RAMP = np.repeat([1.0, 0.0], WIDTH)


@inline
def live(start: int, stop: int) -> Lanes:
    """1 in the lanes of rows before `stop`, 0 in the rest."""
    return load(_RAMP, (WIDTH - max(0, min(WIDTH, stop - start)),))
