"""The attributes of the `hivm` dialect."""

from collections.abc import Sequence
from enum import auto

from xdsl.dialects.builtin import IntAttr, MemRefType, NoneAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.str_enum import StrEnum

from hfusion_xdsl.dialects._attributes import Angled, Marker

VECTOR_FUNCTION = "hivm.vector_function"
"""On a function and on calls of it, a unit: it runs on the vector pipe."""


class AddressSpace(StrEnum):
    ZERO = auto()
    GM = auto()
    L1 = "cbuf"
    L0A = "ca"
    L0B = "cb"
    L0C = "cc"
    UB = auto()


@irdl_attr_definition
class AddressSpaceAttr(Angled, EnumAttribute[AddressSpace]):
    """The memory that a memref lies in."""

    name = "hivm.address_space"


GM = AddressSpaceAttr(AddressSpace.GM)
UB = AddressSpaceAttr(AddressSpace.UB)


def address_space(type: Attribute) -> AddressSpace | None:
    """The address space that a memref type names, if it names one."""
    if isinstance(type, MemRefType) and isinstance(type.memory_space, AddressSpaceAttr):
        return type.memory_space.data
    return None


class Pipe(StrEnum):
    S = "PIPE_S"
    V = "PIPE_V"
    M = "PIPE_M"
    MTE1 = "PIPE_MTE1"
    MTE2 = "PIPE_MTE2"
    MTE3 = "PIPE_MTE3"
    ALL = "PIPE_ALL"
    MTE4 = "PIPE_MTE4"
    MTE5 = "PIPE_MTE5"
    V2 = "PIPE_V2"
    FIX = "PIPE_FIX"


@irdl_attr_definition
class PipeAttr(Angled, EnumAttribute[Pipe]):
    """An instruction queue. Pipes run side by side."""

    name = "hivm.pipe"


class Event(StrEnum):
    ID0 = "EVENT_ID0"
    ID1 = "EVENT_ID1"
    ID2 = "EVENT_ID2"
    ID3 = "EVENT_ID3"
    ID4 = "EVENT_ID4"
    ID5 = "EVENT_ID5"
    ID6 = "EVENT_ID6"
    ID7 = "EVENT_ID7"


@irdl_attr_definition
class EventAttr(Angled, EnumAttribute[Event]):
    """One of the flags between two pipes."""

    name = "hivm.event"


class RoundMode(StrEnum):
    RINT = auto()
    ROUND = auto()
    FLOOR = auto()
    CEIL = auto()
    TRUNC = auto()
    ODD = auto()
    TRUNCWITHOVERFLOW = auto()


@irdl_attr_definition
class RoundModeAttr(Angled, EnumAttribute[RoundMode]):
    """How a cast rounds. `rint` takes ties to even, and `round` away from zero."""

    name = "hivm.round_mode"


class Cast(StrEnum):
    SIGNED = "cast_signed"
    UNSIGNED = "cast_unsigned"
    BITCAST = auto()


@irdl_attr_definition
class CastAttr(Angled, EnumAttribute[Cast]):
    """How an op reads the bits of an integer."""

    name = "hivm.cast"


class UnsignedMode(StrEnum):
    SI2SI = auto()
    SI2UI = auto()
    UI2SI = auto()
    UI2UI = auto()


@irdl_attr_definition
class UnsignedModeAttr(Angled, EnumAttribute[UnsignedMode]):
    """Whether the source and the result of a cast are signed."""

    name = "hivm.unsigned_mode"


class PadMode(StrEnum):
    NULL = "PadNull"
    FIRST_ELEMENT = "PadFirstElem"
    VALUE = "PadValue"


@irdl_attr_definition
class PadModeAttr(Angled, EnumAttribute[PadMode]):
    """What a DMA pads rows with."""

    name = "hivm.padmode"


class EvictionPolicy(StrEnum):
    NORMAL = "EvictNormal"
    FIRST = "EvictFirst"
    LAST = "EvictLast"


@irdl_attr_definition
class EvictionPolicyAttr(Angled, EnumAttribute[EvictionPolicy]):
    """A hint to the cache."""

    name = "hivm.eviction_policy"


class AtomicKind(StrEnum):
    NONE = auto()
    ADD = auto()
    MAX = auto()
    MIN = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    UMAX = auto()
    UMIN = auto()


@irdl_attr_definition
class AtomicKindAttr(Angled, EnumAttribute[AtomicKind]):
    """How a store combines its data with what is there."""

    name = "hivm.atomic_kind"


class CoreType(StrEnum):
    CUBE = "CUBE"
    VECTOR = "VECTOR"
    CUBE_OR_VECTOR = "CUBE_OR_VECTOR"
    CUBE_AND_VECTOR = "CUBE_AND_VECTOR"


@irdl_attr_definition
class CoreTypeAttr(Angled, EnumAttribute[CoreType]):
    """The kind of core that an op runs on."""

    name = "hivm.tcore_type"


class FuncCoreType(StrEnum):
    AIC = "AIC"
    AIV = "AIV"
    MIX = "MIX"
    AIC_OR_AIV = "AIC_OR_AIV"


@irdl_attr_definition
class FuncCoreTypeAttr(Angled, EnumAttribute[FuncCoreType]):
    """The kind of core that a function runs on: cube (AIC) or vector (AIV)."""

    name = "hivm.func_core_type"


class ModuleCoreType(StrEnum):
    AIC = "AIC"
    AIV = "AIV"
    MIX = "MIX"


@irdl_attr_definition
class ModuleCoreTypeAttr(Angled, EnumAttribute[ModuleCoreType]):
    """The kinds of core that a module uses."""

    name = "hivm.module_core_type"


class VFMode(StrEnum):
    SIMD = "SIMD"
    SIMT = "SIMT"
    MIX = "MIX"


@irdl_attr_definition
class VFModeAttr(Angled, EnumAttribute[VFMode]):
    """The vector unit's mode of execution."""

    name = "hivm.vf_mode"


class MemoryEffect(StrEnum):
    READ = auto()
    WRITE = auto()
    READ_WRITE = auto()


@irdl_attr_definition
class MemoryEffectAttr(Angled, EnumAttribute[MemoryEffect]):
    """What a function does with an argument."""

    name = "hivm.memory_effect"


class SubBlock(StrEnum):
    X = auto()


@irdl_attr_definition
class SubBlockAttr(Angled, EnumAttribute[SubBlock]):
    """Maps a loop to the vector cores of one block."""

    name = "hivm.sub_block"


@irdl_attr_definition
class BlockAttr(ParametrizedAttribute):
    """Maps a loop to blocks, along a dimension of the grid if one is given."""

    name = "hivm.block"
    linear_dim: IntAttr | NoneAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        if not parser.parse_optional_punctuation("<"):
            return (NoneAttr(),)
        parser.parse_keyword("linear_dim")
        parser.parse_punctuation("=")
        dim = parser.parse_integer()
        parser.parse_punctuation(">")
        return (IntAttr(dim),)

    def print_parameters(self, printer: Printer) -> None:
        if isinstance(self.linear_dim, IntAttr):
            printer.print_string(f"<linear_dim = {self.linear_dim.data}>")


@irdl_attr_definition
class MultiBufferAttr(Marker):
    """Marks a buffer that has several copies."""

    name = "hivm.multi_buffer"


@irdl_attr_definition
class PartOfMixAttr(Marker):
    """Marks one half of a kernel that uses both kinds of core."""

    name = "hivm.part_of_mix"


BLOCK_BYTES = 32
"""The unit of alignment in UB."""
