"""Searches every state of a model, and passes if the result is the expected one."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = Path(__file__).resolve().parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("macros", nargs="*", metavar="NAME[=VALUE]", help="see the model")
    parser.add_argument("--model", default="ring", help="a file beside this one, less its .pml")
    parser.add_argument("--breaks", metavar="PROPERTY", help="pass only if this is violated")
    parser.add_argument("--depth", type=int, default=10_000, help="the most steps in a run")
    parser.add_argument("--megabytes", type=int, default=1024, help="the verifier's memory")
    parser.add_argument("--optimise", action="store_true", help="pays off in a long search")
    parser.add_argument("--spin", default="spin")
    parser.add_argument("--cc", default="cc")
    return parser.parse_args()


def run(command: list[str], folder: str) -> str:
    done = subprocess.run(command, cwd=folder, text=True, capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}{done.stderr}FAILED: {command[0]} returned {done.returncode}")
    return done.stdout


def search(options: argparse.Namespace) -> str:
    """Returns the verifier's report."""
    macros = options.macros + ([f"ONLY={options.breaks}"] if options.breaks else [])
    with tempfile.TemporaryDirectory() as folder:
        run([options.spin, f"-P{options.cc} -E -x c", *(f"-D{macro}" for macro in macros),
             "-a", str(MODELS / f"{options.model}.pml")], folder)
        # Partial order reduction is not sound with the `provided` clause that kills lanes.
        run([options.cc, "-O1" if options.optimise else "-O0", "-w", "-DSAFETY", "-DNOREDUCE",
             "-DNOFAIR", f"-DMEMLIM={options.megabytes}", "pan.c", "-o", "pan"], folder)
        # -E: the model has its own assertion about the states in which nothing can move.
        return run(["./pan", "-E", "-n", "-w22", f"-m{options.depth}"], folder)


def find_fault(report: str, breaks: str | None) -> str | None:
    violation = re.search(r"assertion violated (.*) \(at depth", report)
    if violation:
        return None if violation[1] == breaks else f"{violation[1]} is violated"
    if re.search(r"depth too small|MEMLIM bound|out of memory|Search not completed", report):
        return "the search was not exhaustive"
    if not re.search(r"errors: 0$", report, re.MULTILINE):
        return "the verifier reports an error"
    return f"{breaks} holds" if breaks else None


def main() -> None:
    options = parse_arguments()
    report = search(options)
    print(report)
    if fault := find_fault(report, options.breaks):
        sys.exit(f"FAILED: {fault}")


if __name__ == "__main__":
    main()
