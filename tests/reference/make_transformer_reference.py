#!/usr/bin/env python3
"""Writes tests/data/reference-{post,pre}.safetensors: a very small Transformer, run by PyTorch.

    pip install torch safetensors numpy
    python tests/reference/make_transformer_reference.py

The model is made of stock layers, in float64. Each file holds a padded batch (source, target_in,
target_out), its logits and loss, the losses of ten Adam steps, and for each of heed's parameter
names: initial.NAME, gradient.NAME and trained.NAME.
"""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

# tests/nn/reference.hpp has the same numbers.
VOCABULARY, WIDTH, HEADS, D_FF, LAYERS = 9, 6, 2, 7, 2
PAD = 0
SMOOTHING = 0.1
BATCH = {
    "source": torch.tensor([[3, 8, 4, 4, 2], [7, 5, 2, 0, 0], [2, 0, 0, 0, 0]]),
    "target_in": torch.tensor([[1, 6, 0, 0], [1, 3, 3, 8], [1, 5, 7, 0]]),
    "target_out": torch.tensor([[6, 2, 0, 0], [3, 3, 8, 2], [5, 7, 2, 0]]),
}


class Model(nn.Module):
    def __init__(self, pre_norm: bool) -> None:
        super().__init__()
        sizes = (WIDTH, HEADS, D_FF)
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(*sizes, dropout=0, batch_first=True, norm_first=pre_norm),
            LAYERS,
            nn.LayerNorm(WIDTH) if pre_norm else None,
            enable_nested_tensor=False,
        )
        self.decoder = nn.TransformerDecoder(
            nn.TransformerDecoderLayer(*sizes, dropout=0, batch_first=True, norm_first=pre_norm),
            LAYERS,
            nn.LayerNorm(WIDTH) if pre_norm else None,
        )
        # Every number differs, so that a swapped layer, bias or norm cannot go unnoticed.
        for name, weight in self.named_parameters():
            is_gain = "norm" in name and name.endswith("weight")
            nn.init.normal_(weight, mean=1 if is_gain else 0, std=0.3)

    def embed(self, ids: Tensor) -> Tensor:
        angles = torch.arange(ids.shape[1])[:, None] / 10000 ** (torch.arange(0, WIDTH, 2) / WIDTH)
        positions = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
        return self.embedding(ids) * math.sqrt(WIDTH) + positions

    def forward(self, source: Tensor, target_in: Tensor) -> Tensor:
        states = self.decoder(
            self.embed(target_in),
            self.encoder(self.embed(source), src_key_padding_mask=source == PAD),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(target_in.shape[1]),
            memory_key_padding_mask=source == PAD,
        )
        return functional.linear(states, self.embedding.weight)


def heed_names(name: str) -> list[str]:
    """What heed calls a parameter. PyTorch keeps query, key and value as thirds of one."""
    sublayers = ["self_attention", "cross_attention", "feed_forward"]
    if name.startswith("encoder"):
        sublayers.remove("cross_attention")
    renamed = {
        "self_attn": "self_attention",
        "multihead_attn": "cross_attention",
        "out_proj": "output",
        "linear1": "feed_forward.up",
        "linear2": "feed_forward.down",
    } | {f"norm{i}": f"{sublayer}_residual.norm" for i, sublayer in enumerate(sublayers, 1)}
    name = ".".join(renamed.get(part, part) for part in name.split("."))
    if "in_proj_" not in name:
        return [name]
    return [name.replace("in_proj_", f"{third}.") for third in ("query", "key", "value")]


def snapshot(model: Model, prefix: str, pick: Callable[[Tensor], Tensor]) -> dict[str, Tensor]:
    found = {}
    for torch_name, weight in model.named_parameters():
        names = heed_names(torch_name)
        for name, part in zip(names, pick(weight).chunk(len(names)), strict=True):
            found[f"{prefix}.{name}"] = part.detach().clone()
    return found


def reference(pre_norm: bool) -> dict[str, Tensor]:
    torch.manual_seed(1)
    model = Model(pre_norm)
    tensors = {name: ids.int() for name, ids in BATCH.items()}
    tensors |= snapshot(model, "initial", lambda weight: weight)
    adam = torch.optim.Adam(model.parameters(), lr=0.01, betas=(0.9, 0.98), eps=1e-9)
    losses = []
    for step in range(10):
        adam.zero_grad()
        logits = model(BATCH["source"], BATCH["target_in"])
        loss = functional.cross_entropy(
            logits.flatten(0, 1),
            BATCH["target_out"].flatten(),
            ignore_index=PAD,
            label_smoothing=SMOOTHING,
        )
        loss.backward()
        if step == 0:
            tensors |= {"logits": logits.detach(), "loss": loss.detach()}
            tensors |= snapshot(model, "gradient", lambda weight: weight.grad)
        losses.append(loss.detach())
        adam.step()
    tensors["losses"] = torch.stack(losses)
    return tensors | snapshot(model, "trained", lambda weight: weight)


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    for norm in ("post", "pre"):
        file = Path(__file__).parent.parent / "data" / f"reference-{norm}.safetensors"
        save_file(reference(norm == "pre"), file, {"made_with": f"torch {torch.__version__}"})
