"""Runs heed and its peers in turn on the same work, and prints medians and ratios.

Nothing else should be running. docs/performance.md has the method and the latest figures.
"""

import argparse
import platform
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

from bench import bpe, cores, generation, processes, training, translation
from bench.harness import Setup, multi30k

PARTS = {
    "training": training.against_pytorch,
    "language": training.language_models,
    "translation": translation.against_ctranslate2,
    "generation": generation.against_llama_cpp,
    "qwen3": generation.qwen3,
    "int8": generation.cost_of_int8,
    "bpe": bpe.against_tokenizers,
    "scaling": training.scaling,
    "cores": cores.with_a_slow_worker,
    "processes": processes.against_ddp,
}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all. Or gpu, alone"
    )
    parser.add_argument("--data", type=Path, help="Multi30k's tok/ and raw/; by default downloaded")
    parser.add_argument("--model", type=Path, help="an English-German model; by default trained")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="hold heed and its peers to AVX2")
    args = parser.parse_args()
    if unknown := [part for part in args.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(PARTS)}")
    if args.threads < 1 or args.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")
    data = multi30k(args.data)

    peers = ", ".join(f"{name} {version(name)}" for name in ("torch", "ctranslate2", "tokenizers"))
    machine = processor() + (", held to AVX2" if args.avx2 else "")
    print(f"{machine}, {args.threads} threads, medians of {args.rounds}; {peers}")
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.parts or PARTS:
            PARTS[part](Setup(data, args.model, args.threads, args.rounds, Path(scratch)))


if __name__ == "__main__":
    main()
