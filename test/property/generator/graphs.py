"""Cases whose functions read, change and relink a graph of objects through their arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from . import graph_types
from .case import Case, block
from .graph_objects import Graph, Link, Place, make_place
from .graph_types import (INT, Array, Number, Pointer, Struct, Type, View, address_in, random_link,
                          spell, visit)
from .memory import Origin

MOST_PATHS = 400


@dataclass(frozen=True)
class Path:
    """An expression of the function's that names a place. `link` is the place's address."""

    text: str
    link: Link
    is_const: bool
    depth: int = 0

    @property
    def place(self) -> Place:
        return self.link.elements[self.link.index]

    @property
    def is_writable(self) -> bool:
        owner = self.link.owner
        return not self.is_const and (owner is None or owner.origin is not Origin.CONSTANT)

    def next(self) -> list["Path"]:
        place, kind = self.place, self.place.kind
        if place.link and isinstance(kind, Pointer | View):
            link, start = place.link, address_in(kind, self.text)
            return [Path(f"{start}[{index - link.index}]", Link(link.elements, index, link.owner),
                         kind.is_const, self.depth + 1) for index in range(len(link.elements))]
        parts = tuple(place.parts.values())
        return [Path(step.format(self.text), Link(parts, index, place.owner)
                     if isinstance(kind, Array) else Link((part,), 0, place.owner),
                     self.is_const, self.depth)
                for index, (step, part) in enumerate(place.parts.items())]


@dataclass(frozen=True)
class Parameter:
    declaration: str
    argument: str
    path: Path
    copied_from: Place | None = None


def make_parameter(graph: Graph, structs: list[Struct]) -> Parameter:
    case, name = graph.case, graph.case.name("given")
    kind: Type = case.random.choice(structs)
    elements = graph.find(kind) if case.chance(0.6) else ()
    if not elements:
        kind = random_link(case.random, structs)
        own = make_place(kind, name, None)
        return Parameter(f"{spell(kind)} {name}", graph.point(own, kind),
                         Path(name, Link((own,), 0, None), False))
    place, is_const = case.random.choice(elements), case.chance(0.4)
    declared = "const " * is_const + spell(kind)
    if case.chance(0.5):
        return Parameter(f"{declared} &{name}", place.text,
                         Path(name, Link((place,), 0, place.owner), is_const))
    own = make_place(kind, name, None)
    return Parameter(f"{declared} {name}", place.text, Path(name, Link((own,), 0, None), is_const),
                     place)


class Function:
    """Writes a host function's statements, and keeps the model up to date with them."""

    def __init__(self, random: Random, parameters: list[Parameter]) -> None:
        self.random = random
        self.roots = [parameter.path for parameter in parameters]
        self.statements = ["uint64_t hash = 1;"]
        self.has_visit = False

    def choose(self, suits: Callable[[Path], bool]) -> Path | None:
        """Favours paths through several pointers, of which some go round a cycle."""
        found: list[Path] = []
        pending = list(self.roots)
        while pending and len(found) < MOST_PATHS:
            found.append(pending.pop(self.random.randrange(len(pending))))
            pending += found[-1].next()
        found = [path for path in found if suits(path)]
        if not found:
            return None
        depth = self.random.choice(sorted({path.depth for path in found})[:8])
        return self.random.choice([path for path in found if path.depth == depth])

    def value_for(self, kind: Pointer | View) -> tuple[str, Link | None] | None:
        """Another pointer of that type, or an address that the function has reached."""
        if self.random.random() < 0.4:
            if other := self.choose(lambda path: path.place.kind == kind):
                return other.text, other.place.link
        target = self.choose(lambda path: path.place.kind == kind.target and path.link.owner
                             is not None and (kind.is_const or not path.is_const))
        if not target:
            return None
        link = target.link
        if isinstance(kind, View):
            rest = link.elements[link.index:]
            return f"{spell(kind)}{{&{target.text}, {len(rest)}}}", Link(rest, 0, link.owner)
        if kind.may_be_end:
            return f"&{target.text} + 1", Link(link.elements, link.index + 1, link.owner)
        return f"&{target.text}", link

    def read(self) -> None:
        if path := self.choose(lambda path: isinstance(path.place.kind, Number)):
            self.statements += visit(path.place.kind, path.text, "0")

    def read_all(self) -> None:
        path = self.random.choice(self.roots)
        self.statements += visit(path.place.kind, path.text, str(self.random.randint(1, 4)))
        self.has_visit = True

    def compare(self) -> None:
        first = self.choose(lambda path: path.place.link is not None)
        taken = first.place if first else None
        second = self.choose(lambda path: path.place.link is not None and path.place is not taken)
        sides = [(f"(const char *){address_in(path.place.kind, path.text)}", path.place.link)
                 for path in (first, second)
                 if path and path.place.link and isinstance(path.place.kind, Pointer | View)]
        if len(sides) < 2:
            return
        (left, left_link), (right, right_link) = sides
        if left_link.owner is right_link.owner:
            self.statements.append(f"hash = mix(hash, {left} - {right});")
        elif not left_link.is_end and not right_link.is_end:  # An end may be another's start.
            self.statements.append(f"hash = mix(hash, {left} == {right});")

    def change(self) -> None:
        if path := self.choose(lambda path: path.is_writable
                               and isinstance(path.place.kind, Number)):
            self.statements.append(f"{path.text} {self.random.choice(['=', '+='])} hash % 50 + 1;")

    def relink(self) -> None:
        path = self.choose(lambda path: path.is_writable
                           and isinstance(path.place.kind, Pointer | View))
        if path and isinstance(path.place.kind, Pointer | View):
            value = None if self.random.random() < 0.1 else self.value_for(path.place.kind)
            text, path.place.link = value or ("{}", None)
            self.statements.append(f"{path.text} = {text};")

    def copy(self) -> None:
        to = self.choose(lambda path: path.is_writable and isinstance(path.place.kind, Struct))
        kind = to.place.kind if to else None
        if to and (source := self.choose(lambda path: path.place.kind is kind)):
            to.place.assign(source.place)
            self.statements.append(f"{to.text} = {source.text};")

    def end(self, structs: list[Struct], name: str) -> Place:
        """Returns the result, as the caller's variable of that name."""
        kind = random_link(self.random, structs)
        choice = self.random.random()
        if choice < 0.25 and (value := self.value_for(kind)):
            result = Place(kind, name, None, link=value[1])
            self.statements.append(f"return {value[0]};")
        elif choice < 0.5 and (path := self.choose(lambda path: path.place.kind in structs)):
            result = make_place(path.place.kind, name, None)
            result.assign(path.place)
            self.statements.append(f"return {path.text};")
        else:
            result = Place(Number("long"), name, None)
            self.statements.append("return hash;")
        return result


