"""What the manual of version 0.1.0 calls public still works. Add to these lists; never edit them.

A name with parentheses is a signature: each call that it allows must still mean the same. A default
of `...` stands for any.
"""

import inspect
import re
from functools import reduce
from importlib import import_module
from unittest.mock import MagicMock

import numpy as np
import pytest
from xdsl.pattern_rewriter import RewritePattern
from xdsl.xdsl_opt_main import xDSLOptMain

import hfusion_xdsl as hx
from hfusion_xdsl import text
from hfusion_xdsl.cli.main import main, opt_main
from hfusion_xdsl.dialects.buffer import View
from hfusion_xdsl.language import jit, tl

NAMES = {
    "hfusion_xdsl": """
        CompileError Report apply(module, pipeline)
        check_rewrite(module, rewrite, trials=3, *, inputs=None, grid=1, function=None, seed=0, size=None)
        compile(module, to='a5', cores=1) parse(text, filename='<input>') register_dialect(dialect)
        run(module, inputs=None, level='a5', *, grid=1, cores=1, function=None, seed=0, size=None, trace=False, progress=False, max_steps=..., max_memory=...)
        to_mlir(module, *, generic=False)
    """,
    "hfusion_xdsl.text": """
        float_attr(bits, type) float_bits(attr) make_context() parse(text, filename='<input>')
        read_source(path) register_dialect(dialect) split(text) to_mlir(module, *, generic=False)
        verify(module)
    """,
    "hfusion_xdsl.rules": """
        Element Index apply(name, first, *rest, to=None, predicate='') compare(predicate, a, b)
        constant(value, kind)
        convert(value, kind, mode=None, *, from_unsigned=False, to_unsigned=False, saturate=False)
        element_rule(*op_classes, shape=None) has_rule(op) lookup(element, extent) maximum(a, b)
        minimum(a, b) offset(value) position(index) read(source, index) scalar(value)
        select(condition, then, otherwise) shape(value) size(value, dim)
        where(test, then, otherwise) Index.equals
    """,
    "hfusion_xdsl.notebook": """
        Figure show_passes(program, pipeline=None)
        show_registers(program, inputs=None, *, call=0, iterations=(0, -1), lanes=None, **options)
        show_sources(program, inputs=None, *, grid=1, function=None, size=None)
        show_subview(source, offsets, sizes, strides=None)
        show_subviews(program, inputs=None, *, grid=1, function=None, size=None)
        show_timeline(program, inputs=None, **options) show_ub(program, inputs=None, **options)
        Figure.save(self, path) Figure.html(self)
    """,
    "hfusion_xdsl.language": """
        CompiledKernel Kernel al bl compile_kernel(kernel, signature, constants) jit(fn) tl
        Kernel.compile CompiledKernel.run(self, level='a5', **options)
        CompiledKernel.results(self, level='a5')
    """,
    "hfusion_xdsl.language.tl": """
        PropagateNan abs(x) arange(start, end)
        argmax(input, axis, tie_break_left=True, keep_dims=False)
        argmin(input, axis, tie_break_left=True, keep_dims=False) bfloat16 broadcast(input, other)
        broadcast_to(input, *shape) cast(input, dtype, fp_downcast_rounding=None, bitcast=False)
        cat(input, other, can_reorder=False, dim=0) cdiv(x, div) ceil(x)
        clamp(x, min, max, propagate_nan=...) constexpr cos(x) dtype erf(x) exp(x) exp2(x)
        expand_dims(input, axis) flip(x, dim=None) float8e4nv float8e5 float16 float32 floor(x)
        fma(x, y, z) full(shape, value, dtype) gather(src, index, axis) int1 int8 int16 int32 int64
        interleave(a, b) join(a, b) log(x) log2(x) math
        max(input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False)
        maximum(x, y, propagate_nan=...)
        min(input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False)
        minimum(x, y, propagate_nan=...) pad(input, pad_width, value=0) permute(input, *dims)
        range ravel(x, can_reorder=False) reshape(input, *shape, can_reorder=False)
        rsqrt(x) sigmoid(x) sin(x) softmax(x, dim=None) split(a) sqrt(x) static_assert(cond, msg='')
        static_print static_range sum(input, axis=None, keep_dims=False, dtype=None)
        tanh(x) tensor trans(input, *dims) uint8 uint16 uint32 uint64
        view(input, *shape, can_reorder=False) where(condition, x, y) zeros(shape, dtype)
        zeros_like(input) math.exp PropagateNan.ALL PropagateNan.NONE tensor.numel tensor.T
        tensor.to tensor.cast tensor.abs tensor.exp tensor.exp2 tensor.log tensor.log2 tensor.sqrt
        tensor.rsqrt tensor.sin tensor.cos tensor.erf tensor.floor tensor.ceil tensor.sigmoid
        tensor.sum tensor.max tensor.min tensor.argmax tensor.argmin tensor.softmax tensor.reshape
        tensor.view tensor.ravel tensor.expand_dims tensor.broadcast_to tensor.permute tensor.trans
        tensor.flip tensor.gather tensor.split
    """,
    "hfusion_xdsl.language.bl": """
        alloc(etype, shape, address_space=None, is_mem_unique=False) buffer
        subview(src, offsets, sizes, strides) to_buffer(tensor, space=None, bind_buffer=None)
        to_tensor(memref, writable=True) buffer.subview(self, offsets, sizes, strides)
        buffer.to_tensor(self, writable=True)
    """,
    "hfusion_xdsl.language.al": """
        ascend_address_space copy(src, dst) extract_slice(ful, offsets, sizes, strides)
        flip(x, dim=None) insert_slice(ful, sub, offsets, sizes, strides) ascend_address_space.UB
        ascend_address_space.L1 ascend_address_space.L0A ascend_address_space.L0B
        ascend_address_space.L0C
    """,
    "hfusion_xdsl.dialects.buffer": """
        AllocOp(result_type, unique=False) Buffer CopyOp(source, destination)
        SubviewOp(source, offsets, sizes, strides, result_type) ToBufferOp(tensor, target)
        ToTensorOp(source, writable=True) View Violation is_user_view(op) view_of(op)
        View.at(self, offsets) View.violation(self)
    """,
    "hfusion_xdsl.dialects.hfusion": """
        ALL_CHANNELS ArangeOp(init, strides, offset=None) AtomicKind BinaryFn BitcastOp(input, init)
        CastOp(input, init, mode='rint', type_fn=None, signs=None, saturate=None) CompareFn
        CompareOp(function, inputs, init) DeinterleaveOp(input, channel=-1)
        ElemwiseBinaryOp(function, inputs, init) ElemwiseTernaryOp(function, inputs, init)
        ElemwiseUnaryOp(function, inputs, init) FlipOp(input, axis)
        GatherOp(source, index, init, axis) HFusion InterleaveOp(first, second) IsFiniteOp(input)
        IsInfOp(input) IsNanOp(input) LoadOp(input, init) RoundMode
        SelectOp(condition, if_true, if_false, init) StoreOp(input, init) TernaryFn TypeFn UnaryFn
        UnsignedMode
    """,
    "hfusion_xdsl.dialects.hivm": """
        GM UB VECTOR_FUNCTION AddressSpace AddressSpaceAttr AtomicKind AtomicKindAttr BlockAttr Cast
        CastAttr CopyOp CoreType CoreTypeAttr Event EventAttr EvictionPolicy EvictionPolicyAttr
        FlagOperation FuncCoreType FuncCoreTypeAttr GetBlockIdxOp GetBlockNumOp GetSubBlockIdxOp
        GetSubBlockNumOp Hivm LoadOp MemoryEffect MemoryEffectAttr ModuleCoreType ModuleCoreTypeAttr
        MultiBufferAttr PadMode PadModeAttr PartOfMixAttr Pipe PipeAttr PipeBarrierOp PointerCastOp
        RoundMode RoundModeAttr SetCtrlOp SetFftsBaseAddrOp SetFlagOp SetMaskNormOp StoreOp SubBlock
        SubBlockAttr TransferOperation UnsignedMode UnsignedModeAttr VBrcOp VFMode VFModeAttr
        VFlipOp VGatherOp WaitFlagOp address_space(type)
    """,
    "hfusion_xdsl.dialects.ave": """
        AccessOperation Ave BinaryOperation BroadcastOp CastOperation CmpType CmpTypeAttr
        CombiningKind CombiningKindAttr FuncDist FuncDistAttr Layout LayoutAttr LayoutCastOp
        LayoutChange LayoutChangeAttr LoadDist LoadDistAttr MaskWidth MaskWidthAttr MaskedStoreOp
        MembarOp MullOp Part PartAttr PgeOp PgePattern PgePatternAttr PltOp PltmOp PregAndOp
        PregCastMode PregCastModeAttr PregCastOp PregNotOp PregOrOp PregXorOp Quarter QuarterAttr
        ReductionOp ScalarBroadcastOp StoreDist StoreDistAttr StoreWithStrideOp TypeConvertKind
        TypeConvertKindAttr UnalignedAttr UnalignedMaskedStoreOp UnaryOperation VAbsDiffOp VAbsOp
        VAddOp VAddsOp VAndOp VCmpOp VCmpsOp VDintlvOp VDivFHPOp VDivFOp VDivOp VExpDifOp VExpOp
        VExtFOp VExtSIOp VExtUIOp VFpToSIOp VFpToUIOp VGatherOp VIntlvOp VLRelusOp VLnOp VLoadOp
        VMaxOp VMaxsOp VMinOp VMinsOp VModOp VModUIOp VMulOp VMulaOp VMulsOp VNegOp VNotOp VOrOp
        VPReluOp VPackOp VReluOp VRndOp VRsqrtOp VSAddOp VSIToFpOp VSMaxOp VSMaxsOp VSMinOp VSMinsOp
        VSSubOp VScatterOp VSelOp VShlOp VShlsOp VShrOp VShrsOp VSlideOp VSqrtOp VSubOp VTrcOp
        VTruncFOp VTruncIOp VUIToFpOp VUMaxOp VUMaxsOp VUMinOp VUMinsOp VUnpackOp VXorOp VciOp
        VciType VciTypeAttr VecMemType VecMemTypeAttr VectorBroadcastOp VectorLayoutAttr
        VectorScalarOperation mask_type(lanes) register_type(element)
    """,
    "hfusion_xdsl.dialects.upstream": """
        BY_VENDOR_NAME VENDOR_NAMES AffineMaxOp BinaryFn BinaryOperation ElemwiseBinaryOp
        ElemwiseUnaryOp IndexCastUIOp MapOp MaterializeInDestinationOp ReduceOp RemFOp ToMemrefOp
        ToTensorOp TypeFn UnaryFn UnaryOperation Upstream
    """,
    "hfusion_xdsl.dialects.tt": """
        PointerType FuncOp ReturnOp Tt
    """,
    "hfusion_xdsl.dialects.annotation": """
        MarkOp Annotation
    """,
    "hfusion_xdsl.dialects.hacc": """
        FunctionKind FunctionKindAttr ArgType ArgTypeAttr HostFuncType HostFuncTypeAttr TargetAttr
        TargetDeviceSpecAttr InputIdxAttr OutputIdxAttr Hacc
    """,
}
OPS = {
    "annotation": """
        mark
    """,
    "ave": """
        hir.vabs hir.vneg hir.vnot hir.vexp hir.vln hir.vsqrt hir.vrsqrt hir.vrelu hir.vadd hir.vsub
        hir.vmul hir.vdiv hir.vdivf hir.vdivfhp hir.vmod hir.vmodui hir.vmin hir.vmax hir.vsmin
        hir.vsmax hir.vumin hir.vumax hir.vand hir.vor hir.vxor hir.vsadd hir.vssub hir.vabs_diff
        hir.vexpdif hir.vprelu hir.vrnd hir.vadds hir.vmuls hir.vmins hir.vmaxs hir.vsmins
        hir.vsmaxs hir.vumins hir.vumaxs hir.vlrelus hir.vshl hir.vshr hir.vshls hir.vshrs hir.vmula
        hir.mull hir.vextsi hir.vextui hir.vtrunci hir.vextf hir.vtruncf hir.vtrc hir.vfptosi
        hir.vfptoui hir.vsitofp hir.vuitofp hir.vintlv hir.vdintlv hir.vci hir.vsel
        hir.scalar_broadcast hir.broadcast hir.vector_broadcast hir.reduction hir.vslide
        hir.vector.layout_cast hir.vpack hir.vunpack hir.pge hir.plt hir.pltm hir.vcmp hir.vcmps
        hir.preg.and hir.preg.or hir.preg.xor hir.preg.not hir.preg.cast hir.vload hir.vgather
        hir.masked_store hir.unaligned.masked.store hir.store_with_stride hir.vscatter hir.membar
    """,
    "buffer": """
        alloc subview to_tensor to_buffer copy
    """,
    "hfusion": """
        interleave deinterleave flip gather arange elemwise_unary elemwise_binary elemwise_ternary
        compare select cast bitcast load store isinf isnan isfinite cumsum cumprod cummax cummin
        sort reduce_with_index histogram mulext group_matmul matmul_mx embedding_gather gatherT
        index_put scatterT gather_load scatter_store indirect_load indirect_store stride_load
        stride_store atomic_cas atomic_xchg print assert barrier symbolic_dim
    """,
    "hivm": """
        hir.set_flag hir.wait_flag hir.pipe_barrier hir.set_ctrl hir.set_mask_norm
        hir.set_ffts_base_addr hir.get_block_idx hir.get_block_num hir.get_sub_block_idx
        hir.get_sub_block_num hir.pointer_cast hir.load hir.store hir.copy hir.vbrc hir.vflip
        hir.vgather
    """,
    "tt": """
        func return
    """,
    "upstream": """
        affine_max index_castui remf to_tensor to_memref materialize_in_destination elemwise_unary
        elemwise_binary abs ceil floor negf reciprocal round rsqrt square tanh erf div div_unsigned
        powf dot matvec vecmat matmul matmul_transpose_a matmul_transpose_b batch_matmul
        batch_matmul_transpose_a batch_matmul_transpose_b map reduce reshape assume_alignment
        bitcast generate shape_cast constant_mask
    """,
}
PIPELINES = [
    "hfusion-to-loops,loops-to-a5{cores=2 ub_bytes=65536}",
    "check-buffer-views,convert-triton-to-hfusion,convert-buffer-to-memref,hfusion-inline-calls,"
    "hfusion-promote-allocs,hfusion-lower-tensors,hfusion-inline-calls,a5-prepare-loops,"
    "a5-assign-spaces{ub_bytes=65536},a5-tile{cores=2 ub_bytes=65536},a5-place{ub_bytes=65536},"
    "a5-vectorize,a5-synchronise",
]
# Each with a file that it must write, and something that must be in that file.
COMMANDS = [
    (main, "compile k.mlir --to loops -o out", "scf.for"),
    (main, "compile k.mlir --to a5 --cores 2 --output out", "ave.hir"),
    (main, "run k.mlir --level loops --inputs in.npz --outputs out --function main", "result0"),
    (main, "run k.mlir --level tensor --grid 1,1,1 --seed 3 --size 8 --outputs out", "result0"),
    (main, "run k.mlir --level a5 --cores 2 --max-steps 1M --max-memory 1G --report out", "<html"),
    (opt_main, "k.mlir -p hfusion-to-loops --print-between-passes --time-passes -o out", "scf.for"),
    (opt_main, "k.mlir --split-input-file --print-op-generic -o out", '"hfusion.flip"'),
    (opt_main, "k.mlir --verify-diagnostics --allow-unregistered-dialect -o out", "hfusion.flip"),
]
FIELDS = """
    outputs inputs matches exact mismatch remarks function module level reference
    statistics.instructions statistics.vector_instructions statistics.peak_ub statistics.cores
    statistics.dma_loads statistics.dma_stores statistics.bytes_loaded statistics.bytes_stored
    statistics.cycles.vector statistics.cycles.dma statistics.cycles.scalar statistics.cycles.total
    statistics.cycles.bound trace.timeline trace.registers
"""

