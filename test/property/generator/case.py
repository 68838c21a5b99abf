"""One case, and the source text of a program of cases."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random

WARP_SIZE = 32
CONSTANT_POOL_BYTES = 48 * 1024


def block(head: str, statements: Iterable[str], end: str = "") -> str:
    lines = [line for statement in statements for line in statement.splitlines()]
    return "\n".join([f"{head} {{", *(f"  {line}" for line in lines), f"}}{end}"])


def literal(text: bytes) -> str:
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in text) + '"'


@dataclass
class Sides:
    """Statements for the kernel, and those that stand for them on the host."""

    kernel: list[str] = field(default_factory=list)
    host: list[str] = field(default_factory=list)

    def add(self, *statements: str) -> None:
        self.kernel += statements
        self.host += statements


@dataclass
class Case:
    number: int
    random: Random
    lanes: int = 1
    definitions: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)  # Code that the link cannot read.
    headers: set[str] = field(default_factory=set)
    contracts: list[str] = field(default_factory=list)
    kernel_parameters: dict[str, str] = field(default_factory=dict)
    before_launch: list[str] = field(default_factory=list)
    after_launch: list[str] = field(default_factory=list)
    setup: Sides = field(default_factory=Sides)
    body: Sides = field(default_factory=Sides)
    names_taken: int = 0

    @property
    def namespace(self) -> str:
        return f"case_{self.number}"

    def name(self, prefix: str) -> str:
        self.names_taken += 1
        return f"{prefix}{self.names_taken}"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def lane_random(self) -> str:
        return f"Random({self.random.getrandbits(31)}u + lane)"

    def for_each_lane(self, statements: list[str]) -> str:
        return block(f"for (int lane = 0; lane < {self.lanes}; ++lane)", statements)

    def pass_from_host(self, type_name: str, name: str, value: str) -> None:
        self.kernel_parameters[f"{type_name} {name}"] = value
        self.setup.host.append(f"{type_name} {name} = {value};")

    def call(self, statement: str) -> None:
        self.body.add(f"errno = {self.random.randrange(100)} + lane;", statement,
                      'log.add("errno", errno);')

    def source(self) -> str:
        log = "Log &log = run.logs[lane];"
        parameters = ", ".join(["Run run", *self.kernel_parameters])
        arguments = ", ".join(["run", *self.kernel_parameters.values()])
        return block(f"namespace {self.namespace}", [
            *self.definitions,
            *(f"// Hidden: {line}" for code in self.hidden for line in code.splitlines()),
            *(f"// In the side file: {contract}" for contract in self.contracts),
            block(f"__global__ void kernel({parameters})",
                  ["const int lane = threadIdx.x;", log, *self.setup.kernel, *self.body.kernel]),
            block("void on_device(Run run)", [
                *self.before_launch, f"kernel<<<1, {self.lanes}>>>({arguments});",
                "CHECK(cudaGetLastError());", "CHECK(cudaDeviceSynchronize());",
                *self.after_launch]),
            block("void on_host(Run run, int lane)", [log, *self.setup.host, *self.body.host]),
        ])


def includes(cases: list[Case]) -> list[str]:
    return sorted({f'#include "{header}"' for case in cases for header in case.headers})


def hidden_source(cases: list[Case]) -> str:
    return "\n".join([*includes(cases),
                      *(block(f"namespace {case.namespace}", case.hidden) for case in cases), ""])


def program_source(cases: list[Case]) -> str:
    rows = [f"{{{case.number}, {case.lanes}, {case.namespace}::on_device, "
            f'{case.namespace}::on_host, R"source({case.source()})source"}},' for case in cases]
    return "\n".join([
        f"#define CONSTANT_POOL_BYTES {CONSTANT_POOL_BYTES}",
        '#include "harness.cuh"', *includes(cases),
        *(case.source() for case in cases),
        "const Case cases[] = {", *rows, "};",
        "int main(int argc, char **argv) { return run_cases(cases, argc, argv); }\n",
    ])


def side_file(cases: list[Case]) -> str:
    return "\n".join(["hostrpc-contracts 1", *(c for case in cases for c in case.contracts), ""])
