"""Cases that pass pointers, which may overlap, to a function with or without a contract."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .case import Case, block
from .memory import ANY, HOST_VISIBLE, WRITABLE, Buffer, Memory, Origin, random_size, round_up

# Each element's size and alignment.
ELEMENTS = {"void": (1, 1), "Byte": (1, 1), "Triple": (3, 1), "uint32_t": (4, 4)}
NUMBERS = [b"", b"12", b"  -0x1.8p3z", b"1e+", b"infinit", b"nan(12)x", b"+.5e-3,7", b"9" * 400]


@dataclass
class Parameter:
    type_name: str
    name: str
    argument: str
    use: str = ""


@dataclass
class Use:
    """A pointer parameter, and what the function does with it.

    The function first sets NAME_size to the number of bytes that it reads or writes."""

    name: str
    element: str
    contract: str
    room: int
    size: str
    alignment: int = 1
    reads: bool = True
    has_end: bool = False
    write: str = ""
    contents: list[tuple[int, bytes]] = field(default_factory=list)
    extra: list[Parameter] = field(default_factory=list)
    origins: tuple[Origin, ...] = ANY


def _array(case: Case, name: str) -> Use:
    element = case.random.choice(list(ELEMENTS))
    size, alignment = ELEMENTS[element]
    count, variable = random_size(case) // size, f"{name}_count"
    # Lanes differ in their sizes too.
    argument = f"{count} - lane % {count + 1}"
    written = case.random.choice([variable, f"{variable} * {size} bytes"])
    use = Use(name, element, written, count * size, f"{variable} * {size}", alignment)
    use.extra.append(Parameter(case.random.choice(["int", "size_t"]), variable, argument))
    return use


def _in(case: Case, name: str) -> Use:
    use = _array(case, name)
    use.contract = f"in({use.contract})"
    return use


def _range(case: Case, name: str) -> Use:
    size = random_size(case)
    return Use(name, "Byte", f"in({name}_end - {name})", size, f"{name}_end - {name}", has_end=True)


def _inout(case: Case, name: str) -> Use:
    use = _array(case, name)
    use.contract = f"inout({use.contract})"
    use.write = (f"for (size_t i = 0; i < {name}_size; i += 1 + random.bits() % 9) "
                 f"((Byte *){name})[i] = random.bits();")
    return use


def _out(case: Case, name: str) -> Use:
    use = _array(case, name)
    use.contract, use.reads = f"out({use.contract})", False
    use.write = f"random.fill({name}, {name}_size);"
    if case.chance(0.2):
        use.write = f"if (random.next<bool>()) {use.write}"
    return use


def _partly_out(case: Case, name: str) -> Use:
    room = random_size(case)
    written = case.random.randint(0, room)
    case.setup.add(f"int {name}_length = {room};")
    use = Use(name, "Byte", f"out(*{name}_length, *{name}_length)", room, str(written), reads=False)
    use.write = f"random.fill({name}, *{name}_length = {written});"
    use.extra.append(Parameter("int *", f"{name}_length", f"&{name}_length", "inout"))
    return use


def _string(case: Case, name: str) -> Use:
    length = random_size(case)
    return Use(name, "char", "string", length + 1, f"strlen({name})", contents=[(length, b"\0")])


def _bounded_string(case: Case, name: str) -> Use:
    most = random_size(case)
    use = Use(name, "char", f"string({most})", most, f"strnlen({name}, {most})")
    if most and case.chance(0.5):
        use.contents.append((case.random.randrange(most), b"\0"))
    return use


def _wide_string(case: Case, name: str) -> Use:
    size = round_up(random_size(case), 4)
    return Use(name, "wchar_t", "wide_string", size + 4, f"4 * wcslen({name})", 4,
               contents=[(size, bytes(4))])


def _inout_string(case: Case, name: str) -> Use:
    use = _string(case, name)
    use.contract, use.write = "inout_string", f"random.fill_text({name}, {name}_size / 2);"
    return use


def _out_string(case: Case, name: str) -> Use:
    room = 1 + random_size(case)
    length = case.random.choice([room - 1, case.random.randrange(room)])
    use = Use(name, "char", case.random.choice(["out_string", f"out_string({room})"]), room,
              str(length), reads=False)
    use.write = f"random.fill_text({name}, {length}), {name}[{length}] = 0;"
    return use


def _number(case: Case, name: str) -> Use:
    text = case.random.choice(NUMBERS)
    return Use(name, "char", "number", len(text) + 1, f"number_length({name})",
               contents=[(0, text), (len(text), b"\0")])


def _as_it_is(case: Case, name: str) -> Use:
    use = _inout(case, name)
    use.contract, use.origins = case.random.choice(["handle", "kept"]), HOST_VISIBLE
    return use


USES: list[Callable[[Case, str], Use]] = [
    _in, _in, _range, _inout, _inout, _out, _out, _partly_out, _string, _bounded_string,
    _wide_string, _inout_string, _out_string, _number, _as_it_is]


def _lay_out(case: Case, memory: Memory, uses: list[Use]) -> list[tuple[Buffer, int]]:
    """Gives each use a buffer and an offset, so that some are equal, overlap or just touch."""
    groups: list[list[tuple[Use, int]]] = []
    for use in uses:
        if groups and case.chance(0.45):
            other, start = groups[-1][-1]
            step = case.random.choice([0, other.room, case.random.randint(0, other.room)])
            groups[-1].append((use, round_up(start + step, use.alignment)))
        else:
            groups.append([(use, 0)])
    places = []
    for group in groups:
        buffer = memory.buffer(max(offset + use.room for use, offset in group), ANY,
                               max(use.alignment for use, _ in group))
        for use, offset in group:
            buffer.restrict(use.origins)
            buffer.restrict(WRITABLE if use.write else ANY)
            for at, data in use.contents:
                buffer.put(offset + at, data)
            places.append((buffer, offset))
        # Text must not cover another string's terminator.
        buffer.contents.sort(key=lambda content: not any(content[1]))
    return places


@dataclass
class Result:
    type_name: str
    statements: list[str]
    observation: str
    use: str = ""


def _result(case: Case, use: Use, buffer: Buffer, parameters: list[Parameter]) -> Result:
    inside = f"(Byte *){use.name} + random.bits() % ({use.name}_size + 1)"
    case.setup.add("Byte *stored = nullptr;")
    kind = case.random.randrange(7)
    if kind == 0:
        return Result("Byte *", [f"return {inside};"], f"result - {buffer.name}")
    if kind == 1:
        return Result("Span", [f"return {{5, {inside}}};"], f"result.start - {buffer.name}")
    if kind == 2:
        parameters.append(Parameter("Byte **", "stored", "&stored", "out"))
        return Result("int", [f"*stored = {inside};", "return 0;"], f"stored - {buffer.name}")
    if kind == 3:
        return Result("const uint64_t *", [
            "static uint64_t kept[2];", "random.fill(kept, sizeof kept);", "return kept;",
        ], "result[0] ^ result[1]", "host(2) reused")
    if kind == 4:
        return Result("const char *", [
            "static char kept[9];", "random.fill_text(kept, 8);", "return kept;",
        ], "result[0] << 16 ^ result[7] << 8 ^ result[8]", "host_string reused")
    return Result("uint64_t", ["return random.bits();"], "result")


def _define(case: Case, parameters: list[Parameter], result: Result, body: list[str]) -> None:
    where = case.random.choice(["nowhere", "annotation", "side file"])

    def annotation(use: str) -> str:
        return f"HOSTRPC({use}) " if use and where == "annotation" else ""

    if where == "side file":
        entries = ", ".join(f"{p.name}: {p.use}" if p.use else p.name for p in parameters)
        arrow = f" -> {result.use}" if result.use else ""
        case.contracts.append(f"{case.namespace}::function({entries}){arrow}")
    # A kernel can read the host's own memory only through a contract.
    on_result = f"HOSTRPC({result.use}) " if result.use and where != "side file" else ""
    declared = ", ".join(f"{annotation(p.use)}{p.type_name} {p.name}" for p in parameters)
    case.definitions.append(block(f"{on_result}{result.type_name} function({declared})", body))


def _callee(case: Case, parameters: list[Parameter]) -> str:
    if case.chance(0.75):
        return "function"
    declared = ", ".join(f"{p.type_name} {p.name}" for p in parameters)
    case.definitions.append(block(f"BOTH OUT_OF_LINE auto helper({declared})", [
        f"return function({', '.join(p.name for p in parameters)});"]))
    return "helper"


def generate(case: Case) -> None:
    memory = Memory(case)
    uses = [case.random.choice(USES)(case, case.name("data"))
            for _ in range(case.random.randint(1, 4))]
    places = _lay_out(case, memory, uses)
    parameters = []
    for use, (buffer, offset) in zip(uses, places):
        element = use.element if use.write or case.chance(0.3) else f"const {use.element}"
        pointer = memory.pointer(buffer, element, offset)
        parameters += [Parameter(f"{element} *", use.name, pointer, use.contract), *use.extra]
        if use.has_end:
            end = memory.pointer(buffer, element, offset + use.room)
            parameters.append(Parameter(f"{element} *", f"{use.name}_end", end, "in(0)"))

    reads = [f"hash.add_bytes({use.name}, {use.name}_size);" for use in uses if use.reads]
    chosen = case.random.randrange(len(uses))
    result = _result(case, uses[chosen], places[chosen][0], parameters)
    _define(case, parameters, result, [
        *(f"const size_t {use.name}_size = {use.size};" for use in uses),
        "Hash hash;", *reads, "Random random = finish(hash);",
        *(use.write for use in uses),
        # Reading again shows whether the writes came through the arguments that alias them.
        *reads, "random = finish(hash);", *result.statements])
    callee = _callee(case, parameters)
    case.call(f"const auto result = {callee}({', '.join(p.argument for p in parameters)});")
    case.body.add(f'log.add("result", {result.observation});',
                  *(f'log.add("{p.name}", {p.name});' for p in parameters if p.use == "inout"))
    memory.place_and_observe()
