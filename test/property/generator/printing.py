"""Cases for the printf family."""

from .case import Case, literal
from .formats import Format, call_and_observe, define_wrapper
from .memory import ANY, WRITABLE, Memory, random_size

REALS = ["0.0", "-0.0", "0.5", "1e-310", "-1e308", "__builtin_inf()", '__builtin_nan("")',
         "3.25f * lane", "123456.789 + lane", "random.next<double>()", "random.next<float>()"]
# Enough for the digits of any double and their sign, or for any message of %m.
LONGEST_VALUE = 330


def _amount(form: Format, amount: int) -> list[str | int]:
    """A width or a precision."""
    if amount >= 0 and form.case.chance(0.6):
        return [str(amount)]
    return ["*", form.argument(str(amount))]


def _string(form: Format, precision: int | None) -> tuple[str, int]:
    case, memory = form.case, form.memory
    if case.chance(0.05):
        return "(const char *)nullptr", 0
    if case.chance(0.2):
        return literal(case.random.choice([b"", b"text", b"100%s"])), 0
    length = random_size(case)
    # With a precision, the text needs no terminator.
    terminated = precision is None or not 0 <= precision <= length
    buffer = memory.buffer(length + 1 if terminated else precision or 0, ANY)
    if terminated:
        buffer.put(length, b"\0")
    return memory.pointer(buffer, "const char"), length


def _wide_string(form: Format, precision: int | None) -> str:
    text = "".join(form.case.random.choices("wide text", k=form.case.random.randrange(30))) + "\0"
    if precision is not None and precision >= 0:
        text = text[:precision]
    return form.memory.text(text.encode("utf-32-le"), "const wchar_t", 4)


def _value(form: Format, precision: int | None) -> tuple[str, str, int]:
    """Returns a conversion, its argument, and the length of its text if that can be long."""
    random = form.case.random
    kind = random.choices(["integer", "real", "s", "ls", "c", "lc", "p"], [5, 3, 4, 1, 1, 1, 1])[0]
    if kind == "integer":
        length, type_name, _ = form.integer_length()
        bits = random.choice(["0", "-1", "lane", "random.bits()", "random.bits()"])
        return length + random.choice("diouxX"), f"({type_name}){bits}", 0
    if kind == "real":
        return random.choice(["", "l"]) + random.choice("aAeEfFgG"), random.choice(REALS), 0
    if kind == "s":
        return kind, *_string(form, precision)
    if kind == "ls":
        return kind, _wide_string(form, precision), 0
    return kind, random.choice({
        "c": ["'\\0'", "'A' + lane", "200"], "lc": ["(wint_t)(L'A' + lane)"],
        "p": ["(void *)nullptr", "(void *)(0x1234L + lane)"]}[kind]), 0


def _add_conversion(form: Format) -> int:
    """Returns a bound on the length of its output."""
    case, random = form.case, form.case.random
    if case.chance(0.1):
        length, type_name, size = form.integer_length()
        form.pieces += ["%", form.target(type_name, size, size), length + "n"]
        return 0
    if case.chance(0.12):
        form.pieces.append(random.choice(["%%", "%m", "%m", "%-40m", "%.5m"]))
        return LONGEST_VALUE
    width = random.choice([None, None, random.randint(-9, 30) or 1, random_size(case) + 1])
    precision = random.choice([None, None, random.randint(-2, 40)])
    middle: list[str | int] = [*random.sample("-+ #0'", random.choice([0, 0, 1, 2, 3]))]
    if width is not None:
        middle += _amount(form, width)
    if precision is not None:
        middle += [".", *_amount(form, precision)]
    conversion, argument, longest = _value(form, precision)
    # Each value is drawn in a statement of its own, as the order of arguments is unspecified.
    name = case.name("value")
    case.body.add(f"const auto {name} = {argument};")
    form.pieces += ["%", form.argument(name), *middle, conversion]
    return LONGEST_VALUE + abs(width or 0) + abs(precision or 0) + longest


def generate(case: Case) -> None:
    form = Format(case, Memory(case), numbered=case.chance(0.25))
    case.setup.add(f"Random random = {case.lane_random()};")
    room = 1
    for _ in range(case.random.choice([0, 1, 2, 3, 4, 6, 12])):
        text = case.random.choice(["", " ", "|", "text $1 ", "\n"])
        form.pieces.append(text)
        room += len(text) + _add_conversion(form)

    callee = case.random.choice(["snprintf", "sprintf", "via_vsnprintf", "via_vsprintf", "own"])
    bounded = "sprintf" not in callee
    if bounded:
        room = case.random.choice([room, random_size(case)])
    if callee == "own":
        callee = define_wrapper(
            case, "printf", [("char *to", "out(size, result + 1)"), ("size_t size", "")],
            "vsnprintf(to, size, format, arguments)")
    to = form.memory.pointer(form.memory.buffer(room, WRITABLE), "char")
    if room == 0 and case.chance(0.5):
        to = "nullptr"
    call_and_observe(form, callee, [to, str(room)] if bounded else [to])
