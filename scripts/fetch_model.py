"""Downloads the files of a published model that heed reads. `./run model NAME` runs this.

A model's repository often holds the same weights in several formats, so each file is asked for by
its name. config.json comes first, so that a model which heed cannot run costs no large download.
"""

import json
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

OPTIONAL = ["generation_config.json", "tokenizer_config.json", "chat_template.jinja"]


def fetch_if_there(name: str, file: str) -> Path | None:
    try:
        return Path(hf_hub_download(name, file))
    except EntryNotFoundError as error:
        if isinstance(error, FileNotFoundError):  # no connection, so the file may well exist
            raise
        return None


def fetch(name: str, file: str) -> Path:
    path = fetch_if_there(name, file)
    if path is None:
        raise ValueError(f"it has no {file}")
    return path


def fetch_model(name: str) -> Path:
    config = fetch(name, "config.json")
    kind = json.loads(config.read_bytes()).get("model_type")
    if kind not in ("gpt2", "llama"):
        raise ValueError(f"its model_type is {kind!r}, but heed runs only 'gpt2' and 'llama'")
    fetch(name, "tokenizer.json")
    for file in OPTIONAL:
        fetch_if_there(name, file)
    if fetch_if_there(name, "model.safetensors") is None:
        index = fetch_if_there(name, "model.safetensors.index.json")
        if index is None:
            raise ValueError("it has no weights in the safetensors format")
        for shard in sorted(set(json.loads(index.read_bytes())["weight_map"].values())):
            fetch(name, shard)
    return config.parent


if __name__ == "__main__":
    try:
        print(fetch_model(sys.argv[1]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # the client's errors have no common base
        sys.exit(f"./run: cannot get {sys.argv[1]}: {error}")
