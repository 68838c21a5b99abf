"""Runs docs/tutorial.md as a reader would, with the hostrpc-c++ that is on the PATH.

In a `console` block, each line that starts with "$ " is a command, and the lines after it are its
output. A comment `<!-- varies: REGEX -->` just above the block says which parts of that output
differ from run to run. Every other fenced block is a file, named by the comment on its first line.
"""

import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(
    r"^(?:<!-- varies: (?P<varies>[^\n]+) -->\n)?```(?P<language>\w*)\n(?P<text>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
# The page mentions this note once, and otherwise reads the same with and without a GPU.
NO_GPU_NOTE = re.compile(r"^hostrpc-c\+\+: note: no GPU found.*\n", re.MULTILINE)


class Step(NamedTuple):
    command: str
    output: str
    varies: str | None

    def stable_part(self, output: str) -> str:
        # A number of another width also changes the padding of its column.
        return re.sub(rf" *(?:{self.varies})", " N", output) if self.varies else output


def files_of(page: str) -> dict[str, str]:
    texts = [block["text"] for block in BLOCK.finditer(page) if block["language"] != "console"]
    return {text.partition("\n")[0].lstrip("/# "): text for text in texts}


def steps_of(page: str) -> Iterator[Step]:
    for block in BLOCK.finditer(page):
        if block["language"] != "console":
            continue
        ahead, *steps = re.split(r"^\$ ", block["text"], flags=re.MULTILINE)
        if ahead:
            raise AssertionError(f"output with no command: {ahead}")
        for step in steps:
            command, _, output = step.partition("\n")
            yield Step(command, output, block["varies"])


def follow(page: str) -> int:
    """Returns how many commands ran. Fails at the first that does not do what the page shows."""
    environment = {key: text for key, text in os.environ.items() if not key.startswith("HOSTRPC_")}
    steps = list(steps_of(page))
    with tempfile.TemporaryDirectory(prefix="hostrpc-tutorial-") as folder:
        for name, text in files_of(page).items():
            Path(folder, name).write_text(text, "utf-8")
        for step in steps:
            done = subprocess.run(step.command, shell=True, cwd=folder, env=environment, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            output = NO_GPU_NOTE.sub("", done.stdout)
            if done.returncode != 0 or step.stable_part(output) != step.stable_part(step.output):
                raise AssertionError(f"$ {step.command}\nended with status {done.returncode} and "
                                     f"printed:\n{output}The page shows:\n{step.output}")
    return len(steps)


class TutorialTest(unittest.TestCase):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")

    def test_every_command_prints_what_the_page_shows(self) -> None:
        commands = self.page.count("\n$ ")
        self.assertGreater(commands, 0)
        self.assertEqual(follow(self.page), commands)

    def test_the_samples_are_the_files_on_the_page(self) -> None:
        samples = (ROOT / "samples/tutorial").iterdir()
        self.assertEqual({path.name: path.read_text("utf-8") for path in samples},
                         files_of(self.page))


class DriftTest(unittest.TestCase):
    page = ("```text\n# a.txt\n4 calls in 1.5 ms\n```\n\n<!-- varies: \\d+\\.\\d+ -->\n"
            "```console\n$ tail -n 1 a.txt\n4 calls in  22.75 ms\n```\n")

    def test_only_the_marked_parts_may_vary(self) -> None:
        self.assertEqual(follow(self.page), 1)
        for old, new in [("4 calls in 1", "5 calls in 1"), ("varies", "note"), ("-n 1", "-n 2")]:
            with self.subTest(new), self.assertRaisesRegex(AssertionError, "The page shows"):
                follow(self.page.replace(old, new))

    def test_a_command_must_succeed(self) -> None:
        with self.assertRaisesRegex(AssertionError, "status 3"):
            follow("```console\n$ exit 3\n```\n")

    def test_output_needs_a_command(self) -> None:
        with self.assertRaisesRegex(AssertionError, "no command"):
            follow("```console\n./hello\n```\n")
