"""What each engine can store: its codes, their sizes, and how to lay out the scores for each."""

from dataclasses import dataclass
from math import ceil
from typing import Literal, NamedTuple

from pcashrink.config.engines import Engine, Precision
from pcashrink.index.codes.faiss import HalfCodes, ProductQuantizer, RaBitQ, Ranges
from pcashrink.index.codes.qdrant import OneRange, TurboQuant
from pcashrink.index.codes.quantizer import HalfVectors, Quantizer, Signs

Rotation = Literal["none", "all", "all_but_first", "balanced"]


class Layout(NamedTuple):
    """What is done to the scores before they are quantized."""

    rotation: Rotation = "none"
    centred: bool = False


PLAIN, CENTRED = Layout(), Layout(centred=True)
ROTATED, SPARING, BALANCED = Layout("all"), Layout("all_but_first"), Layout("balanced")
FOR_SIGNS = (SPARING, Layout("all_but_first", centred=True), Layout("all", centred=True))


@dataclass(frozen=True)
class Code:
    """One way in which an engine stores a vector."""

    precision: Precision
    bits: int  # for each `group` of dimensions
    quantizer: type[Quantizer] = Quantizer
    layouts: tuple[Layout, ...] = (PLAIN,)  # after PCA. The grid has the first
    group: int = 1
    padded_to: int = 1  # it stores a multiple of so many dimensions
    takes: int = 1  # and k must be a multiple of this
    header: int = 0  # bytes beside the codes
    factory: str | None = None  # for `faiss.index_factory`

    def untrained(self, euclidean: bool) -> Quantizer:
        return self.quantizer(self.bits, self.group, euclidean)

    def bytes(self, k: int) -> int:
        stored = ceil(k / self.padded_to) * self.padded_to
        return ceil(stored // self.group * self.bits / 8) + self.header

    def codebook_bytes(self, k: int) -> int:
        return 4 * k << self.bits if self.precision == "pq" else 0


def codes_of(engine: Engine, euclidean: bool) -> list[Code]:
    """Those that are most often the cheapest come first, as they spare the search the others."""
    if engine == "pgvector":
        return [
            Code("binary", 1, Signs, FOR_SIGNS, header=8),
            Code("float16", 16, HalfVectors, header=8),
            Code("float32", 32, header=8),
        ]
    if engine == "qdrant":
        factors = 12 if euclidean else 8
        return [
            Code("int4", 4, TurboQuant, header=factors),
            Code("int2", 2, TurboQuant, header=factors),
            Code("int1", 1, TurboQuant, header=factors),
            Code("binary", 1, Signs, FOR_SIGNS, padded_to=128),
            Code("int8", 8, OneRange, (ROTATED, SPARING, PLAIN), padded_to=16, header=4),
            Code("float16", 16, HalfVectors),
            Code("float32", 32),
        ]
    return [
        _rabitq(1),
        _product_quantizer(4, group=2),
        _product_quantizer(4, group=4),
        Code("int4", 4, Ranges, (SPARING, ROTATED), factory="SQ4"),
        *(_rabitq(bits) for bits in (4, 3, 2, 5)),
        _product_quantizer(8, group=8),
        # On vectors of 1 and -1, this code ranks by Hamming distance.
        Code("binary", 1, Signs, FOR_SIGNS, factory="SQtqmse1"),
        Code("int8", 8, Ranges, factory="SQ8"),
        Code("float16", 16, HalfCodes, factory="SQfp16"),
        Code("float32", 32, factory="Flat"),
    ]


def _product_quantizer(bits: int, group: int) -> Code:
    factory = f"PQ{{groups}}x{bits}np"  # `np` skips a training that only another search uses
    return Code("pq", bits, ProductQuantizer, (BALANCED,), group, takes=group, factory=factory)


def _rabitq(bits: int) -> Code:
    factory, header = ("RaBitQ", 8) if bits == 1 else (f"RaBitQ{bits}", 20)
    return Code("rabitq", bits, RaBitQ, (ROTATED,), takes=8, header=header, factory=factory)
