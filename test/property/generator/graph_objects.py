"""Objects in every kind of memory that point to each other, and a model of where they point.

The model only keeps the generated code valid. What is right is decided by the host's run.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from .case import Case
from .graph_types import Array, Number, Pointer, Struct, Type, Unused, View, address_in, spell
from .memory import ALLOCATORS, Origin

BEFORE_LAUNCH = (Origin.GLOBAL, Origin.MALLOC, Origin.MANAGED, Origin.PINNED)
ORIGINS = (Origin.STACK, Origin.STACK, Origin.SHARED, Origin.CONSTANT, Origin.DEVICE_MALLOC,
           *BEFORE_LAUNCH)
MOST_LEAVES = 60


@dataclass(eq=False)
class Place:
    """A variable or a part of one. `parts` has the formats that lead from it to its own parts."""

    kind: Type
    text: str
    owner: Object | None  # None in a parameter or a result.
    parts: dict[str, Place] = field(default_factory=dict)
    link: Link | None = None
    dangling: int = 0

    def all(self) -> Iterator[Place]:
        yield self
        for part in self.parts.values():
            yield from part.all()

    def leaves(self) -> list[Place]:
        return [place for place in self.all() if not place.parts]

    def assign(self, other: Place) -> None:
        for own, others in zip(self.leaves(), other.leaves(), strict=True):
            own.link, own.dangling = others.link, others.dangling


@dataclass(frozen=True)
class Link:
    """A pointer's value: an index into the elements that it may reach. A view covers them all."""

    elements: tuple[Place, ...]
    index: int
    owner: Object | None

    @property
    def is_end(self) -> bool:
        return self.index == len(self.elements)


@dataclass(eq=False)
class Object:
    name: str
    origin: Origin
    elements: tuple[Place, ...] = ()

    def leaves(self) -> list[Place]:
        return [leaf for element in self.elements for leaf in element.leaves()]

    def arrays(self) -> Iterator[tuple[Place, ...]]:
        """What a pointer can range over. Any member counts as an array of one."""
        yield self.elements
        for element in self.elements:
            for place in element.all():
                parts = tuple(place.parts.values())
                yield from [parts] if isinstance(place.kind, Array) else zip(parts)


def make_place(kind: Type, text: str, owner: Object | None) -> Place:
    parts: dict[str, Type] = {}
    if isinstance(kind, Array):
        parts = {f"{{0}}[{index}]": kind.element for index in range(kind.count)}
    elif isinstance(kind, Struct):
        parts = {f"as<{kind.base.name}>({{0}})": kind.base} if kind.base else {}
        parts |= {f"{{0}}.{name}": member for name, member in kind.fields.items()}
    return Place(kind, text, owner,
                 {step: make_place(part, step.format(text), owner) for step, part in parts.items()})


def observations(leaves: list[Place]) -> list[str]:
    """Numbers that are the same on both sides: a pointer counts from the start of its object."""
    words = []
    for leaf in leaves:
        if isinstance(leaf.kind, Number):
            words.append(leaf.text)
        elif isinstance(leaf.kind, Unused):
            words.append(f"distance_of({leaf.text}, dangling[{leaf.dangling}])")
        elif isinstance(leaf.kind, Pointer | View):
            start = leaf.link.owner.name if leaf.link and leaf.link.owner else "nullptr"
            words.append(f"distance_of({address_in(leaf.kind, leaf.text)}, {start})")
            if isinstance(leaf.kind, View):
                words.append(f"(long){leaf.kind.size.format(leaf.text)}")
    return words


