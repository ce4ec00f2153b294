"""Executes heed.ipynb from top to bottom, and then its exercise again with the solution."""

import html
import unittest
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[2]


def shown(cell):
    parts = [part for out in cell.get("outputs", []) for part in out.get("data", {}).values()]
    return "".join([out.get("text", "") for out in cell.get("outputs", [])] + parts)


class NotebookTest(unittest.TestCase):
    def test_from_top_to_bottom(self):
        notebook = nbformat.read(ROOT / "heed.ipynb", as_version=4)
        nbformat.validate(notebook)
        cells = {cell.id: cell for cell in notebook.cells}
        solution = next(ROOT.glob("examples/exercises/solutions/06_*.hpp")).read_text()
        solution = solution.replace("namespace solution", "namespace exercise")
        first_line = cells["answer"].source.splitlines()[0]
        solved = nbformat.v4.new_code_cell(cells["check"].source)
        notebook.cells += [nbformat.v4.new_code_cell(f"{first_line}\n{solution}"), solved]
        stub = next(ROOT.glob("examples/exercises/06_*.hpp")).read_text()
        self.assertIn(stub[stub.index("#pragma once") :].strip(), cells["answer"].source)

        NotebookClient(notebook, timeout=3600, resources={"metadata": {"path": ROOT}}).execute()

        self.assertIn("8 2 8 1 7 2", shown(cells["translate"]))
        for name in ("explorer", "gpt-explorer"):
            self.assertIn(html.escape("<title>heed explain</title>"), shown(cells[name]))
            self.assertIn(html.escape('<base href="about:srcdoc">'), shown(cells[name]))
        self.assertRegex(shown(cells["curves"]), r"(?s)<svg.*>validation<")
        self.assertGreater(len(shown(cells["generate"])), 200)
        self.assertIn("Exercise 6", shown(cells["check"]))
        self.assertNotIn("Solved", shown(cells["check"]))
        self.assertIn("Solved", shown(solved))
