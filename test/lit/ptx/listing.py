"""The machine code of kernels, as nvdisasm lists it."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

SYMBOL = re.compile(r"^(?:\.text\.(\w+)|(\$\S+)|(\.L_x_\d+)):")
INSTRUCTION = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(@!?U?P\w+ )?\s*([A-Z0-9]+)(.*);")
TARGET = re.compile(r"`\((\S+)\)")


class Kernel:
    """With the functions that it calls, which follow it in its section."""

    def __init__(self) -> None:
        self.code: list[tuple[bool, str, str]] = []  # Whether predicated, opcode, operands.
        self.labels: dict[str, int] = {}
        self.function_starts: set[int] = set()

    def target(self, index: int) -> int | None:
        name = TARGET.search(self.code[index][2])
        return self.labels.get(name[1]) if name else None

    def successors(self, index: int) -> Iterator[int]:
        is_predicated, opcode, operands = self.code[index]
        if opcode == "BRA" and (target := self.target(index)) is not None:
            yield target
        elif opcode == "BRX":
            yield from (self.labels[name] for name in re.findall(r"\.L_x_\d+", operands))
        has_condition = is_predicated or (opcode == "BRA" and "," in operands)
        goes_on = has_condition or opcode not in ("BRA", "BRX", "EXIT", "RET", "BPT")
        # A function may end with a call that does not return.
        if goes_on and index + 1 not in self.function_starts:
            yield index + 1

    def reach(self, start: int, stops: set[int]) -> set[int]:
        reached, pending = set(), [start]
        while pending:
            index = pending.pop()
            if index not in reached and index < len(self.code):
                reached.add(index)
                pending += [] if index in stops else self.successors(index)
        return reached


AnyKernel = TypeVar("AnyKernel", bound=Kernel)


def read_kernels(lines: Iterable[str], kind: type[AnyKernel]) -> dict[str, AnyKernel]:
    kernels: dict[str, AnyKernel] = {}
    kernel = kind()
    for line in lines:
        if symbol := SYMBOL.match(line):
            if symbol[1]:
                kernel = kernels[symbol[1]] = kind()
            if symbol[2]:
                kernel.function_starts.add(len(kernel.code))
            kernel.labels[symbol[1] or symbol[2] or symbol[3]] = len(kernel.code)
        elif instruction := INSTRUCTION.search(line):
            kernel.code.append((bool(instruction[1]), instruction[2], instruction[3]))
    return kernels
