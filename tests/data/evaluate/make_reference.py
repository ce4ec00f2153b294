#!/usr/bin/env python3
"""Writes reference.json beside it, with what sacreBLEU and jiwer say of our sentences.

The tests compare heed with that file, and so need neither library.
"""

import importlib
import json
import random
import re
from pathlib import Path

HERE = Path(__file__).parent
Rows = list[tuple[str, ...]]  # a hypothesis, and then its references

TEST_SETS: dict[str, Rows] = {
    "three references": [
        (
            "the cat sat on the the mat.",
            "the cat is on the mat.",
            "a cat sat on it.",
            "the the the",
        ),
        ("a b c d e", "a b c d", "a b c d e f", "x"),  # two are equally near in length
        ("It rains, so we stay in.", "", "It rains, so we stay in.", "We stay in: it rains."),
        ("", "nothing came", "no output at all", "none"),
        ("one two", "three four five", "", "six"),
    ],
    "odd spaces": [
        (" Quoi\u00a0? deux  mots ", "Quoi ? deux mots"),
        ("a\tb \tc\u3000d\u00a0\u00a0e", "a b c d e\u00a0"),
        ("&amp; 3.5-4 <skipped> x", "& 3.5 - 4 x"),
    ],
    "Thai and emoji": [("ฉันชอบกินข้าว 😀", "ฉันชอบกินขนม 😀😀"), ("𠀀𠀁です。", "𠀀です。")],
    "longer than the reference": [("a b c d e f g", "a c")],
    "empty references": [("a b", ""), ("", "")],
}


def random_rows(count: int, references: int) -> Rows:
    """Few distinct words, so that n-grams repeat, in lines of up to several hundred characters."""
    rng = random.Random(references)

    def line() -> str:
        return " ".join(rng.choices(["a", "b", "ab", "ü", "水", "c."], k=rng.randrange(1, 140)))

    return [tuple(line() for _ in range(1 + references)) for _ in range(count)]


def lines_of(file: Path) -> list[str]:
    text = file.read_text("utf-8")
    return re.findall(r"<seg[^>]*>(.*)</seg>", text) or text.splitlines()


def error_rate(process_name: str, rate: str, rows: Rows) -> float:
    """jiwer takes one reference a sentence, so it gets the first that needs the fewest edits."""
    process = getattr(importlib.import_module("jiwer"), process_name)

    def closest(row: tuple[str, ...]) -> str:
        outputs = [process(reference, row[0]) for reference in row[1:]]
        edits = [out.substitutions + out.deletions + out.insertions for out in outputs]
        return row[1 + edits.index(min(edits))]

    output = process([closest(row) for row in rows], [row[0] for row in rows])
    return 100 * float(getattr(output, rate))


def scores(rows: Rows) -> dict[str, object]:
    sacrebleu = importlib.import_module("sacrebleu")
    hypotheses, *references = zip(*rows, strict=True)
    result: dict[str, object] = {"hypotheses": hypotheses, "references": references}
    for name in ("13a", "zh", "char", "none"):
        result[name] = sacrebleu.corpus_bleu(hypotheses, references, tokenize=name).score
    result["chrf"] = sacrebleu.corpus_chrf(hypotheses, references).score
    result["wer"] = error_rate("process_words", "wer", rows)
    result["cer"] = error_rate("process_characters", "cer", rows)
    return result


if __name__ == "__main__":
    sets = TEST_SETS | {"random": random_rows(8, 1), "random, two references": random_rows(6, 2)}
    for file in sorted(HERE.glob("*.hyp")):
        sets[file.stem] = list(zip(lines_of(file), lines_of(file.with_suffix(".ref")), strict=True))
    reference = {name: scores(rows) for name, rows in sets.items()}
    (HERE / "reference.json").write_text(json.dumps(reference, ensure_ascii=False) + "\n", "utf-8")
