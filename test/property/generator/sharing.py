"""Cases in which many threads' calls keep, free, compare and update their pointers.

Each case is one function that a kernel's threads and a host loop both run. Its steps commute, so
the sum of the results and the final memory are the same in any order of calls.
"""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from .case import block
from .runner import HEADERS

OWN = ["memory.local", "memory.heap"]
SHARED = ["memory.in_block", "memory.variable", "memory.allocated"]
ELEMENTS = 8


@dataclass
class SharingCase:
    number: int
    random: Random
    blocks: int = 1
    threads: int = 1
    is_hidden: bool = False
    may_be_refused: bool = False
    functions: dict[str, str] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)

    @property
    def namespace(self) -> str:
        return f"case_{self.number}"

    def pointer(self, memories: list[str]) -> str:
        """Element 0 is left to the tickets."""
        return f"{self.random.choice(memories)} + {self.random.randrange(1, ELEMENTS)}"

    def definitions(self) -> str:
        state = ["static int *kept[kMostThreads];",
                 "static std::map<const int *, int> keys[kMostThreads];"]
        forget = block("void forget()", ["for (auto &own : keys) own.clear();",
                                         "for (auto &own : kept) own = nullptr;"])
        return block(f"namespace {self.namespace}", [
            *state, forget, *(f"{head} {{ {body} }}" for head, body in self.functions.items())])

    def source(self) -> str:
        return block(f"namespace {self.namespace}", [
            "void forget();", *(f"{head};" for head in self.functions),
            block("struct Steps", [
                block("__host__ __device__ static long run(const Memory &memory, int thread)",
                      ["long sum = 0;", *self.steps, "return sum;"])], ";")])


def update(case: SharingCase) -> None:
    contract = case.random.choice(["", "HOSTRPC(inout) "])
    name = "add_to_one" if contract else "add"
    case.functions[f"void {name}({contract}int *value, int amount)"] = "*value += amount;"
    case.steps.append(f"{name}({case.pointer(OWN + SHARED)}, thread * 37 + 1);")


def draw_ticket(case: SharingCase) -> None:
    case.functions["int ticket(int *counter)"] = "return (*counter)++;"
    case.steps.append(f"sum += ticket({case.random.choice(OWN + SHARED)});")


def move(case: SharingCase) -> None:
    case.functions["void move(int *from, int *to)"] = "*from -= 300; *to += 300;"
    case.steps.append(f"move({case.pointer(OWN + SHARED)}, {case.pointer(OWN + SHARED)});")


def keep(case: SharingCase, pointer: str) -> None:
    name, extra = case.random.choice([("keep", ""), ("touch_and_keep", " ++*value;")])
    case.functions[f"void {name}(int thread, int *value)"] = f"kept[thread] = value;{extra}"
    case.steps.append(f"{name}(thread, {pointer});")


def compare(case: SharingCase) -> None:
    pointer = case.pointer(OWN + SHARED)
    keep(case, pointer)
    case.functions["bool is_kept(int thread, const int *value)"] = "return kept[thread] == value;"
    case.functions["int *recall(int thread)"] = "return kept[thread];"
    for other in (pointer, case.pointer(OWN + SHARED)):
        case.steps.append(f"sum += 1000 * is_kept(thread, {other});")
        case.steps.append(f"sum += 5000 * (recall(thread) == {other});")


def use_as_key(case: SharingCase) -> None:
    case.functions["int count(int thread, const int *key)"] = "return ++keys[thread][key];"
    pointers = [case.pointer(OWN + SHARED) for _ in range(2)]
    case.steps += [f"sum += 77 * count(thread, {case.random.choice(pointers)});" for _ in range(3)]


def use_kept(case: SharingCase) -> None:
    case.may_be_refused = True
    keep(case, case.pointer(OWN + SHARED))
    update(case)
    case.functions["void bump(int thread, int *other)"] = "*kept[thread] += 9; ++*other;"
    case.steps.append(f"bump(thread, {case.pointer(OWN + SHARED)});")


def free(case: SharingCase) -> None:
    case.may_be_refused = True
    case.functions["int consume(int *block)"] = "int value = *block; free(block); return value;"
    case.steps.append("sum += consume(new_block(thread));")


def make_case(seed: int, number: int) -> SharingCase:
    random = Random(f"sharing {seed} {number}")
    case = SharingCase(number, random, random.randint(1, 4), random.choice([1, 7, 32, 50]),
                       is_hidden=random.random() < 0.5)
    steps = random.choices([update, draw_ticket, move, compare, use_as_key], k=random.randint(2, 5))
    if random.random() < 0.3:
        steps.insert(random.randint(0, len(steps)), random.choice([use_kept, use_kept, free]))
    for step in steps:
        step(case)
    return case


def make_canary(number: int) -> SharingCase:
    """A case that must be reported as wrong."""
    case = SharingCase(number, Random(0))
    case.steps = ["#ifdef __CUDA_ARCH__", "memory.variable[1] = thread + 1;", "#endif"]
    return case


def build(cases: list[SharingCase], compiler: list[str], program: Path) -> bool:
    """Hidden functions go into a shared library, whose code the link cannot read."""
    def definitions(is_hidden: bool) -> list[str]:
        return ['#include "sharing.h"',
                *(case.definitions() for case in cases if case.is_hidden == is_hidden), ""]

    rows = [f"{{{case.number}, {case.blocks}, {case.threads}, {case.namespace}::forget, "
            f"agrees<{case.namespace}::Steps>}}," for case in cases]
    sources = {
        "hidden.cpp": definitions(True), "visible.cpp": definitions(False),
        "sharing.cu": ['#include "sharing.cuh"', *(case.source() for case in cases),
                       "const SharingCase cases[] = {", *rows, "};",
                       "int main(int argc, char **argv) { return run_cases(cases, argc, argv); }"]}
    folder = program.parent
    for name, lines in sources.items():
        (folder / name).write_text("\n".join(lines))
    common = [*compiler, "-std=c++20", "-w", f"-I{HEADERS}"]
    library = str(folder / "libhidden.so")
    commands = [[*common, "-shared", "-fPIC", "hidden.cpp", "-o", library],
                [*common, "sharing.cu", "visible.cpp", library, "-o", str(program)]]
    return all(subprocess.run(command, cwd=folder, check=False).returncode == 0
               for command in commands)
