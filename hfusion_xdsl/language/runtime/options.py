"""The keywords of a launch that are not the kernel's parameters, and the settings of all."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from hfusion_xdsl.execution.engine.limits import MAX_MEMORY, MAX_STEPS
from hfusion_xdsl.levels import LEVELS, Level
from hfusion_xdsl.target import A5, Target

from ..tracing import fail

LEVEL_VARIABLE = "HFUSION_LEVEL"
SAMPLE_VARIABLE = "HFUSION_SAMPLE"

_TRITON = """
    debug sanitize_overflow num_warps num_ctas num_stages maxnreg warp_size cluster_dims stream
    enable_fp_fusion extern_libs launch_cooperative_grid arch allow_fp8e4nv supported_fp8_dtypes
    deprecated_fp8_dtypes default_dot_input_precision allowed_dot_input_precisions
    max_num_imprecise_acc_default num_buffers_warp_spec num_consumer_groups reg_dec_producer
    reg_inc_consumer enable_warp_specialization enable_persistent optimize_epilogue
"""
_ASCEND = """
    add_auto_scheduling auto_blockify_size auto_tile_and_bind_subblock
    auto_vectorize_v2_max_fused_ops_num bisheng_options compile_mode compile_on_910_95
    disable_auto_inject_block_sync disable_fma disable_size_align_for_cast
    disable_tightly_coupled_buffer_reuse enable_auto_bind_sub_block enable_auto_vectorize_v2
    enable_bishengir_simt_optimization enable_cce_vf_auto_sync enable_cce_vf_remove_membar
    enable_drop_unit_dims enable_flatten enable_hivm_auto_cv_balance enable_linearize
    enable_mask_fallback_conversion enable_mixed_cv enable_nd2nz_on_vector enable_select_analysis
    enable_simt_reorder_instruction enable_sync_block_lock enable_ubuf_saving enable_vf_fusion
    force_simt_only force_simt_template hfusion_enable_multiple_consumer_fusion inject_barrier_all
    inject_block_all kernel_name limit_auto_multi_buffer_of_local_buffer
    limit_auto_multi_buffer_only_for_local_buffer llvm_version mix_mode multibuffer
    optimize_dynamic_offset parallel_mode prevec_max_fused_ops_num set_workspace_multibuffer
    shared_mem_dynamic_size simt_stack_limit sync_solver tile_mix_cube_loop tile_mix_vector_loop
    unit_flag use_bytecode vf_merge_level
"""
_OPTIONS = frozenset((*_TRITON.split(), *_ASCEND.split(), "target"))
"""All but `debug` and `target` steer the vendor's compiler, and leave a kernel's meaning alone."""


@dataclass
class Settings:
    """What holds for every launch of this process."""

    target: Target = A5
    max_steps: int = MAX_STEPS
    max_memory: int = MAX_MEMORY
    progress: bool = False
    """Whether a long launch shows its progress on a terminal."""


SETTINGS = Settings()


def current_level() -> Level:
    level = os.environ.get(LEVEL_VARIABLE) or "a5"
    if level not in LEVELS:
        fail(f"{LEVEL_VARIABLE} is one of {', '.join(LEVELS)}, not '{level}'")
    return level


def current_sample() -> int | None:
    if not (text := os.environ.get(SAMPLE_VARIABLE)):
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text)):
        fail(f"{SAMPLE_VARIABLE} is a number of programs, 1 or more, not '{text}'")
    return int(text)


def split_options(
    kernel: str, parameters: list[str], keywords: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that are the kernel's own, and the options. A `Target` is always an option."""
    own: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for name, value in keywords.items():
        if name in parameters and not (name == "target" and isinstance(value, Target)):
            own[name] = value
        elif name in _OPTIONS:
            options[name] = value
        else:
            near = get_close_matches(name, [*parameters, *_OPTIONS], 1)
            hint = f": did you mean '{near[0]}'?" if near else ""
            fail(f"'{name}' is neither a parameter of {kernel} nor an option of a launch{hint}")
    return own, options


def as_target(target: object) -> Target | None:
    if not isinstance(target, Target | None):
        fail(f"target= takes a Target, such as hfusion_xdsl.A5, not a {type(target).__name__}")
    return target


def asks_for_simt(options: Mapping[str, Any]) -> bool:
    is_forced = options.get("force_simt_only") or options.get("force_simt_template")
    return bool(is_forced) or options.get("compile_mode", "simd") != "simd"
