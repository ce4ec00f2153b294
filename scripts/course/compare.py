"""Whether a page's output or figure still says what the program says, on any processor.

By default, numbers may differ by one in their last decimal. What `varies` is compared by its words
alone, and what `varies freely` is not compared.
"""

import re
from collections.abc import Callable

NUMBER = re.compile(r"([-+−]?(?:\d+(?:\.\d+)?(?:e[-+]?\d+)?|\b(?:nan|inf)\b))")
COLOUR = re.compile(r"#([0-9a-f]{6})\b")


def last_place(number: str) -> float:
    """What its last digit is worth: 0.01 for 2.50. A whole number is exact."""
    digits, _, exponent = number.partition("e")
    if "." not in digits and not exponent:
        return 0
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def agree(old: str, new: str, slack: Callable[[str], float]) -> bool:
    old_parts, new_parts = NUMBER.split(old), NUMBER.split(new)
    if [part.split() for part in old_parts[::2]] != [part.split() for part in new_parts[::2]]:
        return False
    for a, b in zip(old_parts[1::2], new_parts[1::2], strict=True):
        difference = abs(float(a.replace("−", "-")) - float(b.replace("−", "-")))
        if a != b and not difference <= 1.01 * max(slack(a), slack(b)):
            return False
    return True


def words(text: str) -> list[str]:
    return "".join(c if c.isalpha() else " " for c in NUMBER.sub(" ", text)).split()


def same_output(old: str, new: str, mode: str) -> bool:
    if mode == "varies freely":
        return bool(old)
    if mode == "varies":
        return words(old) == words(new)
    return agree(old, new, last_place)


def labels(svg: str) -> list[str]:
    texts = re.findall(r"<text\b[^>]*>(.*?)</text>", svg, re.DOTALL)
    return [re.sub(r"<[^>]*>", "", text) for text in texts]


def same_figure(old: str, new: str, mode: str) -> bool:
    if mode == "varies freely":
        return True
    old_text, new_text = "\n".join(labels(old)), "\n".join(labels(new))
    if mode == "varies":  # single letters are left out, since a tick may read 2k
        return {w for w in words(old_text) if w[1:]} == {w for w in words(new_text) if w[1:]}

    def as_numbers(svg: str) -> str:
        return COLOUR.sub(lambda colour: str(list(bytes.fromhex(colour[1]))), svg)

    # Beyond the labels, a pixel or a shade either way is rounding.
    return agree(old_text, new_text, last_place) and agree(
        as_numbers(old), as_numbers(new), lambda _: 1
    )
