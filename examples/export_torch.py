"""Prints a mixed-precision layer as linalg: python export_torch.py | castopt --pass=remove-redundant-casts"""

import torch
from torch_mlir import fx


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = torch.nn.Parameter(torch.randn(16, 4))

    def forward(self, x):
        scores = x.half() @ self.weights.half()
        return torch.softmax(scores.float(), dim=-1)


if __name__ == "__main__":
    print(fx.export_and_import(Layer(), torch.zeros(8, 16), output_type="linalg-on-tensors"))
