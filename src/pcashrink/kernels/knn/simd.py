"""Sixteen float32 values that a kernel keeps in vector registers, on any processor.

A compiler vectorises a loop over arrays, but stores each partial sum. These few operations let a
kernel hold its sums in registers through all components, as a matrix product does. They work only
inside kernels. Arrays are contiguous, and `at` counts through them as if they were flat.
"""

# mypy: allow-untyped-calls

import math
from collections.abc import Callable
from functools import partial
from typing import NewType, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.extending import intrinsic, models, register_model

from pcashrink.arrays import Array
from pcashrink.compiled import Compiler

LANES = 16
SPREAD = 4  # values that `spread` takes: their sums fill half the registers of AVX2 or NEON
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
WORD = 64  # bits
CACHE_LINE = 64
FUSED = ("contract",)

inlined = Compiler(forceinline=True)

Lanes = NewType("Lanes", object)
Four = tuple[Lanes, Lanes, Lanes, Lanes]


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: object, lanes: LanesType) -> None:
        super().__init__(manager, lanes, FLOATS)


def aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """An empty array that begins with a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + CACHE_LINE, dtype=dtype)
    skipped = -spare.ctypes.data % CACHE_LINE // spare.itemsize
    return spare[skipped : skipped + size].reshape(shape)


def _operation(result: types.Type, emit: Callable[..., ir.Value]) -> object:
    """A function for kernels, whose instructions `emit(builder, *operands)` writes."""

    def declare(_: object, *kinds: types.Type) -> tuple[object, object]:
        def generate(
            context: BaseContext, builder: ir.IRBuilder, _: object, packed: list[ir.Value]
        ) -> ir.Value:
            operands = []
            for place, kind in enumerate(kinds):
                operand = builder.extract_value(packed[0], place)
                if isinstance(kind, types.Array):
                    operand = context.make_array(kind)(context, builder, operand).data
                operands.append(operand)
            return emit(builder, *operands)

        return result(types.StarArgTuple.from_types(kinds)), generate

    return intrinsic(declare)


def _address(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
    return builder.bitcast(builder.gep(array, [at]), FLOATS.as_pointer())


def _load(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
    return builder.load(_address(builder, array, at), align=4)


def _store(builder: ir.IRBuilder, array: ir.Value, at: ir.Value, lanes: ir.Value) -> ir.Value:
    builder.store(lanes, _address(builder, array, at), align=4)
    return lanes


def _spread(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
    """Four consecutive values, each repeated in all lanes."""
    four = ir.ArrayType(FLOATS, SPREAD)(ir.Undefined)
    for place in range(SPREAD):
        value = builder.load(builder.gep(array, [builder.add(at, at.type(place))]))
        four = builder.insert_value(four, _repeated(builder, value, LANES), place)
    return four


def _repeated(builder: ir.IRBuilder, value: ir.Value, lanes: int) -> ir.Value:
    empty, index = ir.VectorType(value.type, lanes)(ir.Undefined), ir.IntType(32)
    first_lane = builder.insert_element(empty, value, index(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(index, lanes)(None))


def _add_square(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """total + (a - b)^2"""
    difference = builder.fsub(a, b)
    return builder.fadd(total, builder.fmul(difference, difference, flags=FUSED), flags=FUSED)


def _less_product(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """total - a b"""
    return builder.fsub(total, builder.fmul(a, b, flags=FUSED), flags=FUSED)


# Unless both are negative, two floats order as their bits do, and integers compare sooner.


def _choose(order: str, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    a, b = builder.bitcast(a, INTEGERS), builder.bitcast(b, INTEGERS)
    return builder.bitcast(builder.select(builder.icmp_signed(order, a, b), a, b), FLOATS)


def _below(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """One bit for each lane, set where a < b."""
    less = builder.icmp_signed("<", builder.bitcast(a, INTEGERS), builder.bitcast(b, INTEGERS))
    return builder.zext(builder.bitcast(less, ir.IntType(LANES)), ir.IntType(64))


def _places_below(
    builder: ir.IRBuilder, array: ir.Value, at: ir.Value, bound: ir.Value
) -> ir.Value:
    """One bit for each of `WORD` consecutive float64 values, set where it is below the bound."""
    kind = ir.VectorType(bound.type, WORD)
    values = builder.load(builder.bitcast(builder.gep(array, [at]), kind.as_pointer()), align=8)
    less = builder.fcmp_ordered("<", values, _repeated(builder, bound, WORD))
    return builder.bitcast(less, ir.IntType(WORD))


def _lowest_bit(builder: ir.IRBuilder, bits: ir.Value) -> ir.Value:
    """The place of the lowest bit that is set."""
    return builder.cttz(bits, ir.IntType(1)(0))


def _multiply_add(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    """a b + c of scalars, always fused where the processor can, and so always rounded alike."""
    kind = ir.FunctionType(a.type, [a.type] * 3)
    return builder.call(builder.module.declare_intrinsic("llvm.fmuladd", [a.type], kind), [a, b, c])


Extremum = Callable[[Lanes, Lanes], Lanes]
Accumulation = Callable[[Lanes, Lanes, Lanes], Lanes]

load = cast(Callable[[Array, int], Lanes], _operation(LanesType(), _load))
store = cast(Callable[[Array, int, Lanes], Lanes], _operation(LanesType(), _store))
spread = cast(
    Callable[[Array, int], Four], _operation(types.UniTuple(LanesType(), SPREAD), _spread)
)
add_square = cast(Accumulation, _operation(LanesType(), _add_square))
less_product = cast(Accumulation, _operation(LanesType(), _less_product))
least = cast(Extremum, _operation(LanesType(), partial(_choose, "<")))
greatest = cast(Extremum, _operation(LanesType(), partial(_choose, ">")))
below = cast(Callable[[Lanes, Lanes], int], _operation(types.int64, _below))
multiply_add = cast(
    Callable[[float, float, float], float], _operation(types.float64, _multiply_add)
)
places_below = cast(Callable[[Array, int, float], int], _operation(types.int64, _places_below))
lowest_bit = cast(Callable[[int], int], _operation(types.int64, _lowest_bit))