FLIP = """func.func @main(%x: tensor<4x64xf32>) -> tensor<4x64xf32> {
  %r = hfusion.flip %x : tensor<4x64xf32> flip_axis = 1 -> tensor<4x64xf32>
  return %r : tensor<4x64xf32>
}
"""
X = np.arange(256, dtype=np.float32).reshape(4, 64)


class DropFlip(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if op.name == "hfusion.flip":
            rewriter.replace(op, [], op.operands)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.mlir").write_text(FLIP)
    np.savez("in.npz", arg0=X)
    return tmp_path


def member(owner, path):
    return reduce(getattr, path.split("."), owner)


def missing(owner, paths):
    def has(path):
        try:
            member(owner, path)
        except AttributeError:
            return False
        return True

    return [path for path in paths.split() if not has(path)]


def accepts_every_call(new, old):
    """Old parameters keep their names, places and defaults, and new ones are optional."""
    given = old.parameters.values()
    by_place = [p.name for p in given if p.kind is p.POSITIONAL_OR_KEYWORD]
    if list(new.parameters)[: len(by_place)] != by_place:
        return False
    for before in given:
        if (now := new.parameters.get(before.name)) is None:
            return False
        kinds = {
            before.kind,
            *[before.POSITIONAL_OR_KEYWORD] * (before.kind is before.KEYWORD_ONLY),
        }
        if now.kind not in kinds or (
            before.default is not before.empty and now.default is now.empty
        ):
            return False
        if before.default not in (before.empty, ..., now.default):
            return False
    added = [p for p in new.parameters.values() if p.name not in old.parameters]
    return all(p.default is not p.empty or p.kind is p.VAR_KEYWORD for p in added)


def signature(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


@pytest.mark.parametrize("module", NAMES)
def test_names_and_arguments(module):
    owner = import_module(module)
    entries = re.findall(r"([\w.]+)(?:\((.*?)\)(?=\s))?", NAMES[module])
    assert missing(owner, " ".join(name for name, _ in entries)) == []
    called = re.findall(r"([\w.]+)\((.*?)\)(?=\s)", NAMES[module])
    now = {name: inspect.signature(member(owner, name)) for name, _ in called}
    assert [name for name, old in called if not accepts_every_call(now[name], signature(old))] == []


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        ("a, b=1, c=2, d=3", True),
        ("a=0, b=1, *, c=2, **more", True),
        ("a, d=3, b=1, *, c=2", False),
        ("a, b=2, *, c=2", False),
        ("a, b=1, *, c", False),
        ("a, b=1, *, c=2, d", False),
        ("a, *, b=1, c=2", False),
        ("a, b=1", False),
    ],
)
def test_a_changed_signature_is_noticed(new, accepted):
    assert accepts_every_call(signature(new), signature("a, b=1, *, c=2")) == accepted


