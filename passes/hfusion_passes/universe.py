"""The passes by name, for `xdsl-opt` and for our own driver."""

from xdsl.universe import Universe

from hfusion_xdsl.universe import lazy

_PASSES = {
    "hfusion-to-loops": "pipelines.HFusionToLoops",
    "loops-to-a5": "pipelines.LoopsToA5",
    "check-buffer-views": "buffers.check_views.CheckBufferViews",
    "convert-buffer-to-memref": "buffers.to_memref.ConvertBufferToMemref",
    "convert-triton-to-hfusion": "triton.recognise.ConvertTritonToHFusion",
    "hfusion-inline-calls": "lower.inline.InlineCalls",
    "hfusion-expand-ops": "lower.expand.ExpandOps",
    "hfusion-promote-allocs": "lower.promote.PromoteAllocs",
    "hfusion-lower-tensors": "pipelines.LowerTensors",
    "a5-prepare-loops": "tile.prepare.PrepareLoops",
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
