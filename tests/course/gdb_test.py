"""Runs the debugger as a learner would: python3 -m unittest tests/course/gdb_test.py"""

import re
import subprocess
import unittest
from pathlib import Path


def debug(lesson: int, commands: list[str]) -> str:
    options = [word for command in commands for word in ("-ex", command)]
    run = ["./run", "lesson", str(lesson), "--gdb", "-batch", "-nx", *options]
    return subprocess.run(run, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


class Debugger(unittest.TestCase):
    def test_the_session_in_lesson_2_goes_as_printed(self) -> None:
        page = Path("notebooks-md/02-autograd.md").read_text("utf-8")
        session = page.split("```gdb\n")[1].split("```")[0]
        output = debug(2, re.findall(r"^\(gdb\) (.*)", session, re.MULTILINE))
        values = re.compile(r"\$\d+ = .*")
        self.assertGreater(len(values.findall(session)), 5)
        self.assertEqual(values.findall(output), values.findall(session))

    def test_print_follows_a_view_s_strides(self) -> None:
        prints = [f"print {name}" for name in ("turned", "ends", "repeated")]
        output = debug(1, ["break Lesson::finish", "continue", "up", *prints])
        self.assertIn("$1 = float32 [3, 2] =\n[[1, 4],\n [2, 5],\n [3, 6]]\n", output)
        self.assertIn("$2 = float32 [2, 2] =\n[[1, 3],\n [4, 6]]\n", output)
        self.assertIn("$3 = float32 [2, 3] =\n[[10, 20, 30],\n [10, 20, 30]]\n", output)

    def test_a_tensor_that_points_outside_its_memory_is_not_read(self) -> None:
        spoil = "set var x.offset_ = 1000000"
        output = debug(1, ["break Lesson::finish", "continue", "up", "print x", spoil, "print x"])
        self.assertIn("$1 = float32", output)
        self.assertIn("$2 = <unreadable", output)
