"""Fixes a PyTorch model that overflows under f16 autocast, from castopt's list of modules. The model stays in PyTorch.

`python fix_torch.py` takes a small model, and needs castopt[torch,iree].
`python fix_torch.py google/flan-t5-small` takes the encoder of that model, and needs transformers too.
"""

import functools
import sys

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import castopt


def keep_in_f32(model, names, device="cpu"):
    """Turns autocast off for the ops in the `forward` of each named module. Its other submodules still have it."""
    suspended = [None]  # for each running module that is named, whether autocast was on as it started

    def run(forward, is_named, *args, **kwargs):
        if not is_named and suspended[-1] is None:
            return forward(*args, **kwargs)
        was_on = torch.is_autocast_enabled(device) or bool(suspended[-1])
        suspended.append(was_on if is_named else None)
        try:
            with torch.autocast(device, enabled=was_on and not is_named):
                return forward(*widened(args), **widened(kwargs)) if is_named else widened(forward(*args, **kwargs))
        finally:
            suspended.pop()

    for name, module in model.named_modules():
        wrapped = functools.partial(run, module.forward, name in names)
        module.forward = functools.update_wrapper(wrapped, module.forward)


def widened(values):
    return tree_map_only(torch.Tensor, lambda x: x.float() if x.dtype in (torch.half, torch.bfloat16) else x, values)


def error_under_autocast(model, x, expected):
    with torch.autocast("cpu", torch.float16):
        return float((tree_leaves(model(x))[0] - expected).norm() / expected.norm())


def fix(model, sample, unseen):
    """Diagnoses the model on one input, and checks the fix on another too. Returns the names and the worst error."""
    checks = [(x, tree_leaves(model(x))[0]) for x in (sample, unseen)]
    print("errors under autocast:", *(f"{error_under_autocast(model, *check):.1e}" for check in checks))

    with torch.autocast("cpu", torch.float16):
        exported = castopt.torch.export(model, (sample,))
    diagnosis = castopt.diagnose(exported, backend="iree", inputs=[sample.numpy()])
    print(diagnosis)

    keep_in_f32(model, diagnosis.wide_names)
    errors = [error_under_autocast(model, *check) for check in checks]
    print("errors with those modules in f32:", *(f"{error:.1e}" for error in errors))
    return diagnosis.wide_names, float(torch.tensor(errors).max())


class Block(torch.nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.norm, self.up, self.down = torch.nn.LayerNorm(16), torch.nn.Linear(16, 32), torch.nn.Linear(32, 16)
        self.down.weight.data *= gain

    def forward(self, x):
        return x + self.down(torch.relu(self.up(self.norm(x))))


def small_model():
    """The second block adds values that are too large for f16 to the residual stream, as T5 does."""
    torch.manual_seed(0)
    return torch.nn.Sequential(Block(1), Block(3e5), Block(1), torch.nn.LayerNorm(16)), *torch.randn(2, 8, 16)


def t5_encoder(name):
    from transformers import AutoTokenizer, T5EncoderModel

    sentences = [
        "translate English to French: The river froze early this year, and the boats stayed tied up until March.",
        "summarize: The library closed for a month so that the roof could be fixed, and the books went to the school.",
    ]
    tokenize = AutoTokenizer.from_pretrained(name)
    tokens = (tokenize(sentence, return_tensors="pt").input_ids for sentence in sentences)
    return T5EncoderModel.from_pretrained(name, attn_implementation="eager"), *tokens


if __name__ == "__main__":
    model, sample, unseen = t5_encoder(sys.argv[1]) if sys.argv[1:] else small_model()
    _, error = fix(model.eval().requires_grad_(False), sample, unseen)
    sys.exit(0 if error < 5e-3 else 4)
