"""The kinds of random program."""

from differential import dumps, kernels, nests, tensors

KINDS = {
    "movement": tensors.movement,
    "computation": tensors.computation,
    "folds": tensors.folds,
    "pieces": tensors.pieces,
    "dynamic": tensors.dynamic,
    "elementwise": tensors.elementwise,
    "large": tensors.large,
    "loops": nests.loops,
    "dumps": dumps.dumps,
    "triton": kernels.kernels,
}
"""By name, a function that gives a strategy of `Case`s. It takes the names of features to leave out."""

_SHARES = {"loops": 6, "movement": 3, "computation": 3, "folds": 3, "large": 1, "dumps": 1}
TURNS = [kind for kind in KINDS for _ in range(_SHARES.get(kind, 2))]
"""One round of a campaign. The kinds that are slow to compile get fewer turns."""
