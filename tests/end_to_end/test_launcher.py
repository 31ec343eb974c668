"""A Triton kernel's code takes the arguments that Triton-Ascend's launcher passes."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.execution.engine.signature import find_entry
from support import vendor

ROOT = Path(__file__).parents[2]
PLACES = "SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, "
IDS = f"""func.func @ids(%lock: memref<?xi8>, %space: memref<?xi8>, %out: memref<4x3x2xi32>,
    %nx: i32, %ny: i32, %nz: i32, %x: i32, %y: i32, %z: i32)
    attributes {{{PLACES}global_kernel = "local"}} {{
  %i = arith.index_cast %x : i32 to index
  %j = arith.index_cast %y : i32 to index
  %k = arith.index_cast %z : i32 to index
  %wide = hivm.hir.get_block_idx -> i64
  %block = arith.trunci %wide : i64 to i32
  memref.store %block, %out[%k, %j, %i] : memref<4x3x2xi32>
  return
}}"""


def test_program_ids_come_from_the_block_index_with_x_fastest():
    code = hx.to_mlir(hx.compile(IDS))
    roles = [each.role for each in find_entry(hx.parse(code), None).parameters]
    assert roles == ["runtime", "runtime", "input", "grid", "grid", "grid"]
    report = hx.run(code, [np.full((4, 3, 2), -1, np.int32)], grid=(2, 3, 4))
    assert report.outputs["arg2"].ravel().tolist() == list(range(24))


def test_a_kernel_with_one_mark_is_still_a_kernel():
    text = IDS.replace(PLACES, "").replace("%lock: memref<?xi8>, %space: memref<?xi8>, ", "")
    report = hx.run(text, [np.full((4, 3, 2), -1, np.int32)], grid=(2, 3, 4))
    assert report.matches and report.outputs["arg0"].ravel().tolist() == list(range(24))


def test_a_fault_names_the_program():
    with pytest.raises(hx.CompileError, match=r"out of bounds.* in program \(0, 0, 4\)"):
        hx.run(hx.compile(IDS), [np.zeros((4, 3, 2), np.int32)], grid=(2, 3, 5))


@vendor.needs_vendor
def test_the_entry_is_declared_as_the_vendor_declares_it():
    text = (ROOT / "examples" / "triton" / "kernel.ttadapter").read_text()
    ours = find_entry(hx.compile(text), None).function
    log = vendor.compiler_log(
        text,
        "--disable-ffts",
        "--mlir-print-local-scope",
        "--mlir-print-ir-before=convert-hivm-to-std",
    )
    dump = log[log.index("\nmodule") : log.index("\n}\n") + 3]
    theirs = find_entry(hx.parse(dump), None).function
    assert ours.properties == theirs.properties
    assert ours.attributes.pop("hfusion.dma_stores") is not None
    assert ours.attributes == theirs.attributes
