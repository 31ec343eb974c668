"""Atomic DMA and the lock: a kernel that works, and each way to break it."""

import numpy as np
import pytest

from support.a5 import assert_fault, edit, run

LOCK = "  hivm.hir.sync_block_lock lock_var(%lock : !lock)\n"
UNLOCK = "  hivm.hir.sync_block_unlock lock_var(%lock : !lock)\n"
KERNEL = f"""!bytes = memref<?xi8, #hivm.address_space<gm>>
!lock = memref<1xi64, #hivm.address_space<gm>>
!gm = memref<8xi32, #hivm.address_space<gm>>
!ub = memref<8xi32, #hivm.address_space<ub>>
func.func @k_infer_sync_block_lock_num_function() -> i64 {{
  %n = arith.constant 8 : i64
  return %n : i64
}}
func.func @k_infer_sync_block_lock_init_function() -> i64 {{
  %first = arith.constant 0 : i64
  return %first : i64
}}
func.func @k(%locks: !bytes, %m: !gm, %x: i32, %y: i32, %z: i32) attributes {{hacc.entry,
    SyncBlockLockArgIdx = 0 : i64, func_dyn_memref_args = dense<false> : vector<5xi1>}} {{
  %c0 = arith.constant 0 : index
  %at = arith.constant 0 : i64
  %ub = hivm.hir.pointer_cast(%at) : !ub
  %lock = memref.view %locks[%c0][] : !bytes to !lock
{LOCK}  hivm.hir.load ins(%m : !gm) outs(%ub : !ub)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  hivm.hir.store ins(%ub : !ub) outs(%m : !gm) atomic = <add>
{UNLOCK}  hivm.hir.free_lock_var lock_var(%lock : !lock)
  return
}}"""
M = np.arange(8, dtype=np.int32)


def test_each_program_doubles_memory_in_its_turn():
    assert run(KERNEL, [M], grid=3).outputs["arg1"].tolist() == (8 * M).tolist()


def test_programs_on_different_cores_wait_for_each_other():
    one, three = (run(KERNEL, [M], grid=n).statistics.cycles.total for n in (1, 3))
    assert three == pytest.approx(3 * one)


def test_a_program_that_skips_the_lock_frees_it():
    assert run(edit(KERNEL, LOCK, "", UNLOCK, ""), [M], grid=2).outputs["arg1"][1] == 4


@pytest.mark.parametrize(
    ("changes", "message", "at"),
    [
        (("<add>", "<xor>"), "no atomic xor of i32", "hivm.hir.store"),
        (("8xi32", "8xi64"), "no atomic add of i64", "hivm.hir.store"),
        ((UNLOCK, UNLOCK + LOCK), "has had it", "sync_block_lock lock"),
        ((LOCK, ""), "is not held", "sync_block_unlock"),
        ((UNLOCK, "", "hivm.hir.free", "// "), "still held", "sync_block_lock lock"),
        (
            ("%first = arith.constant 0", "%first = arith.constant -1"),
            "deadlock",
            "block_lock lock",
        ),
        (("constant 8", "constant 0"), "out of bounds", "sync_block_lock lock"),
    ],
)
def test_misuse(changes, message, at):
    memory = M.astype(np.int64) if "8xi64" in changes else M
    assert_fault(edit(KERNEL, *changes), [memory], message, at, grid=2)
