"""Builds a program of cases, runs it, and collects each case's outcome."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from .case import Case, hidden_source, program_source, side_file

HEADERS = Path(__file__).resolve().parent.parent
NO_DEVICE = 77
TIME_LIMIT_SECONDS = 120
REFUSAL = re.compile(r"^hostrpc: error: \S+:\d+:\d+: host call to '.*': argument \d ", re.M)


class Outcome(NamedTuple):
    passed: bool
    output: str
    was_refused: bool = False


class Numbered(Protocol):
    number: int

    def source(self) -> str:
        """What to show of a case that ends the program."""


def build(cases: list[Case], compiler: list[str], program: Path) -> bool:
    source, contracts = program.with_suffix(".cu"), program.with_suffix(".contracts")
    source.write_text(program_source(cases))
    contracts.write_text(side_file(cases))
    # Random formats and layouts draw many warnings.
    common = [*compiler, "-std=c++20", "-w", f"-I{HEADERS}"]
    commands = [[*common, f"--hostrpc-contracts={contracts}", str(source), "-lcuda", "-o",
                 str(program)]]
    if any(case.hidden for case in cases):
        hidden, library = program.with_name("hidden.cpp"), str(program.with_name("libhidden.so"))
        hidden.write_text(hidden_source(cases))
        commands = [[*common, "-shared", "-fPIC", str(hidden), "-o", library],
                    [*commands[0], library]]
    return all(subprocess.run(command, check=False).returncode == 0 for command in commands)


def _run_from(program: Path, first: int) -> tuple[str, int | None]:
    try:
        done = subprocess.run([program, str(first)], stdout=subprocess.PIPE, check=False,
                              stderr=subprocess.STDOUT, timeout=TIME_LIMIT_SECONDS)
    except subprocess.TimeoutExpired as timeout:
        return (timeout.stdout or b"").decode(errors="replace"), None
    return done.stdout.decode(errors="replace"), done.returncode


def run(cases: Sequence[Numbered], program: Path) -> dict[int, Outcome] | None:
    """Starts the program again after each case that ends it. Returns None without a device."""
    outcomes: dict[int, Outcome] = {}
    while pending := [case for case in cases if case.number not in outcomes]:
        output, status = _run_from(program, pending[0].number)
        if status == NO_DEVICE:
            return None
        for case in pending:
            number = case.number
            found = re.search(rf"^RUN {number}\n(.*?)^(PASS|FAIL) {number}$", output, re.M | re.S)
            if not found:
                ending = "timed out" if status is None else f"ended with status {status}"
                last_words = output.rpartition(f"RUN {number}\n")[2]
                outcomes[number] = Outcome(
                    False, f"{last_words}the program {ending}\n{case.source()}\n",
                    status == 1 and REFUSAL.search(last_words) is not None)
                break
            outcomes[number] = Outcome(found[2] == "PASS", found[1])
    return outcomes
