"""Training: against PyTorch and PEFT, and as threads, data, time and company vary."""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import (
    HEED,
    MEASURE,
    Result,
    Setup,
    flags,
    median,
    print_table,
    published_model,
    read_log,
    run,
    run_json,
    take_turns,
)

Settings = dict[str, Any]
SPEED = "target_tokens_per_second"
COLUMNS = ["PyTorch", "heed", "ratio to the best (range of the rounds)", "memory, MB"]
NAMES = ("d-model", "heads", "layers", "d-ff", "batch-tokens", "dropout", "steps")
WORK = {
    "toy": (64, 4, 2, 128, 512, 0.1, 300),
    "tiny": (128, 4, 4, 256, 4096, 0.3, 16),
    "base": (512, 8, 6, 2048, 2048, 0.1, 4),
}


def write_reverse_task(folder: Path) -> tuple[Path, Path]:
    rng = random.Random(1)
    rows = [rng.choices("0123456789", k=rng.randint(1, 12)) for _ in range(20_000)]
    source, target = folder / "reverse.source", folder / "reverse.target"
    source.write_text("".join(" ".join(row) + "\n" for row in rows))
    target.write_text("".join(" ".join(reversed(row)) + "\n" for row in rows))
    return source, target


def settings_for(name: str, setup: Setup) -> Settings:
    """What both sides are given: the same files, tokenizer, model and batch size."""
    if name == "toy":
        source, target = write_reverse_task(setup.scratch)
    else:
        source, target = setup.data / "tok/train.en", setup.data / "tok/train.de"
    tokenizer = setup.scratch / f"{source.name}.json"
    if not tokenizer.exists():
        run([HEED, "bpe", "learn", source, target, "--vocab-size", 8000, "--out", tokenizer])
    shared = {"lr": 1e-3, "warmup": 1000, "label-smoothing": 0.1, "threads": setup.threads}
    files = {"source": source, "target": target, "tokenizer": tokenizer}
    return dict(zip(NAMES, WORK[name], strict=True)) | shared | files


