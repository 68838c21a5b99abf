"""Reads end-to-end cases and probes: sources whose comments say how to build and run them."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

SKIP_STATUS = 77
HEAP_MIB = 256  # Of a whole program. The default is too much to ask of a shared GPU.
LEVELS = ("0", "1", "2", "3", "s", "z")
# The ways in which each test runs in hostile mode. runner/cases.sh has their settings.
HOSTILE_RINGS = ("hostile", "two-slots", "wrap")
DIRECTIVE = re.compile(r"// ([a-z-]+):(?: +(.*))?")


class BundleError(Exception):
    """A fault that the user can mend, shown without a traceback."""


@dataclass
class Case:
    name: str
    source: Path
    levels: list[str]
    is_sample: bool = False  # Samples link as a user's program does by default.
    route: str = "pass"  # Or "nvcc" or "nvrtc", which only a GPU can run.
    more_sources: list[Path] = field(default_factory=list)
    contract_files: list[Path] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    nvcc_builds: list[list[str]] = field(default_factory=list)  # The further flags of each.
    driver: str = "hostrpc-c++"  # Of a .cu file on the route "pass".
    args: list[str] = field(default_factory=list)
    env: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    stdin: Path | None = None
    status: int = 0
    stderr_patterns: list[str] = field(default_factory=list)
    processes: int = 1  # How often it starts CUDA.

    @property
    def expected_output(self) -> Path:
        return self.source.with_suffix(".out")

    @property
    def programs(self) -> dict[str, str]:
        """Maps the name of each program built from this case to its optimisation level."""
        return {f"{self.name}.O{level}": level for level in self.levels}

    def is_hostile(self, archs: list[str]) -> bool:
        """One build serves the plain run and the hostile ones."""
        return archs == ["cpu"] and not self.is_sample

    def hostile_runs(self, archs: list[str]) -> list[str]:
        rings = HOSTILE_RINGS if self.is_hostile(archs) else ()
        return [f"{program}@{ring}" for program in self.programs for ring in rings]


@dataclass
class Probe:
    name: str
    source: Path
    variants: list[str] = field(default_factory=list)  # The argument of each run.
    processes: int = 1  # In each run.


def _existing_file(case: Case, name: str) -> Path:
    path = case.source.parent / name
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _process_count(value: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", value):
        raise ValueError("processes takes a number from 1")
    return int(value)


def _settings(value: str) -> list[str]:
    settings = shlex.split(value)
    for setting in settings:
        if not re.match(r"\w+=", setting):
            raise ValueError("env takes NAME=VALUE")
        name, size = setting.split("=", 1)
        if name == "HOSTRPC_HEAP_MIB" and not (size.isdecimal() and int(size) <= HEAP_MIB):
            raise ValueError(f"a case's heap is at most {HEAP_MIB} MiB")
    return settings


def _apply_to_case(case: Case, key: str, value: str) -> bool:
    match key:
        case "with":
            case.more_sources += [_existing_file(case, name) for name in shlex.split(value)]
        case "contracts":
            case.contract_files += [_existing_file(case, name) for name in shlex.split(value)]
        case "flags":
            case.flags += shlex.split(value)
        case "nvcc":
            case.nvcc_builds.append(shlex.split(value))
        case "driver":
            if value != "hostrpc-nvcc":
                raise ValueError("the only other driver is hostrpc-nvcc")
            case.driver = value
        case "levels":
            case.levels = value.split()
            if not case.levels or not set(case.levels) <= set(LEVELS):
                raise ValueError(f"levels are one or more of {' '.join(LEVELS)}")
        case "args":
            case.args += shlex.split(value)
        case "env":
            case.env += _settings(value)
        case "files":
            case.files += [_existing_file(case, name) for name in shlex.split(value)]
        case "stdin":
            case.stdin = _existing_file(case, value)
        case "status":
            if not value.isdecimal() or int(value) > 255 or int(value) == SKIP_STATUS:
                raise ValueError(f"a status is 0 to 255, and {SKIP_STATUS} means skipped")
            case.status = int(value)
        case "stderr":
            if not value:
                raise ValueError("stderr takes a regular expression")
            case.stderr_patterns.append(value)
        case "processes":
            case.processes = _process_count(value)
        case _:
            return False
    return True


def _apply_to_probe(probe: Probe, key: str, value: str) -> bool:
    match key:
        case "variants":
            probe.variants += value.split()
            if not re.fullmatch(r"[\w -]+", value):
                raise ValueError("variants are words of letters, digits, '_' and '-'")
        case "processes":
            probe.processes = _process_count(value)
        case _:
            return False
    return True


def _read_directives(source: Path, apply: Callable[[str, str], bool]) -> None:
    """`apply` takes a key and a value, and returns whether the key names a directive."""
    if not re.fullmatch(r"[\w.-]+", source.stem):
        raise BundleError(f"{source}: name it with letters, digits, '_', '.' and '-'")
    in_first_comment = True
    for number, line in enumerate(source.read_text("utf-8").splitlines(), start=1):
        in_first_comment = in_first_comment and line.startswith("//")
        if not (directive := DIRECTIVE.fullmatch(line.rstrip())):
            continue
        key, value = directive.groups(default="")
        try:
            # A misspelt directive would silently check nothing. Further down it is just prose.
            if not apply(key, value) and in_first_comment:
                raise ValueError(f"unknown directive '{key}'")
        except ValueError as error:
            raise BundleError(f"{source}:{number}: {error}") from None


def _read_case(case: Case) -> Case:
    if not case.expected_output.is_file():
        raise BundleError(f"{case.source}: there is no {case.expected_output.name} beside it")
    _read_directives(case.source, partial(_apply_to_case, case))
    return case


def _builds_for_a_gpu(case: Case) -> list[Case]:
    return [
        replace(case, name=re.sub(r"[^\w.-]", "-", "".join([case.name, *flags])), route="nvcc",
                flags=case.flags + flags, levels=case.levels[-1:])
        for flags in case.nvcc_builds
    ] or [case]


def find_cases(root: Path, archs: Sequence[str] = ()) -> list[Case]:
    """Returns the tests and the samples of the source tree `root` that can run on `archs`."""
    tests = [*root.glob("test/e2e/*.cu"), *root.glob("test/e2e/*.c")]
    cases = [Case(path.stem, path, ["0", "2"]) for path in sorted(tests)]
    cases += [
        Case(f"sample.{path.stem}", path, ["2"], is_sample=True)
        for path in sorted([*root.glob("samples/*.cu"), *root.glob("samples/program/*.c")])
    ]
    if "cpu" in archs:
        return [_read_case(case) for case in cases]
    cases += [
        Case(f"sample.{route}.{path.stem}", path, ["2"], is_sample=True, route=route)
        for route, pattern in (("nvcc", "*.cu"), ("nvrtc", "*.cpp"))
        for path in sorted(root.glob(f"samples/{route}/{pattern}"))
    ]
    return [built for case in cases for built in _builds_for_a_gpu(_read_case(case))]


def find_probes(root: Path) -> list[Probe]:
    probes = [Probe(f"probe.{path.stem}", path) for path in sorted(root.glob("test/probes/*.cu"))]
    for probe in probes:
        _read_directives(probe.source, partial(_apply_to_probe, probe))
    return probes
