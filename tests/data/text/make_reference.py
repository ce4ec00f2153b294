#!/usr/bin/env python3
"""Writes the two JSON files beside it, with what `tokenizers` and sacreBLEU say of our sentences.

The tests compare heed with those files, and so need neither library.
"""

import importlib
import json
from pathlib import Path

HERE = Path(__file__).parent
WORD = r" ?[\p{L}\p{M}]+| ?\p{N}| ?[^\s\p{L}\p{M}\p{N}]+|\s"
VOCAB_SIZE = 420

GERMAN = [  # a hypothesis and its reference
    ("Der Hund läuft über die nasse Wiese.", "Ein Hund läuft über die nasse Wiese."),
    ("Sie zahlt 1.234,50 Euro für 2-3 Räder!", "Sie zahlt 1.234,50 € für 2-3 Fahrräder!"),
    ('Er rief: "Komm her", und ging (leise).', "Er rief: &quot;Komm her&quot; und ging leise."),
    ("Das Kind isst, isst und isst...", "Das Kind isst gern Äpfel, z.\u00a0B. rote."),
    ("", "Hier fehlt die Übersetzung."),
    ("Wie geht's der E-Mail-Adresse a@b.de?", "Wie geht's der E-Mail-Adresse?"),
    ("Ja", ""),
]
CHINESE = [
    ("我今天想去图书馆看书。", "我今天要去图书馆看书。"),
    ("他说：“Tom有3.5个苹果…”", "他说：“Tom有3个苹果。”"),
    ("𠀀𠀁是很少见的字, 对吗?", "𠀀𠀁是少见的字，对吗？"),
    (".5和5.", "0.5和5."),
    ("", "好"),
]
TEST_SETS = {
    "German": GERMAN,
    "Chinese": CHINESE,
    "too short for a 4-gram": [("Ja", "Ja"), ("gute Nacht", "gute Nacht")],
    "no 3-gram in common": [("a b x c d y", "a b c d")],
    "nothing in common": [("a b c d", "w x y z")],
    "empty hypotheses": [("", "ein Satz mit fünf Wörtern")],
    "all empty": [("", ""), ("", "")],
}
UNSEEN = ["  two  spaces\t", "e\u0301 😀\u3000²٣", "a@@ b c▁d <eos> <0x41>", " ", "Wiesenräder"]


def tokenizer_reference() -> dict[str, object]:
    hf = importlib.import_module("tokenizers")
    lines = [line for pair in GERMAN + CHINESE for line in pair]
    reserved = ["<pad>", "<bos>", "<eos>", *(f"<0x{byte:02X}>" for byte in range(256))]
    learner = hf.Tokenizer(hf.models.BPE(byte_fallback=True))
    learner.normalizer = hf.normalizers.Prepend(" ")
    learner.pre_tokenizer = hf.pre_tokenizers.Split(hf.Regex(WORD), "isolated")
    steps = [hf.decoders.ByteFallback(), hf.decoders.Fuse(), hf.decoders.Strip(" ", 1, 0)]
    learner.decoder = hf.decoders.Sequence(steps)
    options = {"vocab_size": VOCAB_SIZE, "min_frequency": 2, "show_progress": False}
    learner.train_from_iterator(lines, hf.trainers.BpeTrainer(special_tokens=reserved, **options))
    tokenizer = hf.Tokenizer.from_str(
        json.dumps(json.loads(learner.to_str()) | {"added_tokens": []})
    )
    tokenizer.save(str(HERE / "tokenizer.json"), pretty=False)
    ids = {line: tokenizer.encode(line).ids for line in lines + UNSEEN}
    return {"vocab_size": VOCAB_SIZE, "lines": lines, "ids": ids}


def scores(pairs: list[tuple[str, str]]) -> dict[str, object]:
    sacrebleu = importlib.import_module("sacrebleu")
    hypotheses, references = zip(*pairs, strict=True)
    result: dict[str, object] = {"hypotheses": hypotheses, "references": references}
    for name in ("13a", "zh", "none"):
        result[name] = sacrebleu.corpus_bleu(hypotheses, [references], tokenize=name).score
    result["chrf"] = sacrebleu.corpus_chrf(hypotheses, [references]).score
    return result


if __name__ == "__main__":
    reference = {
        "tokenizer": tokenizer_reference(),
        "metrics": {name: scores(pairs) for name, pairs in TEST_SETS.items()},
    }
    (HERE / "reference.json").write_text(json.dumps(reference, ensure_ascii=False) + "\n", "utf-8")
