"""Reads nvdisasm's listing, and counts what a lone lane runs before its first poll.

It follows every way from a wrapper's start to a poll, but for those that call a function or trace
the call, and takes each loop once. The lone lane's poll is the one with the shortest longest way,
and the figures are the greatest of any way to it.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from listing import Kernel, read_kernels

Way = list[tuple[str, str]]  # Opcode and the rest of each instruction.


def ways_to_polls(kernel: Kernel, taken: list[int]) -> Iterator[list[int]]:
    _, opcode, rest = kernel.code[taken[-1]]
    if opcode == "LDG" and rest.startswith(".E.128.STRONG"):
        yield taken
    elif opcode != "CALL" and "SR_CTAID" not in rest:
        for following in kernel.successors(taken[-1]):
            if following not in taken:
                yield from ways_to_polls(kernel, taken + [following])


def dependent_atomics(way: Way) -> int:
    """A warp issues in order, so an atomic shares a trip only if no earlier result is used."""
    trips = 0
    awaited: set[str] = set()
    for opcode, rest in way:
        registers = re.findall(r"\bR\d+", rest)
        if awaited.intersection(registers):
            awaited.clear()
        if opcode == "ATOMG":
            trips += not awaited
            awaited.add(registers[0])
    return trips


def figures(way: Way) -> dict[str, int]:
    def count(wanted: str, is_strong: bool) -> int:
        return sum(opcode == wanted and ("STRONG" in rest) == is_strong for opcode, rest in way)

    return {"instructions": len(way), "dependent_atomics": dependent_atomics(way),
            "bus_writes": count("STG", True), "binding_loads": count("LDG", False),
            "shuffles": count("SHFL", False)}


def main() -> None:
    for name, kernel in sorted(read_kernels(sys.stdin, Kernel).items()):
        start = next(index for label, index in kernel.labels.items()
                     if re.search("host_rpc_wrapper|send_values", label))
        by_poll = defaultdict(list)
        for way in ways_to_polls(kernel, [start]):
            by_poll[way[-1]].append(figures([kernel.code[index][1:] for index in way[:-1]]))
        worst = [{key: max(one[key] for one in ways) for key in ways[0]}
                 for ways in by_poll.values()]
        lone = min(worst, key=lambda one: one["instructions"])
        print(f"{name}:", *(f"{key}={value}" for key, value in lone.items()))


main()
