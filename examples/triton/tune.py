"""Tune a kernel's block size on NumPy arrays: `hfusion python tune.py`."""

import numpy as np
import triton
from kernel import stereo

configs = [triton.Config({"BLOCK": size}) for size in (64, 512, 4096)]
tuned = triton.autotune(configs, key=["n"])(stereo)

left = np.arange(5000, dtype=np.int16)
out = np.zeros((left.size, 2), np.int16)
tuned[lambda meta: (triton.cdiv(left.size, meta["BLOCK"]),)](left, -left, out, left.size)

assert (out == np.stack([left, -left], axis=1)).all()
print("best:", tuned.best_config.kwargs)
