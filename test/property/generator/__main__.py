"""Checks that random calls and statements do the same from a kernel as on the host.

Run it in test/property, as `python3 -m generator`. A case depends only on the seed, its number
and its kind, so `--first N --cases 1 --keep FOLDER` leaves a program with that case alone.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import TypeVar

from . import (canaries, graphs, pointers, printing, runner, scanning, sharing, signatures,
               statements)
from .case import WARP_SIZE, Case

KINDS = {
    "signatures": signatures.generate, "pointers": pointers.generate,
    "printf": printing.generate, "scanf": scanning.generate, "graphs": graphs.generate,
}
ROTATION = ["signatures", "pointers", "printf", "signatures", "pointers", "scanf"]
AnyCase = TypeVar("AnyCase", bound=runner.Numbered)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m generator", description=__doc__)
    add = parser.add_argument
    add("--compiler", default=str(runner.HEADERS.parents[1] / "build/bin/hostrpc-c++"))
    add("--seed", type=int, default=1)
    add("--cases", type=int, default=60, help="how many (default 60)")
    add("--first", type=int, default=0, help="the first case's number")
    add("--kind", choices=[*KINDS, "sharing", "statements"],
        help="only cases of this kind; graphs, sharing and statements are run only if named")
    add("--level", choices=list("0123s"), default="2", help="as in -O2, the default")
    add("--arch", default="cpu", help="cpu, the default, or sm_XX")
    add("--std", default="c++20", help="for statements: c++17, or c++20, the default")
    add("--openmp", action="store_true", help="for statements: target regions, not CUDA kernels")
    add("--plain-compiler", default="clang++-22", help="for statements: builds the host program")
    add("--build-only", action="store_true")
    add("--canaries", action="store_true", help="add cases that must be reported as wrong")
    add("--keep", type=Path, metavar="FOLDER", help="leave the program and its source there")
    options = parser.parse_args()
    if options.cases < 1 or options.first < 0:
        parser.error("--cases must be at least 1, and --first at least 0")
    return options


def make_case(seed: int, number: int, kind: str | None) -> Case:
    random = Random(f"{seed} {number}")
    case = Case(number, random, WARP_SIZE if random.random() < 0.25 else 1)
    KINDS[kind or ROTATION[number % len(ROTATION)]](case)
    return case


def build_and_run(
        options: argparse.Namespace, folder: Path, cases: list[AnyCase],
        build: Callable[[list[AnyCase], list[str], Path], bool]) -> dict[int, runner.Outcome] | int:
    """Returns the exit status if there are no outcomes."""
    program = folder.resolve() / "cases"
    compiler = [options.compiler, f"--offload-arch={options.arch}", f"-O{options.level}"]
    if not build(cases, compiler, program):
        print(f"seed {options.seed} does not build; --keep saves its source")
        return 1
    if options.build_only:
        return 0
    outcomes = runner.run(cases, program)
    if outcomes is None:
        print("no CUDA device")
        return runner.NO_DEVICE
    return outcomes


def check(options: argparse.Namespace, folder: Path) -> int:
    end = options.first + options.cases
    cases = [make_case(options.seed, number, options.kind) for number in range(options.first, end)]
    make_canaries = graphs.canaries if options.kind == "graphs" else canaries.generate
    wrong = make_canaries(end) if options.canaries else []
    everything = cases + [case for case, _ in wrong]
    outcomes = build_and_run(options, folder, everything, runner.build)
    if isinstance(outcomes, int):
        return outcomes

    failed = [case.number for case in cases if not outcomes[case.number].passed]
    for number in failed:
        print(f"case {number} failed: {outcomes[number].output}")
    missed = [message for case, message in wrong
              if outcomes[case.number].passed or message not in outcomes[case.number].output]
    for message in missed:
        print(f"a canary was not reported as '{message}'")
    print(f"seed {options.seed}, -O{options.level}: {len(failed)} of {len(cases)} cases failed",
          *failed)
    return 1 if failed or missed else 0


def check_sharing(options: argparse.Namespace, folder: Path) -> int:
    end = options.first + options.cases
    cases = [sharing.make_case(options.seed, number) for number in range(options.first, end)]
    everything = [*cases, sharing.make_canary(end)]
    outcomes = build_and_run(options, folder, everything, sharing.build)
    if isinstance(outcomes, int):
        return outcomes

    refused = [case for case in cases if case.may_be_refused and outcomes[case.number].was_refused]
    failed = [case for case in cases if not outcomes[case.number].passed and case not in refused]
    for case in failed:
        print(f"case {case.number} failed: {outcomes[case.number].output}", case.definitions(),
              case.source(), sep="\n")
    if outcomes[end].passed:
        print("the canary was not reported")
    print(f"seed {options.seed}, -O{options.level}: {len(failed)} of {len(cases)} cases failed, "
          f"and {len(refused)} were refused")
    return 1 if failed or outcomes[end].passed else 0


def main() -> int:
    options = parse_options()
    run = {"sharing": check_sharing, "statements": statements.check}.get(options.kind, check)
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        return run(options, options.keep)
    with tempfile.TemporaryDirectory() as folder:
        return run(options, Path(folder))


if __name__ == "__main__":
    sys.exit(main())
