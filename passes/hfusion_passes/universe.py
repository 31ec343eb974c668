"""The passes by name, for `xdsl-opt` and for our own driver."""

from xdsl.universe import Universe

from hfusion_xdsl.universe import lazy

_PASSES = {
    "hfusion-to-loops": "pipelines.HFusionToLoops",
    "loops-to-a5": "pipelines.LoopsToA5",
    "hfusion-set-target": "set_target.SetTarget",
    "hfusion-lower-ops": "to_loops.lower_ops.LowerOps",
    "check-buffer-views": "frontend.check_views.CheckBufferViews",
    "convert-buffer-to-memref": "frontend.buffers.ConvertBufferToMemref",
    "convert-triton-to-hfusion": "frontend.triton.recognise.ConvertTritonToHFusion",
    "hfusion-inline-calls": "frontend.inline.InlineCalls",
    "hfusion-expand-ops": "frontend.expand.expansion.ExpandOps",
    "hfusion-promote-allocs": "frontend.promote.PromoteAllocs",
    "hfusion-lower-tensors": "pipelines.LowerTensors",
    "a5-prepare-loops": "to_a5.prepare.PrepareLoops",
    "a5-assign-spaces": "pipelines.AssignSpaces",
    "a5-tile": "pipelines.TileLoops",
    "a5-place": "pipelines.PlaceBuffers",
    "a5-vectorize": "pipelines.VectorizeLoops",
    "a5-synchronise": "pipelines.SynchronisePipes",
}

UNIVERSE = Universe(
    all_passes={
        name: lazy(*f"hfusion_passes.{path}".rsplit(".", 1)) for name, path in _PASSES.items()
    }
)
