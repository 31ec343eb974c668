"""The attributes of the `ave` dialect."""

from enum import auto

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import ParametrizedAttribute, SpacedOpaqueSyntaxAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.str_enum import StrEnum

from hfusion_xdsl.dialects._attributes import Angled, Marker


class LoadDist(StrEnum):
    NORM = "NORM"
    BRC_B8 = "BRC_B8"
    BRC_B16 = "BRC_B16"
    BRC_B32 = "BRC_B32"
    BRC_B64 = "BRC_B64"
    US_B8 = "US_B8"
    US_B16 = "US_B16"
    DS_B8 = "DS_B8"
    DS_B16 = "DS_B16"
    BDINTLV = "BDINTLV"
    DINTLV_B8 = "DINTLV_B8"
    DINTLV_B16 = "DINTLV_B16"
    DINTLV_B32 = "DINTLV_B32"
    UNPK_B8 = "UNPK_B8"
    UNPK_B16 = "UNPK_B16"
    UNPK_B32 = "UNPK_B32"
    UNPK4_B8 = "UNPK4_B8"
    BLK = "BLK"
    E2B_B16 = "E2B_B16"
    E2B_B32 = "E2B_B32"
    SPLT4CHN_B8 = "SPLT4CHN_B8"
    SPLT2CHN_B8 = "SPLT2CHN_B8"
    SPLT2CHN_B16 = "SPLT2CHN_B16"
    US = "US"
    DS = "DS"
    PK = "PK"


@irdl_attr_definition
class LoadDistAttr(Angled, EnumAttribute[LoadDist]):
    """How a load spreads memory over lanes. `_Bn` is the width of an element in memory."""

    name = "ave.load_dist"


class StoreDist(StrEnum):
    NORM_B8 = "NORM_B8"
    NORM_B16 = "NORM_B16"
    NORM_B32 = "NORM_B32"
    NORM_B64 = "NORM_B64"
    ONEPT_B8 = "ONEPT_B8"
    ONEPT_B16 = "ONEPT_B16"
    ONEPT_B32 = "ONEPT_B32"
    ONEPT_B64 = "ONEPT_B64"
    PK_B16 = "PK_B16"
    PK_B32 = "PK_B32"
    PK_B64 = "PK_B64"
    PK4_B32 = "PK4_B32"
    INTLV_B8 = "INTLV_B8"
    INTLV_B16 = "INTLV_B16"
    INTLV_B32 = "INTLV_B32"
    MRG4CHN_B8 = "MRG4CHN_B8"
    MRG2CHN_B8 = "MRG2CHN_B8"
    MRG2CHN_B16 = "MRG2CHN_B16"


@irdl_attr_definition
class StoreDistAttr(Angled, EnumAttribute[StoreDist]):
    """How a store lays lanes out in memory. `_Bn` is the width of a lane."""

    name = "ave.store_dist"


class PgePattern(StrEnum):
    ALL = "ALL"
    ALLF = "ALLF"
    VL1 = "VL1"
    VL2 = "VL2"
    VL3 = "VL3"
    VL4 = "VL4"
    VL8 = "VL8"
    VL16 = "VL16"
    VL32 = "VL32"
    VL64 = "VL64"
    VL128 = "VL128"
    M3 = "M3"
    M4 = "M4"
    H = "H"
    Q = "Q"


@irdl_attr_definition
class PgePatternAttr(Angled, EnumAttribute[PgePattern]):
    """A fixed mask: all, none, the first k, each third or fourth, the first half or quarter."""

    name = "ave.pge_pattern"


class CmpType(StrEnum):
    EQ = "EQ"
    NE = "NE"
    GT = "GT"
    GE = "GE"
    LT = "LT"
    LE = "LE"
    ULE = "ULE"
    UGE = "UGE"
    ULT = "ULT"
    UGT = "UGT"


@irdl_attr_definition
class CmpTypeAttr(Angled, EnumAttribute[CmpType]):
    """A comparison. Those that start with U read integers as unsigned."""

    name = "ave.cmp_type"


class MaskWidth(StrEnum):
    B32 = auto()
    B16 = auto()
    B8 = auto()
    UNDEF = auto()


@irdl_attr_definition
class MaskWidthAttr(Angled, EnumAttribute[MaskWidth]):
    """The width of the lanes that a mask governs."""

    name = "ave.mask_type"


