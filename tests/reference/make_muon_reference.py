#!/usr/bin/env python3
"""Writes tests/data/reference-muon.safetensors: five steps of PyTorch's Muon and AdamW.

    pip install torch safetensors numpy
    python tests/reference/make_muon_reference.py

For each parameter the file holds initial.NAME, gradients.NAME (one a step) and two results.
PyTorch orthogonalizes in bfloat16, which gives bfloat16.NAME. With that one conversion left out,
the same code runs in float64 and gives float64.NAME.
"""

from pathlib import Path
from unittest.mock import patch

import torch
from safetensors.torch import save_file
from torch import Tensor

# tests/optim/muon_test.cpp has the same numbers.
MATRICES = {"wide": (4, 7), "tall": (6, 3), "square": (5, 5)}
SHAPES = {**MATRICES, "bias": (4,)}
RATES = (0.02, 0.04, 0.03, 0.02, 0.01)


def train(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    weights = {name: tensors[f"initial.{name}"].clone() for name in SHAPES}
    optimizers = (
        torch.optim.Muon([weights[name] for name in MATRICES], adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([weights["bias"]], betas=(0.9, 0.98), eps=1e-9, weight_decay=0.1),
    )
    for step, rate in enumerate(RATES):
        for name, weight in weights.items():
            weight.grad = tensors[f"gradients.{name}"][step].clone()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
    return {f"{prefix}.{name}": weight for name, weight in weights.items()}


def reference() -> dict[str, Tensor]:
    tensors = {}
    for name, shape in SHAPES.items():
        tensors[f"initial.{name}"] = torch.randn(shape)
        tensors[f"gradients.{name}"] = torch.randn(len(RATES), *shape)
    tensors |= train(tensors, "bfloat16")
    with patch.object(Tensor, "bfloat16", Tensor.clone):
        return tensors | train(tensors, "float64")


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    torch.manual_seed(1)
    file = Path(__file__).parent.parent / "data" / "reference-muon.safetensors"
    save_file(reference(), file, {"made_with": f"torch {torch.__version__}"})
