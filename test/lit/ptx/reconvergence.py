"""Reads nvdisasm's listing, and says of each kernel whether its lanes can deadlock.

They can if some go straight to a point of reconvergence (BSYNC), while others must first pass a
barrier or a shuffle, which waits for the former.
"""

import re
import sys

from listing import Kernel, read_kernels

RUNTIME = re.compile("host_?rpc")


class Verdicts(Kernel):
    def is_collective(self, index: int, is_in_runtime: bool = False) -> bool:
        """The runtime's own shuffles name only the lanes that are there."""
        _, opcode, operands = self.code[index]
        if opcode == "CALL" and (target := self.target(index)) is not None:
            is_in_runtime |= bool(RUNTIME.search(operands))
            return any(self.is_collective(inner, is_in_runtime)
                       for inner in self.reach(target, set()))
        return opcode == "BAR" or (opcode == "SHFL" and not is_in_runtime)

    def is_sure_collective(self, index: int) -> bool:
        """Not a call from which a lane may return early."""
        if not self.is_collective(index):
            return False
        _, opcode, operands = self.code[index]
        if opcode != "CALL" or RUNTIME.search(operands) or (target := self.target(index)) is None:
            return True
        stops = set(filter(self.is_sure_collective, self.reach(target, set())))
        return all(self.code[inner][1] != "RET" for inner in self.reach(target, stops))

    def verdict(self) -> str:
        own = self.reach(0, set())
        collectives = set(filter(self.is_collective, own))
        stops = set(filter(self.is_sure_collective, own))
        for start in (index for index in own if self.code[index][1] == "BSSY"):
            barrier = self.code[start][2].split(",")[0].strip()
            ends = {index for index in own if self.code[index][1] == "BSYNC" and
                    self.code[index][2].strip() == barrier}
            reached = self.reach(start, ends | stops)
            if reached & ends and reached & collectives:
                return "may hang"
        return "exits" if collectives else "has no barrier or shuffle"


def main() -> None:
    kernels = read_kernels(sys.stdin, Verdicts)
    for name in sorted(kernels):
        print(f"{name}: {kernels[name].verdict()}")


main()
