"""Pretrained models from Hugging Face, as torch-mlir prints them, with real inputs and PyTorch's results in f32.

usage: python -m benchmarks.exports MODEL PRECISION FORM

It needs castopt[bench]. Each export is made once, in $CASTOPT_EXPORTS or else build/exports.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
CACHE = Path(os.environ.get("CASTOPT_EXPORTS", ROOT / "build" / "exports"))

# Each with its name on the hub and its class in transformers.
MODELS = {
    "flan-t5-small": ("google/flan-t5-small", "T5EncoderModel"),
    "t5-small": ("google-t5/t5-small", "T5EncoderModel"),
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", "AutoModel"),
    "distilgpt2": ("distilbert/distilgpt2", "AutoModel"),
    "resnet-50": ("microsoft/resnet-50", "ResNetForImageClassification"),
}
# Under autocast the weights stay in f32, and each layer casts them.
PRECISIONS = ("f32", "f16", "bf16", "f16-autocast", "bf16-autocast")
FORMS = {"torch": "torch", "linalg": "linalg-on-tensors"}

TOKENS = 20
SENTENCES = (
    "translate English to French: The night train to the coast was nearly empty, so we each took a whole bench.",
    "summarize: Heavy rain closed the mountain road on Monday, and the village shop ran out of bread before noon.",
)


class Export(NamedTuple):
    path: Path
    inputs: list[Path]  # the tokens of each sentence, or the pixels of each photo, as .npy
    expected: list[Path]  # the last hidden state or the logits for each


def exported(model, precision, form):
    """Exports in a process of its own, so that torch's memory counts in no measurement."""
    export = _files(model, precision, form)
    if not export.path.exists():
        subprocess.run([sys.executable, "-m", "benchmarks.exports", model, precision, form], cwd=ROOT, check=True)
    return export


def _files(model, precision, form):
    folder, numbers = CACHE / model, range(len(SENTENCES))
    inputs, expected = ([folder / f"{name}{number}.npy" for number in numbers] for name in ("input", "expected"))
    return Export(folder / f"{precision}.{form}.mlir", inputs, expected)


def _tokens(name):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return [tokenizer(text, return_tensors="pt", truncation=True, max_length=TOKENS).input_ids for text in SENTENCES]


def _photos():
    """The two that come with scikit-learn, scaled as for ImageNet."""
    import torch
    from sklearn.datasets import load_sample_images

    mean, spread = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    scaled = (
        ((torch.tensor(photo) / 255 - mean) / spread).permute(2, 0, 1)[None] for photo in load_sample_images().images
    )
    return [torch.nn.functional.interpolate(photo, (224, 224), mode="area").contiguous() for photo in scaled]


def _write(model, precision, form):
    import numpy as np
    import torch
    import transformers
    from torch_mlir import fx

    name, class_name = MODELS[model]
    network = getattr(transformers, class_name).from_pretrained(name, attn_implementation="eager")
    network.config.use_cache = False
    network.eval().requires_grad_(False)
    for layer in network.modules():
        for key, buffer in list(layer.named_buffers(recurse=False)):
            layer.register_buffer(key, buffer)  # torch-mlir finds only persistent ones
    export = _files(model, precision, form)
    export.path.parent.mkdir(parents=True, exist_ok=True)
    samples = _photos() if network.main_input_name == "pixel_values" else _tokens(name)
    for sample, inputs, expected in zip(samples, export.inputs, export.expected):
        np.save(inputs, sample.numpy())
        np.save(expected, network(sample)[0].numpy())

    narrow = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}[precision.partition("-")[0]]
    uses_autocast = precision.endswith("autocast")

    class Narrowed(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network if uses_autocast else network.to(narrow)

        def forward(self, given):
            with torch.autocast("cpu", narrow if uses_autocast else None, enabled=uses_autocast):
                return self.network(given.to(narrow) if given.is_floating_point() else given)[0].float()

    program = torch.export.export(Narrowed(), (sample,)).run_decompositions({})
    unfinished = export.path.with_suffix(".part")
    with unfinished.open("w") as file:
        fx.export_and_import(program, output_type=FORMS[form]).operation.print(file=file)
    unfinished.rename(export.path)


if __name__ == "__main__":
    choices = MODELS, PRECISIONS, FORMS
    if len(sys.argv) != 4 or any(word not in known for word, known in zip(sys.argv[1:], choices)):
        sys.exit(f"usage: python -m benchmarks.exports {' '.join('|'.join(known) for known in choices)}")
    _write(*sys.argv[1:])
