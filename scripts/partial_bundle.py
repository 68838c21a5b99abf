"""Lays out a bundle for the CPU device that holds only the named end-to-end programs.

The programs are compiled where the whole bundle's are, so neither compiles one that the other has.
"""

import argparse
import shutil
import sys
from pathlib import Path

from bundle.cases import BundleError, find_cases, find_probes
from bundle.layout import write_runner_and_cases
from bundle.libraries import add_libraries
from bundle.programs import case_programs, compile_programs, cuda_toolkit, probe_program
from bundle.stages import DEVICE_PROBE, plan_stages

ROOT = Path(__file__).resolve().parents[1]
ARCHS = ["cpu"]


def lay_out(build: Path, bundle: Path, names: set[str]) -> None:
    # An earlier run's programs must not stand in for those that fail to build.
    shutil.rmtree(bundle, ignore_errors=True)
    cases = find_cases(ROOT, ARCHS)
    if unknown := names.difference(*(case.programs for case in cases)):
        raise BundleError(f"no case has the program {', '.join(sorted(unknown))}")
    for case in cases:
        case.levels = [level for name, level in case.programs.items() if name in names]
    cases = [case for case in cases if case.levels]
    probes = [probe for probe in find_probes(ROOT) if probe.name == DEVICE_PROBE]

    programs = [probe_program(probe, build, ARCHS) for probe in probes]
    programs += [program for case in cases for program in case_programs(case, build, ARCHS)]
    compiled = build / "gpu-check/compiled/hostrpc-check-cpu"
    compile_programs(programs, ARCHS, build, compiled)

    (bundle / "bin").mkdir(parents=True)
    for program in programs:
        shutil.copy(compiled / program.name, bundle / "bin")
    toolkit = cuda_toolkit(build)
    add_libraries(bundle, [build / "lib", toolkit / "lib64", toolkit / "lib"])
    write_runner_and_cases(bundle, cases, plan_stages(cases, probes, ARCHS), ARCHS,
                           commit="unknown (part of a bundle)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help="such as hello.O2")
    options = parser.parse_args()
    build = options.build.resolve()
    try:
        lay_out(build, build / "test/e2e/unpacked", set(options.programs))
    except BundleError as error:
        sys.exit(f"partial_bundle: {error}")


if __name__ == "__main__":
    main()