@pytest.mark.parametrize("dialect", OPS)
def test_ops(dialect):
    context = text.make_context()
    assert [
        op for op in OPS[dialect].split() if not context.get_optional_op(f"{dialect}.{op}")
    ] == []


@pytest.mark.parametrize("pipeline", PIPELINES, ids=["pipelines", "passes"])
def test_passes_and_their_options(pipeline):
    report = hx.run(hx.apply(FLIP, pipeline), [X])
    assert report.level == "a5" and (report.outputs["result0"] == X[:, ::-1]).all()


@pytest.mark.parametrize(("command", "line", "expected"), COMMANDS)
def test_flags(folder, command, line, expected):
    assert command(line.split()) == 0
    assert expected.encode() in (folder / "out").read_bytes()


def test_the_version(capsys):
    assert main(["--version"]) == 0 and capsys.readouterr().out.startswith("hfusion ")


def test_the_reader_and_writer_under_stock_xdsl_opt(folder, capsys):
    xDSLOptMain(args=["k.mlir", "-f", "bishengir", "-t", "bishengir{generic=true}"]).run()
    assert '"hfusion.flip"' in capsys.readouterr().out


def test_fields():
    assert missing(report := hx.run(FLIP, trace=True), FIELDS) == []
    assert missing(report.trace.timeline[0], "pipe op start end reads writes") == []
    assert missing(report.trace.registers[0], "op operands results") == []
    wrong = hx.check_rewrite(FLIP, DropFlip())
    assert missing(wrong.mismatch, "output index got expected count") == []
    compiled = jit(lambda x: x).compile(X)
    assert missing(compiled, "tensor loops a5") == []
    view = View((8, 16), (16, 1), 4, (1, 4), (4, 8), (1, 1))
    assert missing(view.violation(), "rule dim byte nearest") == []


@pytest.mark.parametrize("name", ["range", "static_range"])
def test_a_range_of_constants_is_pythons(name):
    def kernel(x):
        for bounds in [(3,), (1, 3), (6, 0, -2)]:
            assert list(getattr(tl, name)(*bounds)) == list(range(*bounds))
        return x

    jit(kernel).compile(X)


def test_the_cell_magic():
    shell = MagicMock(user_ns={})
    hx.load_ipython_extension(shell)
    magic = shell.register_magic_function.call_args.args[0]
    assert magic.__name__ == "hfusion"
    assert magic("m -p cse -p canonicalize --to loops -q", FLIP) is None
    assert "scf.for" in hx.to_mlir(shell.user_ns["m"])
