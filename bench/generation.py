"""Running published language models, against llama.cpp built for this processor."""

import json
import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import (
    HEED,
    MEASURE,
    PEERS,
    ROOT,
    Result,
    Setup,
    median,
    print_table,
    published_model,
    run,
    run_json,
    take_turns,
)

MODELS = {"SmolLM2": "HuggingFaceTB/SmolLM2-135M", "GPT-2": "openai-community/gpt2"}
# heed's formats: the bytes that a weight takes, and llama.cpp's formats of that precision.
FORMATS = {
    "float32": (4, ["f32"]),
    "bfloat16": (2, ["bf16", "f16"]),
    "int8": (17 / 16, ["q8_0"]),
}
PARAMETERS = {"SmolLM2": 134.5e6, "GPT-2": 123.7e6}  # those that are read for each token
PROMPT, NEW, LONG_PROMPT = 512, 128, 2000


def llama_program() -> Path:
    """It lies in the folder of llama.cpp's source."""
    return Path(os.environ["HEED_LLAMA_BENCH"])


def gguf(model: str, kind: str) -> Path:
    source = llama_program().parent
    file = source / f"{model}-{kind}.gguf"
    if not file.exists():
        folder = published_model(MODELS[model])
        run([sys.executable, PEERS / "llama_cpp_convert.py", source, folder, kind, file])
    return file


def llama_bench(setup: Setup, file: Path, flash: str, *flags: object) -> Result:
    command = [llama_program(), "-m", file, "-t", setup.threads, "-fa", flash]
    started = time.perf_counter()
    output, memory = run([*command, "-r", 1, "-o", "json", *flags])
    speeds = {"generate" if row["n_gen"] else "prompt": row["avg_ts"] for row in json.loads(output)}
    return speeds | {"memory": memory, "seconds": time.perf_counter() - started}


def heed_speeds(setup: Setup, model: str, weights: str, prompt: int, new: int) -> Result:
    return run_json([MEASURE, setup.threads, "generate", MODELS[model], weights, prompt, new])


def heed_first_token(setup: Setup, model: str, weights: str) -> Result:
    """The whole program, which also loads the tokenizer and reads a word."""
    flags = ["--prompt", "The", "--max-tokens", 1, "--weights", weights, "--threads", setup.threads]
    started = time.perf_counter()
    run([HEED, "generate", MODELS[model], *flags])
    return {"seconds": time.perf_counter() - started}


def peer_results(setup: Setup, model: str, file: Path, flash: str) -> Result:
    bench = partial(llama_bench, setup, file, flash)
    result = bench("-p", 0, "-n", NEW)
    result["prompt"] = bench("-p", PROMPT, "-n", 0)["prompt"]
    result["seconds"] = bench("-p", 0, "-n", 1, "--no-warmup")["seconds"]
    if model == "SmolLM2":
        result["late"] = bench("-p", 0, "-n", 32, "-d", LONG_PROMPT)["generate"]
    return result


def heed_results(setup: Setup, model: str, weights: str) -> Result:
    speeds = partial(heed_speeds, setup, model, weights)
    result = speeds(1, NEW) | {"prompt": speeds(PROMPT, 1)["prompt"]}
    if model == "SmolLM2":
        result["late"] = speeds(LONG_PROMPT, 32)["generate"]
    return result | heed_first_token(setup, model, weights)


def row(setup: Setup, bandwidth: float, model: str, weights: str) -> list[str]:
    size, kinds = FORMATS[weights]
    choices = [(gguf(model, kind), flash) for kind in kinds for flash in ("on", "off")]
    ours, *peers = take_turns(
        setup.rounds,
        partial(heed_results, setup, model, weights),
        *(partial(peer_results, setup, model, *choice) for choice in choices),
    )

    def cell(key: str, digits: int = 0) -> str:
        """In each column, llama.cpp has whichever of its choices does best there."""
        if key not in ours[0]:
            return ""
        best = min if key in ("memory", "seconds") else max
        theirs, own = best(median(peer, key) for peer in peers), median(ours, key)
        return f"{theirs:.{digits}f} / {own:.{digits}f} = {own / theirs:.2f}×"

    share = median(ours, "generate") * size * PARAMETERS[model] / bandwidth
    speeds = [cell("generate"), f"{share:.0%}", cell("prompt"), cell("late")]
    return [f"{model}, {weights}", *speeds, cell("memory"), cell("seconds", 2)]


def against_llama_cpp(setup: Setup) -> None:
    bandwidth = run_json([MEASURE, setup.threads, "bandwidth"])["bytes"]
    print_table(
        "Language models, in tokens a second: llama.cpp / heed = heed's multiple. "
        f"Memory is read at up to {bandwidth / 1e9:.1f} GB/s.",
        [
            "model",
            f"generating {NEW}",
            "share of bandwidth",
            f"prompt of {PROMPT}",
            f"generating after {LONG_PROMPT:,}",
            "peak memory, MB",
            "first token, s",
        ],
        (row(setup, bandwidth, model, weights) for model in MODELS for weights in FORMATS),
    )


def perplexity_rows(setup: Setup) -> Iterator[list[str]]:
    for model, name in MODELS.items():
        published_model(name)
        command = [HEED, "perplexity", name, ROOT / "docs/paper.md", "--context", 1024, "--json"]
        command += ["--threads", setup.threads, "--weights"]
        exact, rounded = (run_json([*command, weights]) for weights in ("float32", "int8"))
        rise = rounded["perplexity"] / exact["perplexity"] - 1
        scores = [f"{result['perplexity']:.3f}" for result in (exact, rounded)]
        yield [model, f"{exact['tokens']:,}", *scores, f"{rise:+.2%}"]


def cost_of_int8(setup: Setup) -> None:
    header = ["model", "tokens", "float32", "int8", "change"]
    print_table("Perplexity on docs/paper.md.", header, perplexity_rows(setup))
