"""Orders a bundle's tests by their value, in stages that each have a time budget."""

from dataclasses import dataclass

from .cases import BundleError, Case, Probe

# Starting CUDA takes most of a test's time on a GPU.
SECONDS_A_PROCESS = 2
# The runner uses this probe to name the device, before any stage.
DEVICE_PROBE = "probe.device"
PRINTF_CASE = "hello"
MAIN_JOB = "sample.write_file"
# A case starts so many processes to see each of them end in its own way.
MANY_PROCESSES = 10
SANITIZED_CASES = ("hello", "buffers", "strings", "collective", "reset")

# Each group of benchmarks has a process of its own: its filter, and the seconds planned for it.
ROUND_TRIPS = {"round-trip": ("^(ping_pong|[a-z]+_call|relaunch|[a-z]+_4k)/", 30)}
OTHER_BENCHMARKS = {
    "throughput": ("^throughput/", 40),
    "lines": ("^lines/", 30),
    "bulk": ("^to_(host|device)/", 20),
    "percentiles": ("^sampled/(ping_pong|[a-z]+_call|relaunch)/", 6),
    "payloads": ("^sampled/(port_)?(write|read)/", 40),
    "growth": ("^(one_call_each|one_element|list)/", 10),
    "after-idle": ("^after_idle/", 22),
    "waiting": ("^waiting/", 28),
    "launches": ("^launch/", 30),
}
# The sizes of bench/program/shapes: for a GPU, and for the CPU device or a quick run.
SHAPES = {
    "empty": (1000, 20),
    "lookup": (4_000_000, 20_000),
    "stencil": (3000, 200),
    "particles": (1_000_000, 2000),
}


@dataclass(frozen=True)
class Test:
    name: str
    planned: int  # Seconds.
    check: tuple[str, ...]  # One of the runner's functions, and its arguments. None has a space.


@dataclass(frozen=True)
class Stage:
    name: str
    budget: int  # Seconds.
    tests: list[Test]


def _probe_tests(probe: Probe) -> list[Test]:
    planned, check = SECONDS_A_PROCESS * probe.processes, ("check_program", probe.name)
    return [Test(f"{probe.name}.{variant}", planned, (*check, variant))
            for variant in probe.variants] or [Test(probe.name, planned, check)]


def _case_test(case: Case, run: str) -> Test:
    return Test(run, SECONDS_A_PROCESS * case.processes, ("check_case",))


def _benchmark_tests(groups: dict[str, tuple[str, int]]) -> list[Test]:
    return [Test(f"benchmark.{name}", planned, ("check_benchmarks", pattern))
            for name, (pattern, planned) in groups.items()]


def _tool_tests(last_builds: dict[str, str]) -> list[Test]:
    tests = [Test(f"compute-sanitizer.{name}", 10, ("check_sanitized", last_builds[name]))
             for name in SANITIZED_CASES if name in last_builds]
    if program := last_builds.get(PRINTF_CASE):
        tests += [Test("ncu.kernel-replay", 20, ("check_kernel_replay", program)),
                  Test("ncu.application-replay", 40, ("check_application_replay", program))]
    return tests


def plan_stages(cases: list[Case], probes: list[Probe], archs: list[str]) -> list[Stage]:
    is_gpu = archs != ["cpu"]
    last_builds = {case.name: list(case.programs)[-1] for case in cases}
    # The cheapest go first, so that a stage that is cut short has the most results.
    cases = sorted(cases, key=lambda case: (case.name != MAIN_JOB, case.processes))
    printf: list[Test] = []
    kernels: list[Test] = []
    refusals: list[Test] = []
    whole_programs: list[Test] = []
    for case in cases:
        for program in case.programs:
            tests = (whole_programs if case.source.suffix == ".c"
                     else refusals if case.processes >= MANY_PROCESSES else kernels)
            (printf if program == last_builds.get(PRINTF_CASE) else tests).append(
                _case_test(case, program))
    if is_gpu:
        printf.append(Test("hostrpc-info", SECONDS_A_PROCESS, ("check_program", "hostrpc-info")))

    stages = [
        Stage("probes", 55, [test for probe in probes if probe.name != DEVICE_PROBE
                             for test in _probe_tests(probe)]),
        Stage("printf", 30, printf),
        Stage("round-trip", 90, _benchmark_tests(ROUND_TRIPS)),
        Stage("cases", 280, kernels),
        Stage("refusals", 380, refusals),
        Stage("benchmarks", 290, _benchmark_tests(OTHER_BENCHMARKS)),
        Stage("programs", 40, whole_programs),
        Stage("regions", 100, [Test(f"shape.{name}", 20, ("check_shape", name, *map(str, sizes)))
                               for name, sizes in SHAPES.items()]),
        Stage("soak", 60, [Test("soak", 20, ("check_soak",))]),
        Stage("tools", 175, _tool_tests(last_builds) if is_gpu else []),
        Stage("hostile", 1800, [_case_test(case, run) for case in cases
                                for run in case.hostile_runs(archs)]),
    ]
    return [stage for stage in stages if stage.tests]


def require_room(stages: list[Stage]) -> None:
    """The runner gives a test that hangs at least twice its planned time."""
    for stage in stages:
        planned = [test.planned for test in stage.tests]
        if (needed := sum(planned) + max(planned)) > stage.budget:
            raise BundleError(f"the stage '{stage.name}' needs {needed} s if one test hangs, but "
                              f"has {stage.budget} s; split it in scripts/bundle/stages.py")
