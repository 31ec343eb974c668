"""The attributes by which a lowered function says how to call it (docs/architecture.md)."""

RESULT = "hfusion.result"
"""On a memref argument, an i64 `k`: the caller allocates it, and it holds result `k` afterwards."""

WORKSPACE = "hfusion.workspace"
"""On a memref argument, a unit: the caller allocates it, and its contents mean nothing."""

ELEMENT_TYPE = "hfusion.element_type"
"""On a memref argument, the type that its elements had as written: i1, held as bytes 0 and 1."""

SIZES = "hfusion.sizes"
"""On a function, the symbol of one that gives each `?` of its result and workspace arguments, in
order. That function takes the other arguments."""

CORES = "hfusion.cores"
"""On a function, an i64: it runs once on each of that many cores, each with its block index."""

TRITON_MARKS = ("SyncBlockLockArgIdx", "WorkspaceArgIdx", "global_kernel")
"""Any of these on a function says that Triton's runtime launches it, which fixes its arguments."""
