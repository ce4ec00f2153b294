"""Tests of ./run notebooks: python3 -m unittest tests/course/notebooks_test.py"""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path

from scripts.course import compare, markdown, notebooks, regions

SOURCE = """\
namespace heed {

int caller() {
  return twice(1);
}

/// Doubles. A brace in a comment: }
int twice(int x) {
  print("}");
  return 2 * x;
}

double twice(double x,
             double y) { return 2 * x; }

/// A point.
struct Point {
  int x() const { return 0; }
};

int main() {
  // [sum]
  int a = 1;
  // [end]
}

}  // namespace heed
"""


class Regions(unittest.TestCase):
    def test_a_definition_comes_with_its_comment_and_a_call_is_none(self) -> None:
        lines = SOURCE.splitlines()
        self.assertEqual(regions.region(SOURCE, "twice"), "\n".join(lines[6:11]))
        self.assertEqual(regions.region(SOURCE, "twice(double"), "\n".join(lines[12:14]))
        self.assertEqual(regions.region(SOURCE, "Point"), "\n".join(lines[15:19]))
        self.assertEqual(regions.region(SOURCE, "x"), "int x() const { return 0; }")
        self.assertIsNone(regions.region(SOURCE, "print"))

    def test_markers_name_a_region_and_are_never_shown(self) -> None:
        self.assertEqual(regions.region(SOURCE, "sum"), "int a = 1;")
        self.assertEqual(regions.region(SOURCE, "main"), "int main() {\n  int a = 1;\n}")


class Comparing(unittest.TestCase):
    def test_only_the_last_decimal_may_differ(self) -> None:
        self.assertTrue(compare.same_output("loss  0.278", "loss 0.277", ""))
        self.assertTrue(compare.same_output("[-0.00]", "[ 0.00]", ""))
        for new in "loss 0.276 at 3", "loss 0.278 at 4", "loss nan at 3", "gain 0.278 at 3":
            self.assertFalse(compare.same_output("loss 0.278 at 3", new, ""), new)

    def test_what_varies_is_compared_by_its_words(self) -> None:
        self.assertTrue(compare.same_output("loss 0.2, 10⁻¹²", "loss -3e-07, 10⁻¹⁴", "varies"))
        self.assertFalse(compare.same_output("loss 0.2", "gain 0.2", "varies"))

    def test_a_figure_may_move_by_a_pixel_or_a_shade(self) -> None:
        old = '<rect x="10.2" fill="#0810a0"/><text>loss 3</text>'
        self.assertTrue(compare.same_figure(old, old.replace("a0", "9f").replace(".2", ".9"), ""))
        for before, after in ("10.2", "14"), ("a0", "00"), ("loss 3", "loss 4"):
            self.assertFalse(compare.same_figure(old, old.replace(before, after), ""), after)
            self.assertTrue(compare.same_figure(old, old.replace(before, after), "varies"), after)
        self.assertFalse(compare.same_figure(old, old.replace("loss", "gain"), "varies"))


class Markdown(unittest.TestCase):
    def faults(self, text: str) -> list[str]:
        return markdown.faults(Path("docs/page.md"), text)

    def test_good_links_and_formulas_pass(self) -> None:
        page = (
            "# Why √d_k? `Code` too\n[a](#why-d_k-code-too) [b](writing-lessons.md#the-page)\n"
            "[c](https://example.com) `[d](none)` $`\\frac{a}{b}`$, ``$`\\nope`$``\n"
            "```sh\necho $HOME [e](none)\n```\n"
        )
        self.assertEqual(self.faults(page), [])

    def test_each_fault_is_found_on_its_line(self) -> None:
        for text in (
            "[a](none.md)",
            "[a](writing-lessons.md#none)",
            '<img src="none.svg">',
            "$x$",
            r"$`\operatorname{f}`$",
            r"$`\frac{a}{b`$",
            "$`a<b`$",
            "the $`i`$th",
            "| $`|x|`$ |",
            "```math\n\\text{d_k}\n```",
        ):
            self.assertRegex("".join(self.faults("\n" + text)), r"^docs/page\.md:2: ", text)


class Pages(unittest.TestCase):
    """A course of one lesson, whose program is a shell script."""

    page = Path("notebooks-md/01-a.md")

    def setUp(self) -> None:
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        self.enterContext(contextlib.redirect_stdout(io.StringIO()))
        Path("notebooks-md/figures").mkdir(parents=True)
        Path("build/examples").mkdir(parents=True)
        Path("a.cpp").write_text("int one() { return 1; }\n")
        self.page.write_text(
            "<!-- code: a.cpp one -->\n\n<!-- output: Sum -->\n\n![A](figures/01-a.svg)\n"
        )
        self.program()
        self.assertEqual(notebooks.process(self.page, write=True), [])

    def program(self, output: str = "2", figure: str = "old", status: int = 0) -> None:
        script = Path("build/examples/lesson_01")
        script.write_text(
            f"#!/bin/sh\necho '== 1. Sum\n{output}\nFigure: somewhere'\n"
            f"echo '<text>{figure}</text>' >\"$2/01-a.svg\"\nexit {status}\n"
        )
        script.chmod(0o755)

    def check(self) -> str:
        before = self.page.read_text()
        faults = notebooks.process(self.page, write=False)
        self.assertEqual(self.page.read_text(), before)
        return "\n".join(faults)

    def test_a_refreshed_page_is_filled_in_and_passes(self) -> None:
        self.assertIn("```cpp\n// a.cpp\nint one() { return 1; }\n```", self.page.read_text())
        self.assertIn("```text\n2\n```", self.page.read_text())
        self.assertEqual(self.check(), "")

    def test_changed_code_output_and_figures_are_stale_until_refreshed(self) -> None:
        Path("a.cpp").write_text("int one() { return 2; }\n")
        self.program(output="3", figure="new")
        self.assertRegex(self.check(), "(?s)stale code.*stale output.*stale figure")
        notebooks.process(self.page, write=True)
        self.assertEqual(self.check(), "")

    def test_a_failed_claim_or_a_lost_definition_is_a_fault(self) -> None:
        self.program(status=1)
        self.assertIn("its program failed", self.check())
        self.program()
        Path("a.cpp").write_text("")
        self.assertIn("no region or definition named 'one'", self.check())