class Graph:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.random = case.random
        self.objects: list[Object] = []
        self.unset: list[Place] = []
        self.values: dict[Place, str] = {}

    def _new_object(self, kind: Type, origins: tuple[Origin, ...]) -> Object:
        # All lanes share one constant object, so it cannot point to a lane's own.
        if self.case.lanes > 1 and not isinstance(kind, Number):
            origins = tuple(origin for origin in origins if origin is not Origin.CONSTANT)
        made = Object(self.case.name("object"), self.random.choice(origins))
        count = self.random.choice([1, 2, 5] if isinstance(kind, Number) else [1, 1, 1, 2, 3])
        made.elements = tuple(make_place(kind, f"{made.name}[{index}]", made)
                              for index in range(count))
        self.objects.append(made)
        self.unset += made.leaves()
        return made

    def find(self, kind: Type, origins: tuple[Origin, ...] = ORIGINS) -> tuple[Place, ...]:
        """An array of that type, in a new object or an old one. Empty if there is no room."""
        known = [array for made in self.objects if made.origin in origins
                 for array in made.arrays() if array[0].kind == kind]
        has_room = sum(len(made.leaves()) for made in self.objects) < MOST_LEAVES
        if has_room and (not known or self.case.chance(0.5)):
            return self._new_object(kind, origins).elements
        return self.random.choice(known) if known else ()

    def point(self, place: Place, kind: Pointer | View) -> str:
        """Links the place to something, and returns the value that does so."""
        is_constant = place.owner is not None and place.owner.origin is Origin.CONSTANT
        elements = () if self.case.chance(0.1) else self.find(
            kind.target, BEFORE_LAUNCH if is_constant else ORIGINS)
        if not elements:
            return f"{spell(kind)}{{}}" if isinstance(kind, View) else "nullptr"
        index = self.random.randrange(len(elements))
        owner, start = elements[0].owner, f"&{elements[0].text}"
        if isinstance(kind, View):
            count = self.random.choice([0, *[self.random.randint(1, len(elements) - index)] * 7])
            place.link = Link(elements[index:index + count], 0, owner)
            return f"{spell(kind)}{{{start} + {index}, {count}}}"
        if kind.may_be_end and self.case.chance(0.7):
            index = len(elements)
        place.link = Link(elements, index, owner)
        return f"{start} + {index}"

    def complete(self) -> None:
        """Gives every leaf a value, which may bring more objects."""
        while self.unset:
            leaf = self.unset.pop(self.random.randrange(len(self.unset)))
            if isinstance(leaf.kind, Pointer | View):
                self.values[leaf] = self.point(leaf, leaf.kind)
            elif isinstance(leaf.kind, Unused):
                # The host fills in constant memory, and shares only these two with the kernel.
                is_constant = leaf.owner is not None and leaf.owner.origin is Origin.CONSTANT
                leaf.dangling = self.random.randrange(2 if is_constant else 0, 4)
                self.values[leaf] = f"({spell(leaf.kind)})dangling[{leaf.dangling}]"
            else:
                self.values[leaf] = str(self.random.randrange(1, 100))

    def place(self) -> None:
        case = self.case
        for made in self.objects:
            self._allocate(made)
        case.setup.add("const Dangling dangling;")
        case.before_launch.append("const Dangling dangling;")
        for made in self.objects:
            if made.origin is not Origin.CONSTANT:
                case.setup.add(*(
                    f"{leaf.text} = {self.values[leaf]}{' + lane' * isinstance(leaf.kind, Number)};"
                    for leaf in made.leaves()))
                continue
            fill = [f"{leaf.text} = {self.values[leaf]};" for leaf in made.leaves()]
            case.setup.host += fill
            case.before_launch += [*fill, f"CHECK(cudaMemcpyToSymbol({made.name}_memory, "
                                          f"{made.name}, sizeof {made.name}));"]

    def _allocate(self, made: Object) -> None:
        case, name, count = self.case, made.name, len(made.elements)
        kind, memory = spell(made.elements[0].kind), f"{made.name}_memory"
        variable, size = f"{kind} {name}[{count}];", f"sizeof({kind}) * {count * case.lanes}"
        case.setup.host.append(variable)
        start = f"({kind} *){memory} + lane * {count}"
        if made.origin is Origin.STACK:
            case.setup.kernel.append(variable)
            return
        if made.origin is Origin.DEVICE_MALLOC:
            start = f"({kind} *)malloc(sizeof({kind}) * {count})"
        elif made.origin is Origin.SHARED:  # A view's constructor would rule out the type itself.
            case.setup.kernel.append(f"alignas(8) __shared__ Byte {memory}[{size}];")
        elif made.origin is Origin.CONSTANT:
            case.definitions.append(f"__constant__ {kind} {memory}[{count}] = {{}};")
            case.before_launch.append(variable)
            start = memory
        elif made.origin is Origin.GLOBAL:
            case.definitions.append(f"__device__ {kind} {memory}[{count * case.lanes}] = {{}};")
            case.before_launch.append(
                f"{kind} *{name}; CHECK(cudaGetSymbolAddress((void **)&{name}, {memory}));")
        else:
            case.before_launch += [
                f"Allocation {memory}(Allocator::{ALLOCATORS[made.origin]}, {size});",
                f"auto *{name} = ({kind} *){memory}.bytes();"]
            case.kernel_parameters[f"Byte *{memory}"] = f"{memory}.bytes()"
        case.setup.kernel.append(f"{kind} *{name} = {start};")

    def log(self, label: str, leaves: list[Place]) -> None:
        self.case.body.add(f"{{ const long words[] = {{{', '.join(observations(leaves))}}}; "
                           f'log.add_bytes("{label}", words, sizeof words); }}')

    def observe(self) -> None:
        for made in self.objects:
            self.log(made.name, made.leaves())
        self.case.body.kernel += [f"free({made.name});" for made in self.objects
                                  if made.origin is Origin.DEVICE_MALLOC]