class PregCastMode(StrEnum):
    UNPK_B8 = "UNPK_B8"
    UNPK_B16 = "UNPK_B16"
    UNPK4_B8 = "UNPK4_B8"
    PK_B16 = "PK_B16"
    PK_B32 = "PK_B32"
    PK4_B32 = "PK4_B32"


@irdl_attr_definition
class PregCastModeAttr(Angled, EnumAttribute[PregCastMode]):
    """How a cast changes the spacing of a mask's bits."""

    name = "ave.preg_cast_mode"


class VciType(StrEnum):
    INCREASE = "INCREASE"
    DECREASE = "DECREASE"


@irdl_attr_definition
class VciTypeAttr(Angled, EnumAttribute[VciType]):
    """The direction of a ramp."""

    name = "ave.vci_type"


class Part(StrEnum):
    EVEN = "part_even"
    ODD = "part_odd"


@irdl_attr_definition
class PartAttr(Angled, EnumAttribute[Part]):
    """Which half of each wide lane holds the narrow value."""

    name = "ave.vcvt_part_type"


class Quarter(StrEnum):
    PP0 = auto()
    PP1 = auto()
    PP2 = auto()
    PP3 = auto()


@irdl_attr_definition
class QuarterAttr(Angled, EnumAttribute[Quarter]):
    """Which quarter of each wide lane holds the narrow value."""

    name = "ave.vcvt_pp_type"


class CombiningKind(StrEnum):
    ADD = auto()
    MIN = auto()
    MAX = auto()
    XORI = auto()
    UMIN = auto()
    UMAX = auto()


@irdl_attr_definition
class CombiningKindAttr(Angled, EnumAttribute[CombiningKind]):
    """The operation of a reduction."""

    name = "ave.kind"


class FuncDist(StrEnum):
    TOP = auto()
    NONE = auto()
    NORM = auto()
    PK = auto()
    PK4 = auto()
    PB8 = auto()
    PB16 = auto()
    PB32 = auto()
    EVEN = auto()
    C2C = auto()
    UNPK = auto()
    UNPK4 = auto()
    PINTLV2 = auto()
    INTLV2 = auto()
    INTLV4 = auto()
    PINTLV4 = auto()
    DINTLV2 = auto()
    DINTLV4 = auto()
    BOTTOM = auto()
    INVALID = auto()


@irdl_attr_definition
class FuncDistAttr(Angled, EnumAttribute[FuncDist]):
    """A note from the vendor's layout analysis. On a mask, `pbN` gives its lane width."""

    name = "ave.func_dist_type"


class TypeConvertKind(StrEnum):
    F322F16 = "F322F16"
    F162F32 = "F162F32"


@irdl_attr_definition
class TypeConvertKindAttr(Angled, EnumAttribute[TypeConvertKind]):
    """A conversion between f32 and f16."""

    name = "ave.type_convert_kind"


class VecMemType(StrEnum):
    TOP = auto()
    ANY = auto()
    B8 = auto()
    B16 = auto()
    B16_2VL = auto()
    B32 = auto()
    B8_2VL = auto()
    B8_4VL = auto()
    BOTTOM = auto()


@irdl_attr_definition
class VecMemTypeAttr(Angled, EnumAttribute[VecMemType]):
    """The lane spacing that the vendor's layout analysis gives a vector."""

    name = "ave.vec_mem_type"


class Layout(StrEnum):
    UNKNOWN = "UNKNOWN"
    INTLV = auto()
    PLANAR = auto()


@irdl_attr_definition
class LayoutAttr(EnumAttribute[Layout], SpacedOpaqueSyntaxAttribute):
    """The order of a vector's lanes."""

    name = "ave.layout"


class LayoutChange(StrEnum):
    UNCHANGED = "UNCHANGED"
    SPARSE = "SPARSE"
    DENSE = "DENSE"


@irdl_attr_definition
class LayoutChangeAttr(EnumAttribute[LayoutChange], SpacedOpaqueSyntaxAttribute):
    """What an interleave does to the spacing of a short vector's lanes."""

    name = "ave.layout_change"


@irdl_attr_definition
class VectorLayoutAttr(ParametrizedAttribute):
    """What the vendor's layout analysis has found out about a vector."""

    name = "ave.vector_layout"
    fields: DictionaryAttr


@irdl_attr_definition
class UnalignedAttr(Marker):
    """Marks, under its own name, an access that may start off a 32-byte boundary."""

    name = "ave.unaligned_ub_access"
