#!/usr/bin/env python3
"""Trains small language models with heed, and checks that transformers and PEFT load them.

    pip install torch transformers peft
    python tests/reference/check_trained_models.py build/heed

Each model must give the validation loss that heed logged, within 1e-4. With a run's folder as a
second argument, only that run is checked; it needs --valid-text or --valid-chat.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from make_fine_tuning import DATA, chat_batch  # type: ignore[import-not-found]

ROOT = DATA.parents[1]


@torch.no_grad()
def validation_loss(model: Any, tokenizer: Any, settings: dict[str, Any]) -> float:
    if "valid-chat" in settings:
        lines = Path(settings["valid-chat"]).read_text(encoding="utf-8").splitlines()
        ids, labels = chat_batch(tokenizer, [json.loads(line)["messages"] for line in lines])
        return model(ids, labels=labels).loss.item()
    text = Path(settings["valid-text"]).read_bytes().decode()
    ids = torch.tensor(tokenizer(text, verbose=False).input_ids)
    windows = zip(*(part.split(settings["context"]) for part in (ids[:-1], ids[1:])), strict=True)
    loss = torch.nn.CrossEntropyLoss(reduction="sum")
    return sum(loss(model(x[None]).logits[0], y).item() for x, y in windows) / (len(ids) - 1)


def check(run: Path) -> None:
    settings = json.loads((run / "run.json").read_text())["settings"]
    expected = json.loads((run / "log.jsonl").read_text().splitlines()[-1])["valid_loss"]
    model, report = transformers.AutoModelForCausalLM.from_pretrained(run, output_loading_info=True)
    assert not any(report.values()), report
    models = {"transformers": model}
    if "lora" in settings:
        base = transformers.AutoModelForCausalLM.from_pretrained(
            settings["init"], dtype=torch.float32
        )
        models["PEFT"] = peft.PeftModel.from_pretrained(base, run / "adapter")
    tokenizer = transformers.AutoTokenizer.from_pretrained(run)
    for name, model in models.items():
        loss = validation_loss(model.eval(), tokenizer, settings)
        print(f"{run.name}: {loss:.6f} in {name}, and {expected:.6f} in heed")
        assert abs(loss - expected) < 1e-4


def main() -> None:
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    if len(sys.argv) > 2:
        return check(Path(sys.argv[2]))
    text = ["--text", ROOT / "docs/training.md", "--valid-text", ROOT / "README.md"]
    text += ["--context", "32"]
    chats = DATA / "fine-tuning/chat.jsonl"
    chat = ["--chat", chats, "--valid-chat", chats]
    new = ["--preset", "toy", *text]
    gpt2, llama = (["--init", DATA / "language-models" / name] for name in ("gpt2", "llama"))
    runs: dict[str, list[Any]] = {
        "new-llama": [*new, "--kv-heads", "2"],
        "new-gpt2": [*new, "--architecture", "gpt2"],
        "new-characters": [*new, "--tokens", "characters"],
        "tuned-llama": [*llama, *chat],
        "lora-llama": [*llama, *chat, "--lora", "4"],
        "lora-gpt2": [*gpt2, *text, "--lora", "4"],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, flags in runs.items():
            out = Path(folder) / name
            command = [sys.argv[1], "train", *flags, "--out", out, "--threads", "1"]
            command += ["--steps", "20", "--warmup", "2", "--lr", "0.01"]
            result = subprocess.run(command, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            check(out)


if __name__ == "__main__":
    main()
