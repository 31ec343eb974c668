"""The enums and markers of the `hfusion` dialect."""

from enum import auto

from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.str_enum import StrEnum

from hfusion_xdsl.dialects._attributes import Angled


class UnaryFn(StrEnum):
    RELU = auto()
    SQRT = auto()
    RSQRT = auto()
    REC = auto()
    VNOT = auto()
    TANH = auto()
    SIN = auto()
    COS = auto()
    ATAN = auto()
    TAN = auto()
    ABSI = auto()
    ERF = auto()
    LOG2 = auto()
    LOG10 = auto()
    LOG1P = auto()
    EXP2 = auto()
    EXPM1 = auto()
    ILOGB = auto()


@irdl_attr_definition
class UnaryFnAttr(Angled, EnumAttribute[UnaryFn]):
    name = "hfusion.unary_fn"


class BinaryFn(StrEnum):
    VOR = auto()
    VAND = auto()
    VXOR = auto()
    MINF = auto()
    MAXF = auto()
    POWF = auto()
    MOD = auto()
    SHLI = auto()
    SHRSI = auto()
    SHRUI = auto()
    LDEXP = auto()
    CEILDIVSI = auto()
    CEILDIVUI = auto()
    FLOORDIVSI = auto()
    POWI = auto()
    MINNUMF = auto()
    MAXNUMF = auto()
    MODUI = auto()
    DIVFHP = auto()


@irdl_attr_definition
class BinaryFnAttr(Angled, EnumAttribute[BinaryFn]):
    name = "hfusion.binary_fn"


class TernaryFn(StrEnum):
    SELECT = auto()
    FMA = auto()


@irdl_attr_definition
class TernaryFnAttr(Angled, EnumAttribute[TernaryFn]):
    name = "hfusion.ternary_fn"


class CompareFn(StrEnum):
    VEQ = auto()
    VNE = auto()
    VLE = auto()
    VLT = auto()
    VGE = auto()
    VGT = auto()
    VULE = auto()
    VUGE = auto()
    VUGT = auto()
    VULT = auto()


@irdl_attr_definition
class CompareFnAttr(Angled, EnumAttribute[CompareFn]):
    name = "hfusion.compare_fn"


class TypeFn(StrEnum):
    CAST_SIGNED = auto()
    CAST_UNSIGNED = auto()
    BITCAST = auto()


@irdl_attr_definition
class TypeFnAttr(Angled, EnumAttribute[TypeFn]):
    name = "hfusion.type_fn"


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
    name = "hfusion.round_mode"


class UnsignedMode(StrEnum):
    SI2SI = auto()
    SI2UI = auto()
    UI2SI = auto()
    UI2UI = auto()


@irdl_attr_definition
class UnsignedModeAttr(Angled, EnumAttribute[UnsignedMode]):
    name = "hfusion.unsigned_mode"


class AtomicKind(StrEnum):
    NONE = auto()
    ADD = auto()
    MAX = auto()
    MIN = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    CAS = auto()
    XCHG = auto()
    UMAX = auto()
    UMIN = auto()


@irdl_attr_definition
class AtomicKindAttr(Angled, EnumAttribute[AtomicKind]):
    name = "hfusion.atomic_kind"


class CacheModifier(StrEnum):
    NONE = auto()
    CA = auto()
    CG = auto()
    WB = auto()
    CS = auto()
    WT = auto()
    CV = auto()


@irdl_attr_definition
class CacheModifierAttr(Angled, EnumAttribute[CacheModifier]):
    name = "hfusion.cache_modifier"


class EvictionPolicy(StrEnum):
    EVICT_NORMAL = "EvictNormal"
    EVICT_FIRST = "EvictFirst"
    EVICT_LAST = "EvictLast"


@irdl_attr_definition
class EvictionPolicyAttr(Angled, EnumAttribute[EvictionPolicy]):
    name = "hfusion.eviction_policy"


class ReduceWithIndexKind(StrEnum):
    MIN = auto()
    MAX = auto()


@irdl_attr_definition
class ReduceWithIndexKindAttr(Angled, EnumAttribute[ReduceWithIndexKind]):
    name = "hfusion.reduce_with_index_kind"


class PaddingOption(StrEnum):
    ZERO = auto()
    NAN = auto()


@irdl_attr_definition
class PaddingOptionAttr(Angled, EnumAttribute[PaddingOption]):
    name = "hfusion.padding_option"


class FusionKind(StrEnum):
    PURE_ELEMWISE = "PURE_ELEMWISE"
    ANY_PB = "ANY_PB"
    LAST_AXIS_PBR = "LAST_AXIS_PBR"
    ANY_PBR = "ANY_PBR"
    SINGLE_CUBE = "SINGLE_CUBE"
    SHALLOW_CV = "SHALLOW_CV"
    SHALLOW_VV = "SHALLOW_VV"
    MIX_CV = "MIX_CV"
    MIX_C2 = "MIX_C2"
    UNKNOWN = "UNKNOWN"


@irdl_attr_definition
class FusionKindAttr(Angled, EnumAttribute[FusionKind]):
    name = "hfusion.fusion_kind"


@irdl_attr_definition
class BindSubBlockAttr(ParametrizedAttribute):
    name = "hfusion.bind_sub_block"


@irdl_attr_definition
class MultiBufferAttr(ParametrizedAttribute):
    name = "hfusion.multi_buffer"


@irdl_attr_definition
class ReduceComposedAttr(ParametrizedAttribute):
    name = "hfusion.reduce_composed"


@irdl_attr_definition
class ReturnOperandNumAttr(ParametrizedAttribute):
    name = "hfusion.return_operand_num"


@irdl_attr_definition
class StrideAlignDimsAttr(ParametrizedAttribute):
    name = "hfusion.stride_align_dims"


@irdl_attr_definition
class StrideAlignValueInByteAttr(ParametrizedAttribute):
    name = "hfusion.stride_align_value_in_byte"
