"""Pieces of C++ with what they read and write, so that no two conflict where C++17 has no order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

Names = frozenset[str]


@dataclass(frozen=True)
class Code:
    """An array, a struct or a container counts as one variable, and so does standard output."""

    text: str
    reads: Names = frozenset()
    writes: Names = frozenset()

    def conflicts_with(self, other: "Code") -> bool:
        return bool(self.writes & (other.reads | other.writes) or self.reads & other.writes)


@dataclass(frozen=True)
class Place:
    """An lvalue: the code that finds it, and the variables that it may be part of."""

    code: Code
    within: Names


def names(text: str) -> Names:
    return frozenset(text.split())


def join(pattern: str, *parts: Code, reads: Iterable[str] = (), writes: Iterable[str] = ()) -> Code:
    """Puts a part in place of each `$`. Unless C++ orders them, they must come from `unordered`."""
    pieces = pattern.split("$")
    text = pieces[0] + "".join(p.text + after for p, after in zip(parts, pieces[1:], strict=True))
    return Code(text, frozenset(reads).union(*(part.reads for part in parts)),
                frozenset(writes).union(*(part.writes for part in parts)))


def unordered(*makers: Callable[[], Code]) -> list[Code]:
    """Returns a part from each maker, such that every order of evaluation does the same."""
    while True:
        parts = [make() for make in makers]
        if not any(part.conflicts_with(other) for n, part in enumerate(parts)
                   for other in parts[:n]):
            return parts
