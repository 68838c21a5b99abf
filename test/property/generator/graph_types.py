"""Random structs that hold pointers and views, of each other and of numbers."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random

from .case import block


@dataclass(frozen=True)
class Number:
    name: str


@dataclass(eq=False)
class Struct:
    name: str
    base: Struct | None = None
    fields: dict[str, Type] = field(default_factory=dict)


@dataclass(frozen=True)
class Array:
    element: Type
    count: int


@dataclass(frozen=True)
class Pointer:
    target: Type
    is_const: bool = False
    may_be_end: bool = False
    is_void: bool = False  # Only in its declaration.


@dataclass(frozen=True)
class View:
    """The texts are formats. {0} is the element's type, or the view."""

    target: Type
    is_const: bool = False
    spelling: str = "std::span<{0}>"
    data: str = "{0}.data()"
    size: str = "{0}.size()"


@dataclass(frozen=True)
class Unused:
    """A dangling pointer, which no function follows."""

    target: Type


Type = Number | Struct | Array | Pointer | View | Unused

INT, CHAR = Number("int"), Number("char")
EITHER = Struct("Either", fields={"number": Number("long")})
FIXED_VIEWS = [View(CHAR, True, "std::string_view"),
               View(CHAR, False, "iovec", "((char *){0}.iov_base)", "{0}.iov_len"),
               View(INT, False, "Counted", "{0}.data", "(size_t){0}.count")]
MOST_LEAVES = 9


def pointee(kind: Pointer | View) -> str:
    return spell(kind.target) + " const" * kind.is_const


def spell(kind: Type) -> str:
    match kind:
        case Number() | Struct():
            return kind.name
        case Pointer(is_void=True):
            return f"void{' const' * kind.is_const} *"
        case Pointer():
            return f"{pointee(kind)} *"
        case View():
            return kind.spelling.format(pointee(kind))
        case Unused():
            return f"{spell(kind.target)} *"
    raise ValueError("an array has no name of its own")


def declare(kind: Type, name: str) -> str:
    if isinstance(kind, Array):
        return declare(kind.element, f"{name}[{kind.count}]")
    return f"{spell(kind)} {name}"


def address_in(kind: Pointer | View, value: str) -> str:
    """The typed pointer that a pointer or a view holds."""
    if isinstance(kind, View):
        return kind.data.format(value)
    return f"(({pointee(kind)} *){value})" if kind.is_void else value


def count_leaves(kind: Type) -> int:
    if isinstance(kind, Array):
        return kind.count * count_leaves(kind.element)
    if isinstance(kind, Struct):
        inherited = count_leaves(kind.base) if kind.base else 0
        return inherited + sum(map(count_leaves, kind.fields.values()))
    return 1


def random_link(random: Random, structs: list[Struct]) -> Pointer | View:
    target: Type = INT if random.random() < 0.33 else random.choice(structs)
    is_const = random.random() < 0.25
    choices: list[Pointer | View] = [
        Pointer(target, is_const), Pointer(target, is_const, may_be_end=True),
        Pointer(INT, is_const, is_void=True), Pointer(Pointer(target)), Pointer(CHAR, True),
        View(target, is_const), random.choice(FIXED_VIEWS)]
    return random.choices(choices, [10, 2, 1, 1, 1, 4, 2])[0]


def _random_field(random: Random, structs: list[Struct], complete: list[Struct]) -> Type:
    choices: list[Type] = [
        random_link(random, structs), random.choice([INT, INT, CHAR, Number("short")]),
        random.choice(complete or [EITHER]), Unused(random.choice(structs)), EITHER]
    kind = random.choices(choices, [10, 3, 3, 2, 1])[0]
    while random.random() < 0.2:
        kind = Array(kind, random.randint(1, 3))
    return kind


def random_structs(random: Random) -> list[Struct]:
    structs = [Struct(f"Node{number}") for number in range(random.randint(1, 4))]
    for number, struct in enumerate(structs):
        complete = structs[:number]
        if complete and random.random() < 0.3:
            struct.base = random.choice(complete)
        kinds: list[Type] = [INT, random_link(random, structs)]
        room = MOST_LEAVES - len(kinds) - count_leaves(struct)
        for _ in range(random.randint(0, 4)):
            kind = _random_field(random, structs, complete)
            if count_leaves(kind) <= room:
                room -= count_leaves(kind)
                kinds.append(kind)
        random.shuffle(kinds)
        struct.fields = {f"{'abcd'[number]}{index}": kind for index, kind in enumerate(kinds)}
    return structs


def definitions(structs: list[Struct]) -> list[str]:
    return [*(f"struct {struct.name};" for struct in structs),
            *(block(f"struct {struct.name}" + (f" : {struct.base.name}" if struct.base else ""),
                    [f"{declare(kind, name)};" for name, kind in struct.fields.items()], ";")
              for struct in structs)]


def visit(kind: Type, value: str, depth: str) -> list[str]:
    """Statements that hash all that a value leads to, through at most `depth` pointers."""
    match kind:
        case Number():
            return [f"hash = mix(hash, {value});"]
        case Struct() if kind is EITHER:
            return [f"hash = mix(hash, {value}.number);"]
        case Struct():
            return [f"hash = visit_{kind.name}(hash, {value}, {depth});"]
        case Array():
            return [line for index in range(kind.count)
                    for line in visit(kind.element, f"{value}[{index}]", depth)]
        case Pointer(may_be_end=False):
            inner = visit(kind.target, f"(*{address_in(kind, value)})", f"{depth} - 1")
            return [f"if ({depth} > 0 && {value}) {{ {' '.join(inner)} }}"]
        case View():
            inner = visit(kind.target, f"{address_in(kind, value)}[i]", f"{depth} - 1")
            return [f"for (size_t i = 0; {depth} > 0 && i < {kind.size.format(value)}; ++i) "
                    f"{{ {' '.join(inner)} }}"]
    return []


def visitors(structs: list[Struct]) -> list[str]:
    heads = [f"static uint64_t visit_{struct.name}(uint64_t hash, const {struct.name} &node, "
             "int depth)" for struct in structs]
    bodies = [[*(visit(struct.base, "node", "depth") if struct.base else []),
               *(line for name, kind in struct.fields.items()
                 for line in visit(kind, f"node.{name}", "depth")), "return hash;"]
              for struct in structs]
    return [*(f"{head};" for head in heads), *map(block, heads, bodies)]
