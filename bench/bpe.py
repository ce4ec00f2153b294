"""Learning and applying BPE on raw Multi30k, against Hugging Face's tokenizers."""

import sys

from bench.harness import MEASURE, PEERS, Setup, median, print_table, run_json, take_turns


def against_tokenizers(setup: Setup) -> None:
    files = [setup.data / "raw/train.en", setup.data / "raw/train.de"]
    peer = [sys.executable, PEERS / "tokenizers_bpe.py", 8000, *files]
    sides = take_turns(
        setup.rounds,
        lambda: run_json(peer, {"RAYON_NUM_THREADS": str(setup.threads)}),
        lambda: run_json([MEASURE, setup.threads, "bpe", 8000, *files]),
    )
    if len(counts := {side[0]["tokens"] for side in sides}) > 1:
        sys.exit(f"the two sides did different work: they made {counts} tokens")
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    learn = [median(side, "learn") for side in sides]
    encode = [megabytes / median(side, "encode") for side in sides]
    print_table(
        "BPE with 8,000 tokens.",
        ["work", "tokenizers", "heed", "ratio"],
        [
            ["learning", *(f"{time:.3f} s" for time in learn), f"{learn[0] / learn[1]:.1f}×"],
            ["encoding", *(f"{rate:.1f} MB/s" for rate in encode), f"{encode[1] / encode[0]:.1f}×"],
        ],
    )
