"""The training peer: heed's Transformer from stock PyTorch layers, tuned as far as they allow.

It uses fused Adam, flushes denormals, keeps freed memory, never projects padding onto the
vocabulary, and batches as heed does. It runs eagerly, since torch.compile made it slower.
Prints the target tokens a second over the second half of the steps, as JSON.
"""

import argparse
import ctypes
import json
import math
import random
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

PAD, BOS, EOS = 0, 1, 2
Pair = tuple[list[int], list[int]]


class Transformer(nn.Module):
    def __init__(self, vocab_size: int, args: argparse.Namespace) -> None:
        super().__init__()
        self.width, self.dropout = args.d_model, args.dropout
        shape = (args.d_model, args.heads, args.d_ff, args.dropout)
        self.embedding = nn.Embedding(vocab_size, args.d_model)
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(*shape, batch_first=True),
            args.layers,
            enable_nested_tensor=False,
        )
        self.decoder = nn.TransformerDecoder(
            nn.TransformerDecoderLayer(*shape, batch_first=True), args.layers
        )
        for module in self.modules():  # the paper drops only embeddings and sublayers' outputs
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0
            if isinstance(module, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
                module.dropout = nn.Identity()
        for weight in self.parameters():
            if weight.dim() > 1:
                nn.init.xavier_uniform_(weight)
        nn.init.normal_(self.embedding.weight, std=args.d_model**-0.5)
        angles = torch.arange(1024)[:, None] * 1e4 ** (-torch.arange(0, self.width, 2) / self.width)
        self.positions = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)

    def embed(self, ids: Tensor) -> Tensor:
        x = self.embedding(ids) * math.sqrt(self.width) + self.positions[: ids.shape[1]]
        return functional.dropout(x, self.dropout)

    def loss(self, batch: list[Pair], smoothing: float) -> Tensor:
        source = padded([[*source, EOS] for source, _ in batch])
        target = padded([[BOS, *target, EOS] for _, target in batch])
        memory = self.encoder(self.embed(source), src_key_padding_mask=source == PAD)
        states = self.decoder(
            self.embed(target[:, :-1]),
            memory,
            nn.Transformer.generate_square_subsequent_mask(target.shape[1] - 1),
            memory_key_padding_mask=source == PAD,
            tgt_is_causal=True,
        )
        labels = target[:, 1:].flatten()
        real = labels.nonzero()[:, 0]
        logits = functional.linear(states.flatten(0, 1)[real], self.embedding.weight)
        return functional.cross_entropy(logits, labels[real], label_smoothing=smoothing)


def padded(rows: list[list[int]]) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [PAD] * (width - len(row)) for row in rows])


def batches(pairs: list[Pair], budget: int) -> Iterator[list[Pair]]:
    """Epoch after epoch, in the order of text/batching.cpp, which leaves little padding."""

    def key(pair: Pair) -> tuple[int, int]:
        longest, lean = max(map(len, pair)) + 1, len(pair[0]) - len(pair[1])
        return longest, -lean if longest % 2 else lean

    rng = random.Random(1)
    while True:
        epoch: list[list[Pair]] = [[]]
        for pair in sorted(rng.sample(pairs, len(pairs)), key=key):
            if epoch[-1] and (len(epoch[-1]) + 1) * key(pair)[0] > budget:
                epoch.append([])
            epoch[-1].append(pair)
        yield from rng.sample(epoch, len(epoch))


def keep_freed_memory() -> None:
    """Stops glibc from unmapping large tensors, which would cost a fifth of the speed."""
    if sys.platform == "linux":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(-4, 0)  # M_MMAP_MAX
        mallopt(-1, -1)  # M_TRIM_THRESHOLD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("source", "target", "tokenizer"):
        parser.add_argument(f"--{flag}", type=Path, required=True)
    for flag in (
        "d-model",
        "heads",
        "layers",
        "d-ff",
        "batch-tokens",
        "warmup",
        "steps",
        "threads",
    ):
        parser.add_argument(f"--{flag}", type=int, required=True)
    for flag in ("lr", "dropout", "label-smoothing"):
        parser.add_argument(f"--{flag}", type=float, required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    keep_freed_memory()

    tokenizer = Tokenizer.from_file(str(args.tokenizer))
    sources, targets = (
        [tokenizer.encode(line).ids for line in file.read_text().splitlines()]
        for file in (args.source, args.target)
    )
    plan = list(
        islice(batches(list(zip(sources, targets, strict=True)), args.batch_tokens), args.steps)
    )
    model = Transformer(tokenizer.get_vocab_size(), args)
    adam = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True)

    half, started = args.steps // 2, 0.0
    for step, batch in enumerate(plan, 1):
        adam.param_groups[0]["lr"] = args.lr * min(step / args.warmup, (args.warmup / step) ** 0.5)
        adam.zero_grad()
        model.loss(batch, args.label_smoothing).backward()
        adam.step()
        if step == half:
            started = time.perf_counter()
    seconds = time.perf_counter() - started
    tokens = sum(len(target) + 1 for batch in plan[half:] for _, target in batch)
    print(json.dumps({"target_tokens_per_second": tokens / seconds}))


if __name__ == "__main__":
    main()
