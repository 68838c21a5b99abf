"""Random types to pass by value: scalars, and records built from them."""

from dataclasses import dataclass, field

from .case import Case, block

INTEGERS = {
    "char": 1, "int8_t": 1, "uint8_t": 1, "int16_t": 2, "uint16_t": 2, "int32_t": 4,
    "uint32_t": 4, "int64_t": 8, "uint64_t": 8,
}
OTHER_INTEGERS = {"bool": 1, "Tiny": 1, "Plain": 2, "Wide": 8, "Int128": 16, "Uint128": 16}
REALS = {"float": 4, "double": 8, "ComplexFloat": 8, "ComplexDouble": 16, "_Float16": 2}
SIZES = INTEGERS | OTHER_INTEGERS | REALS
MOST_DEPTH = 2


@dataclass(frozen=True)
class Leaf:
    """A scalar within a value, or one in each element of the arrays on the way to it."""

    path: str
    scalar: str
    loops: str = ""


@dataclass
class ValueType:
    name: str
    size: int = 0  # Without padding.
    leaves: list[Leaf] = field(default_factory=list)
    returnable: bool = True

    def fill(self, value: str) -> list[str]:
        return [f"{leaf.loops}{value}{leaf.path} = random.next<{leaf.scalar}>();"
                for leaf in self.leaves]

    def hash(self, value: str) -> list[str]:
        return [f"{leaf.loops}hash.add<{leaf.scalar}>({value}{leaf.path});" for leaf in self.leaves]


def scalar(name: str) -> ValueType:
    return ValueType(name, SIZES[name], [Leaf("", name)])


class TypeMaker:
    def __init__(self, case: Case) -> None:
        self.case = case
        # A signature that leans one way uses up that kind of register.
        self.share_of_reals = case.random.choice([0.1, 0.5, 0.9])

    def any(self) -> ValueType:
        if self.case.chance(0.65):
            return self.scalar(16)
        room = self.case.random.choice([1, 4, 8, 8, 12, 16, 16, 16, 24, 64, 300])
        return self.record(room, 0, may_copy=True)

    def scalar(self, room: int) -> ValueType:
        names = [name for name, size in SIZES.items() if size <= room]
        reals = [name for name in ["float", "double", *REALS] if name in names]
        integers = [name for name in names if name not in REALS]
        use_real = reals and self.case.chance(self.share_of_reals)
        return scalar(self.case.random.choice(reals if use_real else integers))

    def record(self, room: int, depth: int, may_copy: bool = False) -> ValueType:
        case = self.case
        if case.chance(0.15):
            return self._union(room, depth)
        record = ValueType(case.name("Struct"))
        bases = []
        while depth < MOST_DEPTH and case.chance(0.15):
            base = self.record(max(1, (room - record.size) // 2), depth + 1)
            if base.name.startswith("Struct"):
                bases.append(base.name)
                self._include(record, base, base.leaves, base.size)
        members: list[str] = []
        for _ in range(case.random.choice([0, 1, 2, 2, 3, 3, 4, 6])):
            if record.size >= room:
                break
            if case.chance(0.1):
                members += [self._bit_field(record) for _ in range(case.random.randint(2, 3))]
            else:
                members.append(self._member(record, room - record.size, depth))
        if may_copy and case.chance(0.15):
            members += self._copy_constructor(record)
        attribute = case.random.choices(
            ["", "__attribute__((packed)) ", f"__attribute__((aligned({self._alignment()}))) "],
            [7, 2, 1])[0]
        inherited = f" : {', '.join(bases)}" if bases else ""
        case.definitions.append(block(f"struct {attribute}{record.name}{inherited}", members, ";"))
        return record

    def _alignment(self) -> int:
        return self.case.random.choice([2, 8, 16, 32, 64])

    @staticmethod
    def _include(record: ValueType, part: ValueType, leaves: list[Leaf], size: int) -> None:
        record.leaves += leaves
        record.size += size
        record.returnable &= part.returnable

    def _member(self, record: ValueType, room: int, depth: int) -> str:
        case = self.case
        if case.chance(0.1):
            return self._bit_field(record)
        nested = depth < MOST_DEPTH and case.chance(0.25)
        element = self.record(room, depth + 1) if nested else self.scalar(room)
        name, count, bound, index, loop = case.name("field"), 1, "", "", ""
        if case.chance(0.6 if room > 32 else 0.25):
            count = case.random.randint(1, max(1, room // max(1, element.size)))
            bound, index = f"[{count}]", f"[i{depth}]"
            loop = f"for (int i{depth} = 0; i{depth} < {count}; ++i{depth}) "
        leaves = [Leaf(f".{name}{index}{leaf.path}", leaf.scalar, loop + leaf.loops)
                  for leaf in element.leaves]
        self._include(record, element, leaves, count * element.size)
        aligned = not nested and case.chance(0.05)
        prefix = f"alignas({max(element.size, self._alignment())}) " if aligned else ""
        return f"{prefix}{element.name} {name}{bound};"

    def _bit_field(self, record: ValueType) -> str:
        case = self.case
        type_name = case.random.choice(list(INTEGERS))
        width = case.random.randint(1, 8 * SIZES[type_name])
        record.size += width // 8
        if case.chance(0.15):
            return f"{type_name} : {case.random.choice([0, width])};"
        name = case.name("bits")
        record.leaves.append(Leaf(f".{name}", type_name))
        return f"{type_name} {name} : {width};"

    def _union(self, room: int, depth: int) -> ValueType:
        case = self.case
        choices = [ValueType("") for _ in range(case.random.randint(1, 3))]
        members = [self._member(choice, room, depth) for choice in choices]
        union = ValueType(case.name("Union"), max(choice.size for choice in choices))
        union.leaves = case.random.choice(choices).leaves
        # Returning one is refused if its most aligned member has padding, which these may have.
        union.returnable = not any(
            mark in member for member in members for mark in ("Struct", "Union", ":"))
        case.definitions.append(block(f"union {union.name}", members, ";"))
        return union

    def _copy_constructor(self, record: ValueType) -> list[str]:
        """It counts the copies, so that one too many or too few shows."""
        copy = [f"{leaf.loops}(*this){leaf.path} = other{leaf.path};" for leaf in record.leaves]
        record.leaves.append(Leaf(".copies", "uint8_t"))
        return ["uint8_t copies;", f"{record.name}() = default;",
                block(f"BOTH {record.name}(const {record.name} &other)",
                      [*copy, "copies = other.copies + 1;"])]