def generate(case: Case) -> None:
    random = case.random
    structs = graph_types.random_structs(random)
    case.headers.add("graphs.h")
    case.definitions += graph_types.definitions(structs)
    graph = Graph(case)
    calls = [[make_parameter(graph, structs) for _ in range(random.randint(1, 3))]
             for _ in range(random.randint(1, 2))]
    graph.complete()
    graph.place()

    heads, bodies, needs_visitors = [], [], False
    for parameters in calls:
        for parameter in parameters:
            if parameter.copied_from:
                parameter.path.place.assign(parameter.copied_from)
        function = Function(random, parameters)
        steps = [function.read, function.read, function.read_all, function.compare, function.change,
                 function.change, function.relink, function.relink, function.relink, function.copy]
        allowed = steps[:random.choice([2, 4, 6, len(steps), len(steps)])]
        for step in random.choices(allowed, k=random.randint(1, 7)):
            step()
        name, result = case.name("function"), function.end(structs, case.name("result"))
        heads.append(f"{spell(result.kind)} {name}"
                     f"({', '.join(parameter.declaration for parameter in parameters)})")
        bodies.append(block(heads[-1], function.statements))
        needs_visitors |= function.has_visit
        case.body.add(f"{spell(result.kind)} {result.text} = {name}"
                      f"({', '.join(parameter.argument for parameter in parameters)});")
        graph.log(result.text, result.leaves())
    graph.observe()

    code = (graph_types.visitors(structs) if needs_visitors else []) + bodies
    if case.chance(0.5):
        case.definitions += code
    else:
        case.definitions += [f"{head};" for head in heads]
        case.hidden = graph_types.definitions(structs) + code


def canaries(first_number: int) -> list[tuple[Case, str]]:
    """Cases whose kernel spoils a number, a pointer or a view's size before it looks at them."""
    mistakes = [("number += 1", 0), ("pointer += 1", 8), ("view = {}", 16)]
    node = Struct("Node", fields={"number": INT, "pointer": Pointer(INT), "view": View(INT)})
    made = []
    for number, (mistake, byte) in enumerate(mistakes, first_number):
        case = Case(number, Random(0), headers={"graphs.h"})
        case.definitions += graph_types.definitions([node])
        graph = Graph(case)
        first = graph.find(node, (Origin.STACK,))[0]
        graph.complete()
        graph.place()
        case.body.kernel.append(f"{first.text}.{mistake};")
        graph.observe()
        made.append((case, f"object1 differs at byte {byte} "))
    return made
