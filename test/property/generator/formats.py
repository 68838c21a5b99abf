"""What the printf and scanf cases share."""

from dataclasses import dataclass, field

from .case import Case, block, literal
from .memory import WRITABLE, Memory

# The type and size that each length modifier gives an integer.
INTEGER_LENGTHS = {
    "": ("int", 4), "hh": ("signed char", 1), "h": ("short", 2), "l": ("long", 8),
    "ll": ("long long", 8), "q": ("long long", 8), "L": ("long long", 8), "j": ("intmax_t", 8),
    "z": ("size_t", 8), "t": ("ptrdiff_t", 8),
}


@dataclass
class Format:
    """A format whose arguments are either taken in turn, or shuffled and numbered with N$."""

    case: Case
    memory: Memory
    numbered: bool
    pieces: list[str | int] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)

    def argument(self, expression: str) -> int:
        """Returns the piece that refers to the new argument."""
        self.arguments.append(expression)
        return len(self.arguments) - 1

    def target(self, type_name: str, size: int, alignment: int) -> int:
        buffer = self.memory.buffer(size, WRITABLE, alignment)
        return self.argument(self.memory.pointer(buffer, type_name))

    def integer_length(self) -> tuple[str, str, int]:
        length = self.case.random.choice(["", "", *INTEGER_LENGTHS])
        return length, *INTEGER_LENGTHS[length]

    def call_arguments(self) -> list[str]:
        order = list(range(len(self.arguments)))
        if self.numbered:
            self.case.random.shuffle(order)
        text = "".join(
            piece if isinstance(piece, str) else f"{order.index(piece) + 1}$" * self.numbered
            for piece in self.pieces).encode()
        constant = self.case.chance(0.5)
        return [literal(text) if constant else self.memory.text(text + b"\0"),
                *(self.arguments[index] for index in order)]


def define_wrapper(case: Case, family: str, parameters: list[tuple[str, str]], call: str) -> str:
    """Defines a variadic function of the user's own. Each parameter comes with its use."""
    declared = ", ".join(f"HOSTRPC({use}) {text}" if use else text for text, use in parameters)
    if case.chance(0.5):
        head = f"int wrapper({declared}, HOSTRPC({family}) const char *format, ...)"
    else:
        position = len(parameters) + 1
        head = (f"__attribute__((format({family}, {position}, {position + 1}))) "
                f"int wrapper({declared}, const char *format, ...)")
    case.definitions.append(block(head, [f"FORWARD_ARGUMENTS(format, {call});"]))
    return "wrapper"


def call_and_observe(form: Format, callee: str, leading: list[str]) -> None:
    form.case.call(f"const int result = {callee}({', '.join(leading + form.call_arguments())});")
    form.case.body.add('log.add("result", result);')
    form.memory.place_and_observe()