def train_heed(settings: Settings) -> Result:
    """The real `heed train`. Its speed is that of the second half of the steps, as for the peer."""
    own: Settings = {"valid-size": 0, "save-every": max(1, settings.get("steps", 0) // 2)}
    if "source" in settings:
        own["norm"] = "post"
    with tempfile.TemporaryDirectory() as folder:
        _, memory = run([HEED, "train", *flags(own | settings), "--out", folder])
        config = json.loads((Path(folder) / "config.json").read_text())
        return read_log(Path(folder))[-1] | {"memory": memory, "config": config}


def pytorch_runs(script: str, settings: Settings) -> dict[str, Callable[[], Result]]:
    """One for each build. On AMD's processors, MKL does not use its best instructions."""
    builds = {"MKL": Path(sys.executable)}
    if (other := Path(os.environ["HEED_PEERS"]) / "openblas/bin/python").exists():
        builds["OpenBLAS"] = other
    huge_pages = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # which heed asks for by itself
    command = ["-m", f"bench.peers.{script}", *flags(settings)]
    return {
        name: partial(run_json, [python, *command], huge_pages) for name, python in builds.items()
    }


@dataclass
class Comparison:
    heed: list[Result]
    peers: dict[str, list[Result]]  # by configuration

    def best_peer(self) -> list[Result]:
        return max(self.peers.values(), key=lambda results: median(results, SPEED))

    def cells(self) -> list[str]:
        """As COLUMNS names them."""
        ours, best = median(self.heed, SPEED), self.best_peer()
        ratios = [own[SPEED] / peer[SPEED] for own, peer in zip(self.heed, best, strict=True)]
        memory, their_memory = median(self.heed, "memory"), median(best, "memory")
        return [
            "; ".join(f"{name} {median(peer, SPEED):,.0f}" for name, peer in self.peers.items()),
            f"{ours:,.0f}",
            f"{ours / median(best, SPEED):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})",
            f"{their_memory:,.0f} / {memory:,.0f} = {memory / their_memory:.0%}",
        ]


def compare(setup: Setup, settings: Settings, peers: dict[str, Callable[[], Result]]) -> Comparison:
    heed, *others = take_turns(setup.rounds, partial(train_heed, settings), *peers.values())
    return Comparison(heed, dict(zip(peers, others, strict=True)))


def flops_per_token(config: Settings) -> float:
    """Six for each weight in a matrix: two forward and four backward. A target token is taken to
    come with one source token. Attention's own products, a few percent, are left out."""
    attention, feed_forward = 4 * config["d_model"] ** 2, 2 * config["d_model"] * config["d_ff"]
    layers = config["encoder_layers"] * (3 * attention + 2 * feed_forward)
    return 6.0 * (layers + config["vocab_size"] * config["d_model"])


def against_pytorch(setup: Setup) -> None:
    peak = run_json([MEASURE, setup.threads, "peak"])["flops"]

    def row(name: str) -> list[str]:
        settings = settings_for(name, setup)
        found = compare(setup, settings, pytorch_runs("pytorch_train", settings))
        share = flops_per_token(found.heed[0]["config"]) / peak
        shares = [f"{median(side, SPEED) * share:.0%}" for side in (found.best_peer(), found.heed)]
        return [name, *found.cells(), " / ".join(shares)]

    print_table(
        f"Training, in target tokens a second. The processor's peak is {peak / 1e9:.0f} GFLOP/s.",
        ["preset", *COLUMNS, "share of peak"],
        map(row, WORK),
    )


def language_model_rows(setup: Setup) -> Iterator[list[str]]:
    shared = {"lr": 1e-3, "weight-decay": 0.1, "clip-norm": 1, "threads": setup.threads}
    own = {"text": setup.data / "tok/val.en", "optimizer": "adam", "dropout": 0}
    script = "pytorch_language_model"

    gpt = shared | {"d-model": 128, "heads": 4, "layers": 4, "context": 64}
    gpt |= {"batch-tokens": 12 * 64, "steps": 120}
    peers = pytorch_runs(script, gpt)
    for build, compiled in pytorch_runs(script, gpt | {"compile": True}).items():
        peers[f"{build}, compiled"] = compiled
    by_characters = {"architecture": "gpt2", "tokens": "characters"}
    yield ["nanoGPT's CPU model", *compare(setup, gpt | own | by_characters, peers).cells()]

    model = published_model("HuggingFaceTB/SmolLM2-135M")
    lora = shared | {"init": model, "lora": 8, "context": 512, "batch-tokens": 512, "steps": 4}
    yield ["LoRA on SmolLM2-135M", *compare(setup, lora | own, pytorch_runs(script, lora)).cells()]


def language_models(setup: Setup) -> None:
    title = "Training language models with AdamW, in tokens a second."
    print_table(title, ["work", *COLUMNS], language_model_rows(setup))


def scaling_rows(setup: Setup) -> Iterator[list[str]]:
    for name in ("toy", "tiny"):
        settings = settings_for(name, setup)
        alone = train_heed(settings)[SPEED]
        one_thread = train_heed(settings | {"threads": 1})[SPEED]
        yield [f"{name} on {setup.threads} threads", f"{alone / one_thread:.2f}× the speed of one"]
        with ThreadPoolExecutor(2) as pool:
            speeds = [result[SPEED] / alone for result in pool.map(train_heed, [settings] * 2)]
        yield [
            f"two {name} runs at once",
            f"{speeds[0]:.2f}× and {speeds[1]:.2f}× the speed of one",
        ]

    # One epoch on a tenth of the corpus, ten epochs on that tenth, and one epoch on all of it.
    whole: Settings = settings_for("tiny", setup) | {"steps": 0, "epochs": 1, "save-every": 0}
    tenth = dict(whole)
    for side in ("source", "target"):
        tenth[side] = setup.scratch / f"tenth.{side}"
        tenth[side].write_text("".join(whole[side].read_text().splitlines(keepends=True)[::10]))
    seconds, memory = [], []
    for settings in (tenth, tenth | {"epochs": 10}, whole):
        started = time.perf_counter()
        memory.append(train_heed(settings)["memory"])
        seconds.append(time.perf_counter() - started)
    yield ["tiny, ten times the steps", f"{memory[0]:.0f} MB, then {memory[1]:.0f} MB"]
    yield ["tiny, ten times the corpus", f"{seconds[0]:.1f} s, then {seconds[2]:.1f} s"]

    for form, lengths in (("plain", (1024, 2048, 4096)), ("fused", (4096, 8192, 16384))):
        sizes = [
            run_json([MEASURE, setup.threads, "attention", length, form])["memory"]
            for length in lengths
        ]
        yield [
            f"{form} attention on {', '.join(map(str, lengths))} tokens",
            ", ".join(f"{size:,.0f} MB" for size in sizes),
        ]


def scaling(setup: Setup) -> None:
    print_table("How heed scales.", ["case", "result"], scaling_rows(setup))
