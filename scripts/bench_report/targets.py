"""The project's speed targets, and whether a run meets them."""

from collections.abc import Callable
from dataclasses import dataclass

from . import markdown
from .results import Results

WARP_LANES = 32
MET, MISSED, NOT_MEASURED = "met", "**missed**", "not measured"


@dataclass(frozen=True)
class Finding:
    figure: str
    verdict: str


Test = Callable[[Results], Finding]
NOTHING = Finding(markdown.ABSENT, NOT_MEASURED)


def _ratio_test(name: str, baseline: str, is_met: Callable[[float], bool]) -> Test:
    def test(results: Results) -> Finding:
        ratio = results.ratio(name, baseline)
        if ratio is None:
            return NOTHING
        return Finding(markdown.ratio(ratio), MET if is_met(ratio.paired) else MISSED)

    return test


def _time_at_most(factor: float, name: str, baseline: str) -> Test:
    return _ratio_test(name, baseline, lambda ratio: ratio <= factor)


def _speed_at_least(factor: float, name: str, baseline: str) -> Test:
    return _ratio_test(baseline, name, lambda ratio: ratio >= factor)


def _time_under(nanoseconds: float, name: str) -> Test:
    def test(results: Results) -> Finding:
        time = results.median(name)
        if time is None:
            return NOTHING
        return Finding(markdown.duration(time), MET if time < nanoseconds else MISSED)

    return test


def _either(*tests: Test) -> Test:
    def test(results: Results) -> Finding:
        findings = [one(results) for one in tests]
        verdicts = (finding.verdict for finding in findings)
        return Finding("; ".join(finding.figure for finding in findings),
                       min(verdicts, key=[MET, NOT_MEASURED, MISSED].index))

    return test


def _two_million_warp_calls(results: Results) -> Finding:
    per_lane = results.median(f"throughput/call/{results.full_grid}")
    if per_lane is None:
        return NOTHING
    millions = 1e3 / (per_lane * WARP_LANES)
    return Finding(f"{markdown.number(millions)} M", MET if millions >= 2 else MISSED)


CPU_DEVICE_TARGETS = {
    "A scalar call takes at most 2 times the ping-pong":
        _time_at_most(2, "scalar_call", "ping_pong"),
    "A scalar call takes at most 1.1 times the port protocol":
        _time_at_most(1.1, "scalar_call", "port_call"),
    "A 64-byte write takes at most 1.3 times the port protocol":
        _time_at_most(1.3, "sampled/write/64", "sampled/port_write/64"),
    "A 64-byte read takes at most 1.3 times the port protocol":
        _time_at_most(1.3, "sampled/read/64", "sampled/port_read/64"),
    "A 4 KiB write takes at most 8 times the ping-pong":
        _time_at_most(8, "write_4k", "ping_pong"),
    "A call costs no more with 10^6 threads than with 10^5 (within 5%, for noise)":
        _time_at_most(1.05, "one_call_each/1000000", "one_call_each/100000"),
    "Reading one element costs the same of 256 MiB as of 1 KiB (within 20%)":
        _time_at_most(1.2, "one_element/large", "one_element/small"),
    "A node costs the same in a list of 10^4 as in one of 10^3 (within 20%)":
        _time_at_most(1.2, "list/10000", "list/1000"),
    "A call after a second of silence takes under 1 ms": _time_under(1e6, "waiting/seen_call"),
    "So it does when no hook sees the launch": _time_under(1e6, "waiting/unseen_call"),
    "Waiting takes at most 10% of a core under a kernel":
        _time_at_most(0.1, "waiting/under_kernel", "waiting/spinning"),
    "Waiting takes at most 2% of a core with no kernel":
        _time_at_most(0.02, "waiting/no_kernel", "waiting/spinning"),
    "A kernel with no host calls takes at most 1.05 times a plain launch":
        _time_at_most(1.05, "launch/hooked", "launch/plain"),
    "A launch costs the same among 10^5 live blocks as among 10^3 (within 20%)":
        _time_at_most(1.2, "launch/among_blocks/100000", "launch/among_blocks/1000"),
}

GPU_TARGETS = {
    "A scalar call takes at most 1.15 times the ping-pong":
        _time_at_most(1.15, "scalar_call", "ping_pong"),
    "A scalar call is at least 1.5 times as fast as the port protocol":
        _speed_at_least(1.5, "scalar_call", "port_call"),
    "A scalar call is at least 3 times as fast as a relaunch":
        _speed_at_least(3, "scalar_call", "relaunch"),
    "A full grid makes at least 2 M warp calls a second": _two_million_warp_calls,
    "`printf` is at least 2 times as fast as CUDA's; or takes at most 1.2 times the host's loop":
        _either(_speed_at_least(2, "lines/printf", "lines/cuda_printf"),
                _time_at_most(1.2, "lines/printf", "lines/host_fprintf")),
    "Bulk transfer to the host has at least 0.8 of the speed of `cudaMemcpy`":
        _speed_at_least(0.8, "to_host/block_call", "to_host/memcpy"),
    "Bulk transfer to the device has at least 0.8 of the speed of `cudaMemcpy`":
        _speed_at_least(0.8, "to_device/block_call", "to_device/memcpy"),
}


def target_table(results: Results) -> str:
    kind, targets = ("GPU", GPU_TARGETS) if results.is_gpu else ("CPU-device", CPU_DEVICE_TARGETS)
    findings = {text: test(results) for text, test in targets.items()}
    return markdown.table([f"{kind} target", "Measured", "Verdict"],
                          ([text, found.figure, found.verdict] for text, found in findings.items()))


def unmeasured_gpu_table() -> str:
    return markdown.table(["GPU target", "Verdict"], ([text, NOT_MEASURED] for text in GPU_TARGETS))
