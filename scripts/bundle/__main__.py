"""Builds a bundle from a build folder that is up to date."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .cases import BundleError, find_cases, find_probes
from .layout import add_info_and_headers, pack, write_runner_and_cases
from .libraries import add_libraries
from .programs import bench_program, case_programs, compile_programs, cuda_toolkit, probe_program
from .shapes import shape_programs
from .stages import plan_stages, require_room

ROOT = Path(__file__).resolve().parents[2]
# nvcc is slow. Between them, these use each kind of argument and both ways to call.
QUICK_NVCC_CASES = ("by_name", "header_calls")


def describe_commit() -> str:
    if (ROOT / ".git").exists() and shutil.which("git"):
        git = ["git", "-C", str(ROOT), "--no-optional-locks"]
        head = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True)
        if head.returncode == 0:
            changed = subprocess.check_output([*git, "status", "--porcelain"])
            return head.stdout.strip() + (" with uncommitted changes" if changed else "")
    return "unknown (not built from a git checkout)"


def build_bundle(build: Path, archs: list[str], one_level: bool) -> None:
    if "cpu" in archs and len(archs) > 1:
        raise BundleError("a bundle is either for GPUs or for the CPU device")
    name = "-".join(["hostrpc-check", *archs])
    bundle = build / "gpu-check" / name
    compiled = build / "gpu-check/compiled" / name
    shutil.rmtree(bundle, ignore_errors=True)

    cases = find_cases(ROOT, archs)
    probes = find_probes(ROOT)
    # Before any is left out, so that a quick build also notices a stage that has grown too long.
    if archs != ["cpu"]:
        require_room(plan_stages(cases, probes, archs))
    if one_level:
        cases = [case for case in cases if not case.nvcc_builds or case.route == "pass"
                 or case.name in QUICK_NVCC_CASES]
        for number, case in enumerate(cases):
            case.levels = [case.levels[number % len(case.levels)]]
    programs = [bench_program("hostrpc-bench", "", build, archs),
                bench_program("hostrpc-soak", "soak_", build, archs)]
    programs += [probe_program(probe, build, archs) for probe in probes]
    programs += shape_programs(ROOT, build, archs)
    programs += [program for case in cases for program in case_programs(case, build, archs)]
    compile_programs(programs, archs, build, compiled)

    (bundle / "bin").mkdir(parents=True)
    for program in programs:
        shutil.copy(compiled / program.name, bundle / "bin")
    if archs != ["cpu"]:
        # A quarter of a sample is the names of the static CUDA runtime.
        samples = [name for case in cases if case.is_sample for name in case.programs]
        subprocess.run(["strip", *samples], cwd=bundle / "bin", check=True)
        add_info_and_headers(bundle, build)
    toolkit = cuda_toolkit(build)
    add_libraries(bundle, [build / "lib", toolkit / "lib64", toolkit / "lib"])
    write_runner_and_cases(bundle, cases, plan_stages(cases, probes, archs), archs,
                           describe_commit())
    print(pack(bundle))
    print(f"To run it: tar xf {name}.tar.gz && {name}/run")


def architecture(name: str) -> str:
    if not re.fullmatch(r"cpu|sm_\d+[a-z]?", name):
        raise ValueError(name)
    return name


def main() -> None:
    parser = argparse.ArgumentParser(prog="gpu-check", description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--arch", type=architecture, nargs="+", action="extend")
    parser.add_argument("--list", action="store_true", help="only name the tests")
    parser.add_argument("--one-level", action="store_true", help="take the levels in turns, "
                        "and leave out some of nvcc's cases")
    options = parser.parse_args()
    archs = list(dict.fromkeys(options.arch or ["sm_90"]))
    try:
        if options.list:
            stages = plan_stages(find_cases(ROOT, archs), find_probes(ROOT), archs)
            print(*(test.name for stage in stages for test in stage.tests), sep="\n")
        else:
            build_bundle(options.build.resolve(), archs, options.one_level)
    except BundleError as error:
        sys.exit(f"gpu-check: {error}")


main()
