"""The `hacc` dialect: attributes that tie functions to the host and to a device."""

from collections.abc import Sequence
from enum import auto

from xdsl.dialects.builtin import ArrayAttr, IntAttr, StringAttr, SymbolRefAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, Dialect, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.hints import isa
from xdsl.utils.str_enum import StrEnum

from hfusion_xdsl.dialects._attributes import Angled

ENTRY = "hacc.entry"
"""On a function, a unit: the host launches it."""


class FunctionKind(StrEnum):
    HOST = "HOST"
    DEVICE = "DEVICE"


@irdl_attr_definition
class FunctionKindAttr(Angled, EnumAttribute[FunctionKind]):
    """Where a function runs."""

    name = "hacc.function_kind"


class ArgType(StrEnum):
    FFTS_BASE_ADDRESS = auto()
    INPUT = auto()
    OUTPUT = auto()
    INPUT_AND_OUTPUT = auto()
    WORKSPACE = auto()
    SYNC_BLOCK_LOCK = auto()
    TILING_KEY = auto()
    TILING_DATA = auto()
    TILING_STRUCT = auto()
    MESH_ARG = auto()
    SANITIZER_ADDR = auto()
    GM_ADDR = auto()
    SUB_WORKSPACE = auto()


@irdl_attr_definition
class ArgTypeAttr(Angled, EnumAttribute[ArgType]):
    """The part that an argument plays in a launch."""

    name = "hacc.arg_type"


class HostFuncType(StrEnum):
    HOST_ENTRY = auto()
    TILING_FUNCTION = auto()
    INFER_OUTPUT_SHAPE_FUNCTION = auto()
    INFER_WORKSPACE_SHAPE_FUNCTION = auto()
    INFER_SYNC_BLOCK_LOCK_NUM_FUNCTION = auto()
    INFER_SYNC_BLOCK_LOCK_INIT_FUNCTION = auto()
    INFER_VF_MODE_FUNCTION = auto()
    GET_TILING_STRUCT_SIZE_FUNCTION = auto()


@irdl_attr_definition
class HostFuncTypeAttr(Angled, EnumAttribute[HostFuncType]):
    """What a host function is for."""

    name = "hacc.host_func_type"


@irdl_attr_definition
class TargetAttr(ParametrizedAttribute):
    """The chip that a module is for."""

    name = "hacc.target"
    chip: StringAttr

    def __init__(self, chip: str):
        super().__init__(StringAttr(chip))


@irdl_attr_definition
class TargetDeviceSpecAttr(ParametrizedAttribute):
    """The chip's sizes, as a list of `dlti.dl_entry`."""

    name = "hacc.target_device_spec"
    entries: ArrayAttr[Attribute]

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        entries = parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parser.parse_attribute)
        return (ArrayAttr(entries),)

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_list(self.entries, printer.print_attribute)


class _Position(ParametrizedAttribute):
    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return (IntAttr(parser.parse_integer(allow_negative=False)),)

    def print_parameters(self, printer: Printer) -> None:
        (position,) = self.parameters
        assert isa(position, IntAttr)
        printer.print_string(f"<{position.data}>")


@irdl_attr_definition
class InputIdxAttr(_Position):
    """Which input of the kernel an argument is."""

    name = "hacc.input_idx"
    position: IntAttr


@irdl_attr_definition
class OutputIdxAttr(_Position):
    """Which output of the kernel an argument is."""

    name = "hacc.output_idx"
    position: IntAttr


def _function_reference(mnemonic: str) -> type[Attribute]:
    @irdl_attr_definition
    class FunctionReferenceAttr(ParametrizedAttribute):
        """The host function that serves a kernel in the way that the attribute's name says."""

        name = f"hacc.{mnemonic}"
        function: SymbolRefAttr

    return FunctionReferenceAttr


Hacc = Dialect(
    "hacc",
    [],
    [
        ArgTypeAttr,
        FunctionKindAttr,
        HostFuncTypeAttr,
        InputIdxAttr,
        OutputIdxAttr,
        TargetAttr,
        TargetDeviceSpecAttr,
        _function_reference("rename_func"),
        *(_function_reference(t) for t in HostFuncType if t is not HostFuncType.HOST_ENTRY),
    ],
)
