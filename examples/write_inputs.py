"""Writes weights.irpa and samples/ for external.mlir. Needs castopt[iree]."""

from pathlib import Path

import numpy as np
from iree.runtime import ParameterIndex

random = np.random.default_rng(0)
weights = ParameterIndex()
weights.add_buffer("gain", random.standard_normal(64, np.float32))
weights.create_archive_file("weights.irpa")

Path("samples").mkdir(exist_ok=True)
for length in (3, 5, 8, 13):
    np.savez(f"samples/{length}.npz", x=random.standard_normal((length, 64), np.float32))
