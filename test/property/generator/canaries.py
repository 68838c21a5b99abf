"""Cases whose kernel goes wrong on purpose, to show that each comparison can fail."""

from random import Random

from .case import WARP_SIZE, Case
from .memory import Memory, Origin

# What the last lane does, and what the program must then say.
MISTAKES = [
    ("result ^= 1;", "result differs"),
    ("errno += 1;", "errno differs"),
    ("{buffer}[{last}] ^= 1;", "{buffer} differs at byte {last}"),
    ("{{ const int before = errno; function(); errno = before; }}", "received differs"),
]


def generate(first_number: int) -> list[tuple[Case, str]]:
    canaries = []
    for number, (mistake, message) in enumerate(MISTAKES, first_number):
        case = Case(number, Random(0), WARP_SIZE)
        memory = Memory(case)
        buffer = memory.buffer(8, (Origin.STACK,))
        names = {"buffer": buffer.name, "last": buffer.size - 1}
        case.definitions.append("uint64_t function() { return finish(Hash()).bits(); }")
        case.body.add("errno = 0;", "uint64_t result = function();")
        case.body.kernel.append(f"if (lane == {WARP_SIZE - 1}) {mistake.format(**names)}")
        case.body.add('log.add("errno", errno);', 'log.add("result", result);')
        memory.place_and_observe()
        canaries.append((case, message.format(**names)))
    return canaries
