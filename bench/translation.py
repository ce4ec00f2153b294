"""Translating Multi30k's test2016, against CTranslate2 on the same weights."""

import sys
from functools import partial
from itertools import product
from pathlib import Path

from bench.harness import (
    HEED,
    MEASURE,
    PEERS,
    Result,
    Setup,
    evaluate,
    flags,
    median,
    print_table,
    run,
    run_json,
    take_turns,
)

BATCH_SIZES = (32, 128)  # the peer gets the better of these
FORMATS = ("float32", "int8")


def model_for(setup: Setup) -> Path:
    """The model given, or else one trained here for five epochs."""
    if setup.model is not None:
        return setup.model
    tok, folder = setup.data / "tok", setup.scratch / "model"
    files = {"source": tok / "train.en", "target": tok / "train.de", "out": folder}
    run([HEED, "train", *flags(files), "--preset", "tiny", "--epochs", 5])
    return folder


def against_ctranslate2(setup: Setup) -> None:
    model = model_for(setup)
    source, reference = setup.data / "tok/test2016.en", setup.data / "tok/test2016.de"
    lines = source.read_text().splitlines(keepends=True)
    sample, few = setup.scratch / "sample.en", setup.scratch / "few.en"
    sample.write_text("".join(lines[::4]))
    few.write_text("".join(lines[::32]))

    def peer(file: Path, beam: int, size: int, workers: int, mkl: bool, weights: str) -> Result:
        options = {"beam": beam, "batch-size": size, "workers": workers, "weights": weights}
        options["threads-each"] = setup.threads // workers
        command = [sys.executable, PEERS / "ctranslate2_translate.py", model, file, *flags(options)]
        return run_json(command, {"CT2_USE_MKL": "1"} if mkl else {})

    def quality(results: list[Result]) -> str:
        outputs = results[0]["outputs"]
        words = sum(len(output.split()) for output in outputs) / len(outputs)
        return f"{evaluate(outputs, reference)['bleu']:.2f}, {words:.2f}"

    def row(beam: int, batched: bool) -> list[str]:
        trial = source if batched else sample
        # First the library and the format, on a few sentences, since some are very slow.
        size, kinds = BATCH_SIZES[0] if batched else 1, product((False, True), FORMATS)
        times = {kind: peer(few, beam, size, 1, *kind)["seconds"] for kind in kinds}
        choices = [
            (size, workers, *kind)
            for size in (BATCH_SIZES if batched else (1,))
            for workers in sorted({1, setup.threads})
            for kind, seconds in times.items()
            if seconds < 2 * min(times.values())
        ]
        best = min(choices, key=lambda choice: peer(trial, beam, *choice)["seconds"])
        heed_size = 32 if batched else 1  # 32 is the default of `heed translate`
        heed = [MEASURE, setup.threads, "translate", model, source, beam, heed_size]
        sides = take_turns(
            setup.rounds,
            partial(peer, source, beam, *best),
            *(partial(run_json, [*heed, weights]) for weights in FORMATS),
        )
        theirs, *ours = [len(side[0]["outputs"]) / median(side, "seconds") for side in sides]
        search = "greedy" if beam == 1 else f"beam {beam}"
        size, workers, mkl, weights = best
        return [
            f"{search}, {'batched' if batched else 'one at a time'}",
            f"{theirs:,.0f}",
            *(f"{speed:,.0f} = {speed / theirs:.2f}×" for speed in ours),
            " / ".join(map(quality, sides)),
            f"{weights}, {workers} × {setup.threads // workers} threads, batch {size}"
            + (", MKL" if mkl else ""),
        ]

    print_table(
        "Translation, in sentences a second.",
        [
            "search",
            "CTranslate2",
            *(f"heed, {weights}" for weights in FORMATS),
            "BLEU, words a line",
            "CTranslate2's best",
        ],
        (row(beam, batched) for beam in (5, 1) for batched in (True, False)),
    )
