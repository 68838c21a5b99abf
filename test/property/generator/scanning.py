"""Cases for the scanf family."""

from dataclasses import dataclass

from .case import Case, literal
from .formats import Format, call_and_observe, define_wrapper
from .memory import Memory, random_size

INTEGERS = ["0", "7", "-12", "+101", "0x1f", "017", "4294967297", "9" * 25]
REALS = ["0", "-1.5", "1e10", "1e999", "1e-999", "0x1.8p3", "inf", "nan", ".5", "1e+"]
SETS = ["[a-z]", "[^ ,]", "[]a-f]", "[^]0-9 ]", "[a-z%-]"]


@dataclass
class Directive:
    conversion: str
    text: str
    target: str
    size: int
    width: int | None = None
    is_array: bool = False


def _text_directive(case: Case) -> Directive:
    random = case.random
    wide = case.chance(0.2)
    length = 1 + (random.randrange(20) if wide or case.chance(0.6) else random_size(case))
    conversion = random.choice(["s", "s", "c", random.choice(SETS)])
    width = random.choice([None, length, random.randint(1, length + 5)])
    if conversion == "c" and width is None:
        length = 1
    return Directive("l" * wide + conversion, "".join(random.choices("abcdef", k=length)),
                     "wchar_t" if wide else "char", 4 if wide else 1, width, is_array=True)


def _directive(form: Format) -> Directive:
    random = form.case.random
    kind = random.choices(["integer", "real", "text", "count", "pointer"], [4, 2, 6, 2, 1])[0]
    width = random.choice([None, None, None, random.randint(1, 12)])
    length, type_name, size = form.integer_length()
    if kind == "integer":
        return Directive(length + random.choice("diouxX"), random.choice(INTEGERS), type_name, size,
                         width)
    if kind == "real":
        length, type_name, size = random.choice([("", "float", 4), ("l", "double", 8)])
        return Directive(length + random.choice("aefgEG"), random.choice(REALS), type_name, size,
                         width)
    if kind == "count":
        return Directive(length + "n", "", type_name, size)
    if kind == "pointer":
        return Directive("p", random.choice(["0x1234", "(nil)"]), "void *", 8)
    return _text_directive(form.case)


def _elements(directive: Directive, text: str) -> int:
    if not directive.is_array:
        return 1
    if directive.conversion.endswith("c"):
        return directive.width or 1
    return (directive.width or len(text)) + 1


def _spoil(case: Case, text: str) -> str:
    at = case.random.randint(0, len(text))
    return case.random.choice([text, text, text[:at], text[:at] + "#" + text[at:]])


def generate(case: Case) -> None:
    form = Format(case, Memory(case), numbered=case.chance(0.2))
    directives = [_directive(form) for _ in range(case.random.choice([0, 1, 2, 3, 4, 5, 8]))]
    separators = [case.random.choice([" ", " ", " ,", " % "]) for _ in directives]
    text = _spoil(case, "".join(d.text + s for d, s in zip(directives, separators)))
    for directive, separator in zip(directives, separators):
        size = directive.size
        target: str | int = "*" if case.chance(0.15) else form.target(
            directive.target, size * _elements(directive, text), size)
        form.pieces += ["%", target, str(directive.width or ""), directive.conversion,
                        separator.replace("%", "%%")]

    callee = case.random.choice(["sscanf", "sscanf", "via_vsscanf", "via_vsscanf", "own"])
    if callee == "own":
        callee = define_wrapper(case, "scanf", [("const char *text", "string")],
                                "vsscanf(text, format, arguments)")
    data = text.encode()
    call_and_observe(form, callee,
                     [literal(data) if case.chance(0.2) else form.memory.text(data + b"\0")])
