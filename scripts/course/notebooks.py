"""Brings the lessons' code, output and figures up to date. Run it as ./run notebooks."""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from scripts.course import compare, markdown, regions

LESSONS = Path("notebooks-md")
FIGURES = LESSONS / "figures"
# A directive, and the fenced block under it if there is one yet.
BLOCK = re.compile(
    r"^(<!-- (code|output): ([^\n]+?)(?: \| (varies|varies freely))? -->)\n"
    r"(?:```(?:cpp|text)\n(.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
IMAGE = re.compile(r"(?:<!-- (varies|varies freely) -->\n+)?!\[[^\]]*\]\(figures/([^)]+)\)")


class Fault(Exception):
    """Something that refreshing cannot mend."""


@dataclass
class Run:
    """What a lesson's program printed, by stage, and what it drew, by file name."""

    stages: dict[str, str] = field(default_factory=dict)
    figures: dict[str, str] = field(default_factory=dict)


def split_stages(output: str) -> dict[str, str]:
    output = re.sub(r"^Figure: .*\n", "", output, flags=re.MULTILINE)
    parts = re.split(r"^== (?:\d+\. (.*)|\d+ of \d+ claims held)\n", output, flags=re.MULTILINE)
    return {
        title: "\n".join(line.rstrip() for line in text.strip("\n").splitlines())
        for title, text in zip(parts[1::2], parts[2::2], strict=True)
        if title
    }


def run_lesson(number: str) -> Run:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        command = [f"build/examples/lesson_{number}", "--figures", folder]
        done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        if done.returncode != 0:
            raise Fault(f"its program failed, with status {done.returncode}:\n{done.stdout}")
        figures = {file.name: file.read_text("utf-8") for file in Path(folder).glob("*.svg")}
    print(f"lesson {int(number)} ran in {time.monotonic() - started:.1f} s", flush=True)
    return Run(split_stages(done.stdout), figures)


def code_for(request: str) -> str:
    """`FILE NAME`, or `FILE NAME and NAME…`."""
    file, _, names = request.partition(" ")
    if not Path(file).is_file():
        raise Fault(f"there is no file {file}")
    pieces = []
    for name in names.split(" and "):
        piece = regions.region(Path(file).read_text("utf-8"), name) if name else None
        if piece is None:
            raise Fault(f"{file} has no region or definition named '{name}'")
        pieces.append(piece)
    heading = "" if re.match(r"examples/\d", file) else f"// {file}\n"
    return heading + "\n\n".join(pieces)


def refresh_blocks(page: Path, text: str, run: Run) -> tuple[str, list[str]]:
    """The page with every block filled in anew, and how the old ones were stale."""
    stale = []
    quoted = [fence.span() for fence in markdown.FENCE.finditer(text)]

    def fill(block: re.Match[str]) -> str:
        if any(start < block.start() < stop for start, stop in quoted):
            return block[0]
        directive, kind, request, mode, old = block.groups(default="")
        old = old.removesuffix("\n")
        if kind == "code":
            new = code_for(request)
        elif request in run.stages:
            new = run.stages[request]
        else:
            raise Fault(f"its program has no stage '{request}', only {list(run.stages)}")
        if not (old == new if kind == "code" else compare.same_output(old, new, mode)):
            change = list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=0))
            place = f"{page}:{markdown.line_of(block)}"
            stale.append("\n    ".join([f"{place}: stale {kind}", *change[2:]]))
        return f"{directive}\n```{'cpp' if kind == 'code' else 'text'}\n{new}\n```\n"

    return BLOCK.sub(fill, text), stale


def refresh_figures(number: str, text: str, run: Run, write: bool) -> list[str]:
    modes = {name: mode for mode, name in IMAGE.findall(text)}
    if not modes or modes.keys() != run.figures.keys():
        raise Fault(
            f"it shows the figures {sorted(modes)}; its program draws {sorted(run.figures)}"
        )
    stale = []
    for name, new in run.figures.items():
        file = FIGURES / name
        if not name.startswith(f"{number}-"):
            raise Fault(f"the name of the figure {name} must start with {number}-")
        if write:
            file.write_text(new, "utf-8")
        elif not file.exists() or not compare.same_figure(
            file.read_text("utf-8"), new, modes[name]
        ):
            stale.append(f"{file}: stale figure")
    for file in FIGURES.glob(f"{number}-*"):
        if file.name not in modes:
            stale.append(f"{file}: no lesson draws this figure")
            if write:
                file.unlink()
    return stale


def process(page: Path, write: bool) -> list[str]:
    """Refreshes or checks one page, and returns what is still wrong with it."""
    old = text = page.read_text("utf-8")
    try:
        is_lesson = page.parent == LESSONS and page.name[:2].isdigit()
        run = run_lesson(page.name[:2]) if is_lesson else Run()
        text, stale = refresh_blocks(page, old, run)
        if is_lesson:
            stale += refresh_figures(page.name[:2], text, run, write)
    except Fault as fault:
        return [f"{page}: {fault}", *markdown.faults(page, old)]
    if not write:
        return stale + markdown.faults(page, old)
    if text != old:
        page.write_text(text, "utf-8")
    return markdown.faults(page, text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run notebooks", description=__doc__)
    parser.add_argument("numbers", metavar="NUMBER", type=int, nargs="*", help="default: all")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if stale")
    parser.add_argument("--docs", action="store_true", help="only the pages that are not lessons")
    parser.add_argument("--jobs", default="2", help="how many files to compile at once")
    options = parser.parse_args()

    lessons = {int(page.name[:2]): page for page in sorted(LESSONS.glob("[0-9][0-9]-*.md"))}
    for number in set(options.numbers) - lessons.keys():
        parser.error(f"there is no lesson {number}")
    pages = [lessons[number] for number in options.numbers or ([] if options.docs else lessons)]
    if pages:
        targets = [f"lesson_{page.name[:2]}" for page in pages]
        build = ["cmake", "--build", "build", "--parallel", options.jobs, "--target", *targets]
        if subprocess.run(build, stdout=sys.stderr, check=False).returncode != 0:
            return 1
    if options.docs or not options.numbers:
        pages += sorted([*Path().glob("*.md"), *Path().glob("*/README.md")])
        pages += sorted(set(Path("docs").rglob("*.md")) - set(pages))

    faults = [fault for page in pages for fault in process(page, write=not options.check)]
    print(*faults, sep="\n", end="\n" if faults else "")
    if options.check and any(": stale " in fault for fault in faults):
        print("./run notebooks refreshes what is stale. Then see that the prose still holds.")
    print(f"pages: {len(pages)}, faults: {len(faults)}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
