"""The benchmarks of whole programs with OpenMP. Each shape is built in three ways."""

from pathlib import Path

from .programs import Program, cached, driver_command, plain_cuda_command, shared_runtime_flags
from .stages import SHAPES


def shape_programs(root: Path, build: Path, archs: list[str]) -> list[Program]:
    """None without LLVM's OpenMP runtime, which the native builds need."""
    if not (build / "lib/hostrpc/libhostrpc-openmp-hooks.a").exists():
        return []
    folder = root / "bench/program/shapes"
    # The results can be compared only if no build fuses a multiplication and an addition.
    unfused = "-ffp-contract=off"
    openmp = ["-O2", "-fopenmp", unfused]
    builds = {
        "device": (".c", [*driver_command(build, archs, "hostrpc-cc"), "--main-on-device", *openmp,
                          *shared_runtime_flags(archs)]),
        "native": (".c", [cached(build, "HOSTRPC_CLANG"), *openmp, "-O3"]),
        "cuda": (".cu", [*plain_cuda_command(build, archs), "-O3",
                         unfused if archs == ["cpu"] else "-fmad=false"]),
    }
    return [Program(f"shape.{name}.{kind}", [*command, str(folder / (name + suffix)), "-lm"],
                    sorted(folder.iterdir()))
            for name in SHAPES for kind, (suffix, command) in builds.items()]
