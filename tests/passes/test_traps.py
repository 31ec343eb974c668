"""Programs on which a plausible transformation is wrong. Each file's first line says how."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl
from hfusion_xdsl import CompileError


def program(name):
    return (Path(__file__).with_name("traps") / f"{name}.mlir").read_text()


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def integers(*values):
    return np.array(values, np.int32)


RUNS = {
    "add_in_place_then_use": {},
    "residual_add_and_sum": {},
    "in_place_and_sum_ub": {},
    "one_trip_forwarding": {},
    "pieces_of_one_total": {},
    "addend_becomes_zero": {},
    "workspace_in_parallel_loop": {},
    "carried_in_parallel_loop": {},
    "sum_in_f64": {},
    "cores_f64": {"cores": 2},
    "argmax_order": {
        "inputs": [integers(0, 0, 0, 9, 0, 0, 0, 0), integers(9, 0, 0, 0, 0, 0, 0, 0)]
    },
    "backward_argument": {"inputs": [floats(100), integers(*range(-4, 60)), floats(64)]},
    "clamp_beyond_buffer": {"inputs": [floats(100), integers(*range(128)) % 100, floats(128)]},
    "guard_reads_eagerly": {"inputs": [np.ones(16, np.int32), floats(128), -floats(128), 16]},
    "join_rows_guards": {
        "inputs": [floats(1, 4096, 4), -floats(1, 4096, 4), floats(1, 4096, 8), 0]
    },
    "mask_decides": {
        "inputs": [
            integers(*range(100)) % 3,
            *(np.full(128, value, np.int32) for value in (1, 2)),
            np.arange(128) >= 100,
        ]
    },
    "max_f8": {"inputs": [np.arange(64, 0, -1, dtype=np.uint8), np.zeros((), np.uint8)]},
    "queue_same_origin": {"inputs": [floats(8), floats(32), -floats(8), 3]},
    "row_number_of_no_trips": {"inputs": [floats(64, 64), 0, 1000, floats(64)]},
    "sum_in_memory_tolerance": {"inputs": [floats(128), floats(1)]},
    "triton_indexed_load": {"inputs": [floats(512), floats(16), -floats(512)], "grid": 2},
    "triton_rand": {"inputs": [floats(256), -floats(256), 3]},
}


@pytest.mark.parametrize("name", RUNS)
def test_the_a5_level_agrees(name):
    report = hfusion_xdsl.run(program(name), **RUNS[name])
    assert report.matches, report.mismatch


def test_powers_of_two_are_exact():
    powers, exponents = 2.0 ** np.arange(-100, 100), np.arange(30)
    report = hfusion_xdsl.run(
        program("log2_of_powers"), [powers.astype(np.float32), exponents.astype(np.float32)]
    )
    reference = hfusion_xdsl.run(program("log2_of_powers"), report.inputs, "tensor")
    for key, value in reference.outputs.items():
        np.testing.assert_array_equal(report.outputs[key], value)


def test_a_load_by_lanes_at_a_quotient_is_done_by_dma():
    report = hfusion_xdsl.run(program("triton_indexed_load"), **RUNS["triton_indexed_load"])
    assert report.statistics.vector_instructions < 64
    assert report.statistics.cycles.scalar == 0
    assert not report.remarks


def test_an_indexed_load_makes_no_call_for_each_element():
    """Without the adapter's mark, the loop is not read as one load."""
    text = program("triton_indexed_load").replace("{ExtractedLoadOrStore}", "")
    report = hfusion_xdsl.run(text, **RUNS["triton_indexed_load"])
    assert report.statistics.vector_instructions < 64
    assert "scalar unit" in str(report.remarks[0])


@pytest.mark.parametrize(
    ("name", "cores", "absent"),
    [
        ("allocate_upper_bound", 1, "memref<2147483647x"),
        ("cores_load_in_if", 4, "hfusion.cores"),
        ("fragmented_ub", 1, "memref.alloc"),
        ("view_stride_dominance", 1, "tensor<"),
    ],
)
def test_it_compiles_without(name, cores, absent):
    assert absent not in hfusion_xdsl.to_mlir(hfusion_xdsl.compile(program(name), cores=cores))


def test_each_program_adds_its_block_atomically():
    x = np.arange(768, dtype=np.float32)
    report = hfusion_xdsl.run(program("triton_atomic_add"), [x, x[:256]], grid=3)
    assert report.outputs["arg3"].tolist() == (x[:256] + x.reshape(3, 256).sum(0)).tolist()
    assert report.statistics.dma_stores == 3 and report.statistics.dma_loads == 3


@pytest.mark.parametrize("type", ["i4", "i24", "i128"])
def test_odd_widths_are_refused(type):
    t = f"tensor<64x{type}>"
    with pytest.raises(CompileError, match=f"no elements of {type}"):
        hfusion_xdsl.compile(f"func.func @f(%a: {t}) -> {t} {{\nreturn %a : {t}\n}}")
