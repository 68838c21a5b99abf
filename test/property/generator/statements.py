"""Builds random statements as kernels and as a plain host program, and compares what they do."""

import argparse
import difflib
import re
import subprocess
import sys
from pathlib import Path
from random import Random

from .grammar import Grammar
from .runner import HEADERS

TIME_LIMIT_SECONDS = 60
LINES_SHOWN = 16
LONGEST_CASE = 500  # Characters. The link's time grows with the number of calls.
# What only the kernel does, and a line that the comparison must then show.
CANARIES = {
    'if (kIsKernel) std::cout << "more";': "+more",
    "if (kIsKernel) options.steps[3] += 1;": "+options.steps:",
    "if (kIsKernel) a[3] += 1;": "+a:",
}
BODY = """\
  unsigned i = frame->i, j = frame->j, *cells = frame->cells;
  unsigned a[4] = {{frame->a[0], frame->a[1], frame->a[2], frame->a[3]}};
  Point p = frame->p;
  char word[8];
  for (int n = 0; n < 8; ++n) word[n] = frame->word[n];
  {{ {statement} }}
done:
  frame->i = i, frame->j = j, frame->p = p;
  for (int n = 0; n < 4; ++n) frame->a[n] = a[n];
  for (int n = 0; n < 8; ++n) frame->word[n] = word[n];
"""
# OpenMP has different rules for a region and for a function that it calls, so cases take turns.
FORMS = ["""\
KERNEL void case_{number}(Frame *frame) {{
#pragma omp target is_device_ptr(frame)
{{
{body}}}
}}
""", """\
DEVICE void body_{number}(Frame *frame) {{
{body}}}
KERNEL void case_{number}(Frame *frame) {{
#pragma omp target is_device_ptr(frame)
  body_{number}(frame);
}}
"""]


def make_statement(seed: int, number: int) -> str:
    random = Random(f"{seed} {number}")
    while True:
        grammar = Grammar.for_case(random)
        text = grammar.statements(random.choice([0, 0, 1, 2]), Grammar.statement).text
        if len(text) <= LONGEST_CASE:
            return text


def program_source(cases: dict[int, str]) -> str:
    lines = ['#include "statements.h"']
    for number, statement in cases.items():
        lines += [f'#line 1 "case_{number}"', FORMS[number % 2].format(
            number=number, body=BODY.format(statement=statement))]
    return "\n".join([
        *lines, '#line 1 "main"', "int main(int, char **argv) {", "  switch (atoi(argv[1])) {",
        *(f"    case {number}: return run_case(case_{number});" for number in cases),
        "  }", "  return 1;", "}\n"])


def build_errors(command: list[str], cases: dict[int, str], program: Path) -> str | None:
    source = program.with_suffix(".cpp")
    source.write_text(program_source(cases))
    done = subprocess.run([*command, "-w", "-fno-crash-diagnostics", f"-I{HEADERS}", str(source),
                           "-o", str(program)],
                          capture_output=True, text=True, errors="replace", check=False)
    return None if done.returncode == 0 else done.stderr


def blame(command: list[str], cases: dict[int, str], program: Path, errors: str) -> dict[int, str]:
    """Returns the case that the first error names. Failing that, as after a crash, it bisects."""
    if found := re.search(r"^(?=.*error).*?\bcase_(\d+):.*", errors, re.M):
        return {int(found[1]): found[0]}
    items = list(cases.items())
    middle = len(items) // 2
    for half in (dict(items[:middle]), dict(items[middle:])) if middle else ():
        if (fewer := build_errors(command, half, program)) is not None:
            return blame(command, half, program, fewer)
    return dict.fromkeys(cases, "\n".join(errors.splitlines()[:LINES_SHOWN]))


def build(command: list[str], cases: dict[int, str], program: Path) -> dict[int, str]:
    """Leaves out the cases that do not build, and returns the compiler's words for each."""
    failures: dict[int, str] = {}
    while True:
        rest = {number: text for number, text in cases.items() if number not in failures}
        if (errors := build_errors(command, rest, program)) is None:
            return failures
        if not failures and (always := build_errors(command, {}, program)) is not None:
            sys.exit(f"{always}the program does not build, even with no case")
        failures |= blame(command, rest, program, errors)


def output_of(program: Path, number: int) -> tuple[list[str], bool]:
    """Also returns whether the program ended well."""
    try:
        done = subprocess.run([program, str(number)], stdout=subprocess.PIPE, check=False,
                              stderr=subprocess.STDOUT, timeout=TIME_LIMIT_SECONDS)
    except subprocess.TimeoutExpired:
        return ["timed out"], False
    lines = done.stdout.decode(errors="replace").splitlines()
    return [*lines, f"status {done.returncode}"], done.returncode == 0


def difference(plain: Path, kernel: Path, number: int) -> str:
    wanted, is_sound = output_of(plain, number)
    if not is_sound:
        return "\n".join(["the plain program failed", *wanted[-5:]])
    lines = list(difflib.unified_diff(wanted, output_of(kernel, number)[0], "plain", "kernel", n=0,
                                      lineterm=""))
    # The last lines say how the program ended.
    if len(lines) > LINES_SHOWN:
        lines[LINES_SHOWN - 4:-3] = ["..."]
    return "\n".join(lines)


def check(options: argparse.Namespace, folder: Path) -> int:
    end = options.first + options.cases
    cases = {number: make_statement(options.seed, number) for number in range(options.first, end)}
    canaries = dict(enumerate(CANARIES, end)) if options.canaries else {}
    plain, kernel = folder.resolve() / "plain", folder.resolve() / "kernel"
    standard = f"-std={options.std}"
    failures = build([options.compiler, f"--offload-arch={options.arch}", f"-O{options.level}",
                      standard, "-fopenmp" if options.openmp else "-xcuda"],
                     cases | canaries, kernel)
    if not options.build_only:
        failures |= build([options.plain_compiler, standard], cases | canaries, plain)
        for number in (cases | canaries).keys() - failures.keys():
            if lines := difference(plain, kernel, number):
                failures[number] = lines

    failed = sorted(failures.keys() & cases.keys())
    for number in failed:
        print(f"seed {options.seed}, case {number} failed:", cases[number], failures[number], "",
              sep="\n")
    missed = [text for number, text in canaries.items()
              if CANARIES[text] not in failures.get(number, "") and not options.build_only]
    for text in missed:
        print(f"a canary was not reported: {text}")
    print(f"seed {options.seed}, -O{options.level}: {len(failed)} of {len(cases)} cases failed",
          *failed)
    return 1 if failed or missed else 0
