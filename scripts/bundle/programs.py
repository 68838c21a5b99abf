"""Compiles a bundle's programs, through Ninja so that only what changed is built again."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .cases import BundleError, Case, Probe


@dataclass
class Program:
    name: str
    command: list[str]  # All but the output.
    inputs: list[Path]


def _headers_under(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("*.h"), *folder.rglob("*.cuh")])


def shared_runtime_flags(archs: list[str]) -> list[str]:
    return [] if archs == ["cpu"] else ["-lcudart"]


def cached(build: Path, name: str) -> str:
    cache = (build / "CMakeCache.txt").read_text()
    return str(re.findall(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[0])


def cuda_toolkit(build: Path) -> Path:
    return Path(cached(build, "HOSTRPC_CUDA_PATH"))


def driver_command(build: Path, archs: list[str], name: str = "hostrpc-c++") -> list[str]:
    return [str(build / "bin" / name), *(f"--offload-arch={arch}" for arch in archs)]


def _plain_nvcc_command(build: Path, archs: list[str]) -> list[str]:
    toolkit = cuda_toolkit(build)
    return [str(toolkit / "bin/nvcc"),
            *(f"-L{toolkit}/{folder}" for folder in ("lib64", "lib64/stubs", "lib/stubs")),
            *(f"-gencode=arch={arch.replace('sm', 'compute')},code={arch}" for arch in archs)]


def _nvcc_command(case: Case, build: Path, archs: list[str]) -> list[str]:
    command = _plain_nvcc_command(build, [] if case.route == "nvrtc" else archs)
    command += [f"-I{build}/include", f"-L{build}/lib", "-lhostrpc"]
    if case.route == "nvrtc":
        return [*command, "-cudart=none", "-lnvrtc", "-lcuda"]
    return command if case.is_sample else [*command, "-cudart=shared"]


def case_programs(case: Case, build: Path, archs: list[str]) -> list[Program]:
    sources = [case.source, *case.more_sources]
    if case.source.suffix == ".c":
        command = [*driver_command(build, archs, "hostrpc-cc"), "--main-on-device"]
        flags = [*_flags_for_the_pass(case, archs), "-lm"]
    elif case.driver == "hostrpc-nvcc":
        command = ["env", f"HOSTRPC_ARCH={','.join(archs)}", str(build / "bin" / case.driver)]
        flags = _flags_for_the_pass(case, archs)
    elif case.route == "pass":
        command, flags = driver_command(build, archs), _flags_for_the_pass(case, archs)
    else:
        command, flags = _nvcc_command(case, build, archs), case.flags
    inputs = sources + case.contract_files + _headers_under(case.source.parent)
    return [
        Program(name, [*command, f"-O{level}", *map(str, sources), *flags], inputs)
        for name, level in case.programs.items()
    ]


def _flags_for_the_pass(case: Case, archs: list[str]) -> list[str]:
    # The static CUDA runtime would add 1 MB to each test.
    chooses_runtime = case.is_sample or case.driver == "hostrpc-nvcc"
    runtime = [] if chooses_runtime else shared_runtime_flags(archs)
    flags = [*case.flags, *runtime, *(["--hostrpc-hostile"] if case.is_hostile(archs) else [])]
    return [*(f"--hostrpc-contracts={path}" for path in case.contract_files), *flags]


def plain_cuda_command(build: Path, archs: list[str]) -> list[str]:
    """For a GPU, it uses no part of libhostrpc. Only hostrpc-c++ builds for the CPU device."""
    if archs == ["cpu"]:
        return driver_command(build, archs)
    return [*_plain_nvcc_command(build, archs), "-cudart=shared"]


def probe_program(probe: Probe, build: Path, archs: list[str]) -> Program:
    command = [*plain_cuda_command(build, archs), "-O2", "-std=c++20", str(probe.source), "-lcuda"]
    return Program(probe.name, command, [probe.source, *_headers_under(probe.source.parent)])


def bench_program(name: str, recipe: str, build: Path, archs: list[str]) -> Program:
    """Follows a recipe that bench/CMakeLists.txt leaves in the build folder."""
    arguments = (build / f"bench/{recipe}arguments.txt").read_text().splitlines()
    inputs = [Path(line) for line in (build / f"bench/{recipe}inputs.txt").read_text().splitlines()]
    return Program(name, driver_command(build, archs) + arguments + shared_runtime_flags(archs),
                   inputs)


def _escape_paths(paths: Iterable[Path]) -> str:
    return " ".join(
        str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:") for path in paths
    )


def compile_programs(programs: list[Program], archs: list[str], build: Path, folder: Path) -> None:
    """Builds each program as `folder`/name."""
    drivers = build / "bin/hostrpc-c++", build / "bin/hostrpc-nvcc"
    toolchain = [*drivers, *sorted(path for path in (build / "lib").rglob("*") if path.is_file())]
    toolchain += _headers_under(build / "include")
    toolchain += sorted((build / "share/hostrpc/contracts").glob("*"))
    lines = [
        "rule compile",
        "  command = $command_line",
        "  description = $out",
        f"build toolchain: phony {_escape_paths(toolchain)}",
    ]
    for program in programs:
        command = shlex.join([*program.command, "-o", program.name])
        lines.append(f"build {program.name}: compile {_escape_paths(program.inputs)} | toolchain")
        lines.append(f"  command_line = {command.replace('$', '$$')}")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "build.ninja").write_text("\n".join(lines) + "\n")
    jobs = len(os.sched_getaffinity(0))
    # Compilers run faster with their heap on huge pages.
    environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
    if subprocess.run(["ninja", f"-j{jobs}", "-k0"], cwd=folder, env=environment).returncode != 0:
        raise BundleError(f"some programs do not build for {' '.join(archs)}")
