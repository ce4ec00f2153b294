"""The BPE peer: Hugging Face's tokenizers, set up to learn the same merges as heed.

Usage: tokenizers_bpe.py VOCAB_SIZE FILE...   Prints the seconds to learn and to encode, as JSON.
"""

import json
import sys
import time
from pathlib import Path

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

WORD = r" ?[\p{L}\p{M}]+| ?\p{N}| ?[^\s\p{L}\p{M}\p{N}]+|\s"
RESERVED = ["<pad>", "<bos>", "<eos>", *(f"<0x{byte:02X}>" for byte in range(256))]


def main() -> None:
    lines = [line for file in sys.argv[2:] for line in Path(file).read_text().split("\n")[:-1]]
    tokenizer = Tokenizer(models.BPE(byte_fallback=True))
    tokenizer.normalizer = normalizers.Prepend(" ")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(WORD), "isolated")
    trainer = trainers.BpeTrainer(
        vocab_size=int(sys.argv[1]), min_frequency=2, special_tokens=RESERVED, show_progress=False
    )
    started = time.perf_counter()
    tokenizer.train_from_iterator(lines, trainer)
    learn = time.perf_counter() - started

    # heed does not search the text for reserved tokens, so the peer need not either.
    tokenizer = Tokenizer.from_str(
        json.dumps(json.loads(tokenizer.to_str()) | {"added_tokens": []})
    )
    started = time.perf_counter()
    encoded = tokenizer.encode_batch_fast(lines)
    encode = time.perf_counter() - started
    print(json.dumps({"learn": learn, "encode": encode, "tokens": sum(map(len, encoded))}))


if __name__ == "__main__":
    main()
