"""Takes a PyTorch layer through castopt, and runs it on IREE. It needs castopt[torch,iree]."""

import sys

import numpy as np
import torch
from export_torch import Layer
from iree import compiler, runtime

import castopt

torch.manual_seed(0)
layer, x = Layer(), torch.randn(8, 16)
exported = castopt.torch.export(layer, (x,), dialect="linalg")

comparison = castopt.compare(exported, "remove-redundant-casts", backend="iree", inputs=[x.numpy()])
print(comparison)
if not comparison.ok:
    sys.exit(4)

flags = ["--iree-llvmcpu-target-cpu=host"]
binary = compiler.compile_str(comparison.text, target_backends=["llvm-cpu"], extra_args=flags)
result = runtime.load_vm_flatbuffer(binary, driver="local-sync").main(x.numpy()).to_host()
print("first row:", result[0])
print("largest difference from PyTorch:", np.abs(result - layer(x).detach().numpy()).max())
