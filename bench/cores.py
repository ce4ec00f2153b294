"""Fast and slow cores: what heed gains by giving faster threads more of each operation."""

from collections.abc import Iterator
from functools import partial

from bench.harness import MEASURE, Setup, median, print_table, published_model, run_json, take_turns


def rows(setup: Setup) -> Iterator[list[str]]:
    model = published_model("HuggingFaceTB/SmolLM2-135M")
    work: dict[str, list[object]] = {
        "training toy": ["train", 64, 2, 13, 32, 300],
        "training tiny": ["train", 128, 4, 8000, 256, 6],
        "SmolLM2-135M, generating in int8": ["generate", model, "int8", 16, 128],
    }
    modes = [[], ["equal"], ["slowed"], ["slowed", "equal"]]
    for name, command in work.items():
        sides = [partial(run_json, [MEASURE, setup.threads, *mode, *command]) for mode in modes]
        balanced, equal, slowed, slowed_equal = (
            median(results, str(command[0])) for results in take_turns(setup.rounds, *sides)
        )
        yield [name, *(f"{speed / equal:.2f}×" for speed in (balanced, slowed_equal, slowed))]


def with_a_slow_worker(setup: Setup) -> None:
    print_table(
        "Speed, as a multiple of that with equal shares on equal cores.",
        ["work", "balanced", "one worker slowed: equal shares", "one worker slowed: balanced"],
        rows(setup),
    )
