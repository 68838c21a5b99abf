"""A grammar of statements over the variables and functions of statements.h.

Every number is unsigned, so nothing overflows, and every index is reduced to its array's size.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random
from typing import TypeVar

from .effects import Code, Place, join, names, unordered

T = TypeVar("T")
Rule = tuple[float, Callable[[], T]]
OUT = names("out")
POINTED_TO = names("table numbers cells")
MANIPULATORS = ["std::hex", "std::dec", "std::left", "std::boolalpha", "std::showbase", "std::endl",
                "std::fixed", "std::flush", "std::setfill('*')", "bar"]


def variable(text: str, within: str = "") -> Place:
    return Place(Code(text), names(within or text))


SCALARS = (variable("i"), variable("j"), variable("p.x", "p"))
HOST_SCALARS = (
    variable("total"), variable("total"), variable("level"), variable("origin.y", "origin"),
    variable("options.limit", "options"), variable("options.corner.x", "options"),
    variable("current->limit", "options"))
HOST_ARRAYS = (
    variable("table"), variable("slots"), variable("numbers"),
    variable("options.steps", "options"), variable("current->steps", "options"),
    variable("grid[1]", "grid"), variable("grid.front()", "grid"))
NARROW = ("options.small", "options.low", "options.high", "current->high")


@dataclass(frozen=True)
class Grammar:
    """What is in scope at one point of a case. Each method makes a random piece of code for it."""

    random: Random
    depth: int
    scalars: tuple[Place, ...]
    host_scalars: tuple[Place, ...]
    host_arrays: tuple[Place, ...]
    serial: Iterator[int] = field(default_factory=count)
    arrays: tuple[Place, ...] = (variable("a"), variable("cells"))  # Of four elements.
    constants: tuple[str, ...] = ()
    strings: tuple[str, ...] = ("label",)
    vectors: tuple[str, ...] = ("trail",)  # Never empty.
    noisy: tuple[str, ...] = ()
    sinks: tuple[str, ...] = ("text",)
    sources: tuple[str, ...] = ("input",)
    functions: tuple[Code, ...] = ()
    exits: tuple[str, ...] = ("goto done;",)
    on_device: bool = True  # False inside hostrpc::on_host.

    @staticmethod
    def for_case(random: Random) -> "Grammar":
        """With few variables, one part of a statement often changes what another reads."""
        def few(places: tuple[Place, ...]) -> tuple[Place, ...]:
            return tuple(random.sample(places, random.choice([1, 1, 2, 3])))

        return Grammar(random, random.randint(2, 4), few(SCALARS), few(HOST_SCALARS),
                       few(HOST_ARRAYS))

    @property
    def inner(self) -> "Grammar":
        return replace(self, depth=self.depth - 1)

    def pick(self, *rules: Rule[T]) -> T:
        return self.random.choices(rules, [weight for weight, _ in rules])[0][1]()

    def one_of(self, words: str) -> str:
        return self.random.choice(words.split())

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.serial)}"

    # Lvalues of type unsigned.

    def element(self, array: Place, pattern: str = "$[$ % 4U]") -> Place:
        # The effect of `a[a[0]++]` on `a` is not ordered with a use of the element.
        while (index := self.inner.number()).writes & array.within:
            pass
        return Place(join(pattern, array.code, index), array.within)

    def map_entry(self) -> Place:
        name, key = self.pick((2, lambda: ("counts", join("$ % 4U", self.inner.number()))),
                              (1, lambda: ("ids", self.inner.string())))
        return Place(join(f"{name}[$]", key, writes=[name]), names(name))

    def chosen_place(self) -> Place:
        test, first, second = self.inner.condition(), self.inner.place(), self.inner.place()
        return Place(join("($ ? $ : $)", test, first.code, second.code),
                     first.within | second.within)

    def returned_place(self) -> Place:
        first, second = self.random.choices(self.scalars + self.host_scalars, k=2)
        return Place(join("either($, $, $)", self.inner.number(), first.code, second.code),
                     first.within | second.within)

    def place(self) -> Place:
        choice, nests = self.random.choice, self.depth > 0
        cursor = Place(Code("cursor", names("cursor")), POINTED_TO)
        return self.pick(
            (6, lambda: choice(self.scalars)),
            (4, lambda: choice(self.host_scalars)),
            (2 * nests, lambda: self.element(choice(self.arrays))),
            (3 * nests, lambda: self.element(choice(self.host_arrays))),
            (nests * self.on_device, lambda: self.element(cursor, "$[$ % 2U]")),
            (0.5 * nests, lambda: self.element(variable("host_entry", "table"), "$($)")),
            (0.5 * nests, lambda: self.element(variable("numbers"), "$.at($ % 4U)")),
            (0.5 * nests, lambda: self.element(variable("points"), "$[$ % 4U].x")),
            (1.5 * nests, self.map_entry),
            (0.7 * nests, self.chosen_place),
            (0.5 * nests * self.on_device, self.returned_place),
            (bool(self.noisy), lambda: variable(f"{(name := choice(self.noisy))}.id", name)))

    # Expressions of type unsigned.

    def load(self) -> Code:
        place = self.place()
        return join("$", place.code, reads=place.within)

    def update(self) -> Code:
        is_narrow = self.random.random() < 0.15
        place = variable(self.random.choice(NARROW), "options") if is_narrow else self.place()
        operator = self.one_of("= = = += += -= *= ^= |=")
        code = self.pick((3, lambda: join(f"($ {operator} $)", place.code, self.inner.number())),
                         (2, lambda: join(self.one_of("$++ $++ ++$ $-- --$"), place.code)))
        return join("unsigned($)" if is_narrow else "$", code, writes=place.within)

    def call_with_place(self) -> Code:
        while (place := self.inner.place()).code.conflicts_with(value := self.inner.number()):
            pass
        pattern = self.pick((1, lambda: "host_bump($, $)"), (self.on_device, lambda: "bump($, $)"),
                            (self.on_device, lambda: "exchange(&$, $)"))
        return join(pattern, place.code, value, writes=place.within)

    def call(self) -> Code:
        number, device = self.inner.number, self.on_device
        return self.pick(
            (1, lambda: join("host_mix($, $)", *unordered(number, number))),
            (1, lambda: join("host_say($)", number(), writes=OUT)),
            (1, lambda: join("host_tick($)", number(), writes=["total"])),
            (1, lambda: join("raise_level($)", number(), writes=["level"])),
            (0.5, lambda: join("unsigned(std::max($, $))", *unordered(number, number))),
            (device, lambda: join("mix($, $)", *unordered(number, number))),
            (2 * device, lambda: join("say($)", number(), writes=OUT)),
            (device, lambda: join("peek($)", number(), reads=["total"])),
            (device, lambda: join("tick($)", number(), writes=["total"])),
            (device, lambda: join("spell(word, $)", number(), writes=["word"])),
            (0.5 * device, lambda: join(f"append({(name := self.random.choice(self.vectors))}, $)",
                                        number(), writes=[name])),
            (0.5 * device, lambda: join("Guard{&$}.get()", (place := self.inner.place()).code,
                                        writes=place.within)),
            (0.5, lambda: join("FIELD(y,$)", self.inner.point())),
            (3, self.call_with_place),
            (4 * bool(self.functions),
             lambda: join("$($)", self.random.choice(self.functions), number())))

    def measure(self) -> Code:
        """A number from an object of a host class."""
        inner, device = self.inner, self.on_device
        vector = self.random.choice(self.vectors)
        return self.pick(
            (1, lambda: join("unsigned($.size())", inner.string())),
            (0.5, lambda: join("size_of($)", inner.string())),
            (0.5, lambda: join("unsigned(strlen($.c_str()))", inner.string())),
            (0.5, lambda: join("unsigned($.c_str()[0])", inner.string())),
            (device, lambda: join("digest($.c_str())", inner.string())),
            (1, lambda: join(self.one_of("unsigned($.size()) unsigned($.back()) size_of($)"),
                             Code(vector), reads=[vector])),
            (0.5, lambda: Code(f"std::accumulate({vector}.begin(), {vector}.end(), 0U)",
                               names(vector))),
            (0.5, lambda: join("counts.try_emplace($ % 4U, 5).first->second++", inner.number(),
                               writes=["counts"])),
            (0.5, lambda: join("unsigned(counts.count($ % 4U))", inner.number(), reads=["counts"])),
            (0.5, lambda: join("unsigned(std::vector<unsigned>{$, $}[$ % 2U])", inner.number(),
                               inner.number(), inner.number())),
            (2, lambda: join(self.one_of("$.get() FIELD(id,$)"), inner.noisy_object())),
            (device, lambda: join("inspect($)", inner.noisy_object())))

    def function_body(self, parameter: str = "") -> Code:
        scope = replace(self.inner, exits=(f"return {self.random.randrange(9)}U;",),
                        constants=self.constants + tuple(parameter.split()))
        return scope.statements(self.random.randrange(3), lambda end: join("return $;",
                                                                           end.number()))

    def lambda_call(self) -> Code:
        # A block cannot name device functions, which the lambdas in scope may call.
        host = replace(self, on_device=False, functions=())
        parameter = self.name("n")
        return self.pick(
            (1, lambda: join("([&]() -> unsigned { $ })()", self.function_body())),
            (1, lambda: join(f"twice([&](auto {parameter}) -> unsigned {{ $ }})",
                             self.function_body(parameter))),
            (2, lambda: join("hostrpc::on_host([&]() -> unsigned { $ })", host.function_body())),
            # Copying a Noisy would print, in an order that is not specified.
            (1, lambda: join("hostrpc::on_host([=]() mutable -> unsigned { $ })", replace(
                host, noisy=(), sinks=("text",), sources=("input",)).function_body())))

    def number(self) -> Code:
        inner, nests = self.inner, self.depth > 0
        return self.pick(
            (1.5, lambda: Code(f"{self.random.randrange(9)}U")),
            (2 * bool(self.constants), lambda: Code(self.random.choice(self.constants))),
            (5, self.load),
            (0.5, lambda: Code(f"unsigned({self.random.choice(NARROW)})", names("options"))),
            (3 if nests else self.depth == 0, self.update),
            (3 * nests, lambda: join(f"($ {self.one_of('+ + - * ^ &')} $)",
                                     *unordered(inner.number, inner.number))),
            (0.5 * nests, lambda: join(f"($ {self.one_of('<< >>')} $ % 4U)", inner.number(),
                                       inner.number())),
            (1.5 * nests, lambda: join("($ ? $ : $)", inner.condition(), inner.number(),
                                       inner.number())),
            (nests, lambda: join("unsigned($)", inner.condition())),
            (nests, lambda: join("($, $)", inner.effect(), inner.number())),
            (5 * nests, self.call),
            (3 * nests, self.measure),
            (nests, self.lambda_call))

    # Expressions of other types.

    def condition(self) -> Code:
        inner, nests = self.inner, self.depth > 0
        return self.pick(
            (2, lambda: join("($ % 2U == 0)", self.number())),
            (2, lambda: join(f"($ {self.one_of('< > != >=')} $)",
                             *unordered(inner.number, inner.number))),
            (4 * nests, lambda: join(f"($ {self.one_of('&& ||')} $)", inner.condition(),
                                     inner.condition())),
            (0.5 * nests, lambda: join("!$", inner.condition())),
            (0.5 * nests, lambda: join("($ < $)", *unordered(inner.string, inner.string))),
            (0.5 * nests, lambda: join("bool($)", inner.extraction())))

    def string(self) -> Code:
        inner, nests = self.inner, self.depth > 0
        name, sink = self.random.choice(self.strings), self.random.choice(self.sinks)
        return self.pick(
            (2, lambda: Code(name, names(name))),
            (2, lambda: join("name_of($)", inner.number())),
            (1, lambda: join("std::to_string($)", inner.number())),
            (0.5, lambda: join("std::string($ % 20U, 'z')", inner.number())),
            (0.5, lambda: Code("std::string(word)", names("word"))),
            (0.5, lambda: Code(f"{sink}.str().substr(0, 20)", names(sink))),
            (nests, lambda: join("($ + $)", *unordered(inner.string, inner.string))),
            (nests, lambda: join('("+" + $)', inner.string())),
            (nests, lambda: join("$.substr(0, $ % 20U)", inner.string(), inner.number())),
            (nests, lambda: join("($ ? $ : $)", inner.condition(), inner.string(), inner.string())))

    def point(self) -> Code:
        inner, nests = self.inner, self.depth > 0
        return self.pick(
            (2, lambda: Code(name := self.one_of("p origin"), names(name))),
            (1, lambda: Code("options.corner", names("options"))),
            (1, lambda: join("Point{$, $}", inner.number(), inner.number())),
            (1, lambda: join("host_point($)", inner.number(), reads=["total"])),
            (nests, lambda: join("($ ? $ : $)", inner.condition(), inner.point(), inner.point())))

    def noisy_object(self) -> Code:
        inner, nests = self.inner, self.depth > 0

        def made(pattern: str, part: Code) -> Code:
            return join(pattern, part, reads=["total"], writes=OUT)

        def added() -> Code:
            target = inner.noisy_object()
            return join("$.add($)", target, inner.number(), writes=target.reads & set(self.noisy))

        return self.pick(
            (2, lambda: made("Noisy{$}", inner.number())),
            (1, lambda: made("make_noisy($)", inner.number())),
            (3 * bool(self.noisy), lambda: Code(n := self.random.choice(self.noisy), names(n))),
            (nests, added),
            (0.5 * nests, lambda: made("($)", join("$ ? $ : $", inner.condition(),
                                                   inner.noisy_object(), inner.noisy_object()))))

    def printable(self) -> Code:
        number = self.number
        return self.pick(
            (7, number),
            (3, lambda: Code(self.random.choice(['" "', '"is"', "':'", "'\\n'"]))),
            (2, lambda: Code(self.random.choice(MANIPULATORS))),
            (1, lambda: join(f"std::{self.one_of('setw setprecision')}($ % 7U)", number())),
            (1, lambda: join(self.random.choice(["$ % 99U / 8.0", "char('a' + $ % 26U)",
                                                 "-long($)"]), number())),
            (0.5, self.condition),
            (0.5, lambda: join('($ ? "yes" : "no")', self.condition())),
            (2, lambda: join(self.one_of("$ $.c_str()"), self.string())),
            (1, self.noisy_object),
            (1, lambda: Code("word", names("word"))),
            (2, self.point),
            (0.5, lambda: join("Range{$, $}", number(), number())),
            (0.5, lambda: join("Box<unsigned>{$}", number())),
            (self.on_device, lambda: join("Tag{$}", number())))

    def stream(self) -> Code:
        inner, nests, sink = self.inner, self.depth > 0, self.random.choice(self.sinks)
        return self.pick(
            (9, lambda: Code("std::cout", writes=OUT)),
            (3, lambda: Code(sink, writes=names(sink))),
            (nests, lambda: join("($ ? std::cout : static_cast<std::ostream &>($))",
                                 inner.condition(), inner.stream(), writes=OUT)),
            (nests * self.on_device,
             lambda: join("report($, $)", *unordered(inner.insertion, inner.number))))

    def insertion(self) -> Code:
        items = [self.inner.printable() for _ in range(self.random.randint(1, 4))]
        return join("$" + " << $" * len(items), self.stream(), *items)

    def extraction(self) -> Code:
        source = self.random.choice(self.sources)
        places = [self.pick((8, self.place), (1, lambda: variable("std::setw(8) >> word", "word")),
                            (1, lambda: variable(self.random.choice(self.strings))))
                  for _ in range(self.random.randint(1, 3))]
        return join(source + " >> $" * len(places), *(place.code for place in places),
                    writes=names(source).union(*(place.within for place in places)))

    def string_update(self) -> Code:
        name, value = self.random.choice(self.strings), self.inner.string()
        # Strings that feed each other in a loop would grow without bound.
        cut = ".substr(0, 20)" if value.reads & set(self.strings) else ""
        return join(f"{name} {self.one_of('= +=')} ${cut}", value, writes=[name])

    def effect(self) -> Code:
        """An expression whose value is not used."""
        inner, nests, device = self.inner, self.depth > 0, self.on_device
        vector, to = self.random.choice(self.vectors), self.one_of("p origin options.corner")
        target = self.one_of("table numbers.data() cells")
        array = self.random.choice(self.arrays[:1] + self.host_arrays)

        def two_places(pattern: str) -> Code:
            while (first := inner.place()).code.conflicts_with((second := inner.place()).code):
                pass
            return join(pattern, first.code, second.code, writes=first.within | second.within)

        return self.pick(
            (6, self.insertion), (5, self.update), (1.5, self.extraction), (1.5, self.call),
            (1, self.string_update),
            (1, lambda: join(f"{vector}.push_back($)", inner.number(), writes=[vector])),
            (1, lambda: join(f"{to} = $", inner.point(), writes=to.split(".")[:1])),
            (0.3, lambda: join(f"std::reverse(std::begin({array.code.text}), "
                               f"std::end({array.code.text}))", writes=array.within)),
            (0.5, lambda: join('printf("%u %s;", $, $.c_str())',
                               *unordered(inner.number, inner.string), writes=OUT)),
            (0.5 * device, lambda: join(f"cursor = {target} + $ % 3U", inner.number(),
                                        writes=["cursor"])),
            (0.5, lambda: two_places("std::swap($, $)")),
            (0.5 * device, lambda: two_places("memmove(&$, &$, sizeof(unsigned))")),
            (nests, lambda: join(f"$ {self.one_of('&& ||')} ($, true)", inner.condition(),
                                 inner.effect())),
            (0.5 * nests, lambda: join("$ ? void($) : void($)", inner.condition(),
                                       join("($)", inner.effect()), join("($)", inner.effect()))))

    # Statements.

    def declaration(self) -> tuple[Code, "Grammar"]:
        """Also returns the scope that follows."""
        inner, name = self.inner, self.name("v")

        def alias(pattern: str, use: str) -> tuple[Code, Grammar]:
            place = inner.place()
            return join(pattern, place.code), replace(
                self, scalars=(*self.scalars, *[Place(Code(use), place.within)] * 2))

        def function() -> tuple[Code, Grammar]:
            parameter = self.name("n")
            body = self.function_body(parameter)
            return join(f"auto {name} = [&](unsigned {parameter}) -> unsigned {{ $ }};", body), \
                replace(self, functions=(*self.functions, replace(body, text=name)))

        return self.pick(
            (2, lambda: (join(f"unsigned {name} = $;", self.number()),
                         replace(self, scalars=(*self.scalars, variable(name))))),
            (2, lambda: alias(f"unsigned &{name} = $;", name)),
            (1, lambda: alias(f"unsigned *{name} = &$;", f"(*{name})")),
            (3, lambda: (join(self.random.choice([f"Noisy {name} = $;", f"auto {name} = $;"]),
                              inner.noisy_object(), reads=["total"], writes=OUT),
                         replace(self, noisy=(*self.noisy, name)))),
            (0.5, lambda: (join(f"Noisy &&{name} = make_noisy($);", inner.number(), reads=["total"],
                                writes=OUT), replace(self, noisy=(*self.noisy, name)))),
            (0.5, lambda: (join(f"auto {name} = std::make_unique<Noisy>($);", inner.number(),
                                reads=["total"], writes=OUT),
                           replace(self, noisy=(*self.noisy, f"(*{name})")))),
            (0.5 * self.on_device, lambda: (join(f"Guard {name}{{&$}};", (at := inner.place()).code,
                                                 writes=at.within), self)),
            (1.5, lambda: (join(f"std::string {name} = $;", inner.string()),
                           replace(self, strings=(*self.strings, name, name)))),
            (1, lambda: (join(f"std::vector<unsigned> {name}{{$, $}};", inner.number(),
                              inner.number()), replace(self, vectors=(name,)))),
            (0.5, lambda: (join(f"std::array<unsigned, 4> {name}{{$, 1, $, 3}};", inner.number(),
                                inner.number()),
                           replace(self, arrays=(*self.arrays, variable(name))))),
            (0.5, lambda: (Code(f"std::ostringstream {name};"), replace(self, sinks=(name,)))),
            (0.5, lambda: (join(f'std::istringstream {name}(std::to_string($) + " 6 1");',
                                inner.number()), replace(self, sources=(name,)))),
            (self.depth > 0, function))

    def statements(self, length: int, last: Callable[["Grammar"], Code]) -> Code:
        if length == 0:
            return last(self)
        first, scope = self.pick((3, self.declaration), (2, lambda: (self.statement(), self)))
        return join("$ $", first, scope.statements(length - 1, last))

    def block(self) -> Code:
        return join("{ $ }", self.statements(self.random.randrange(3), Grammar.statement))

    def loop(self) -> Code:
        name, array = self.name("n"), self.random.choice(self.arrays[:1] + self.host_arrays)
        body = replace(self.inner, exits=(*self.exits, "break;", "continue;"))
        counted = replace(body, constants=(*self.constants, name))
        element = replace(body, scalars=(*self.scalars, Place(Code(name), array.within)))
        entry = replace(body, scalars=(*self.scalars, variable(f"{name}.second", "counts")))
        return self.pick(
            (1, lambda: join(f"for (unsigned {name} = 0; {name} < 3 && $; ++{name}) $",
                             counted.condition(), counted.block())),
            (1, lambda: join(f"for (unsigned &{name} : $) $", array.code, element.block())),
            (0.5, lambda: join(f"for (auto &{name} : counts) $", entry.block(), reads=["counts"])),
            (0.5, lambda: join(f"for (unsigned {name} : std::vector<unsigned>{{$, 2}}) $",
                               self.inner.number(), counted.block())))

    def statement(self) -> Code:
        inner, nests = self.inner, self.depth > 0
        return self.pick(
            (10, lambda: join("$;", self.effect())),
            (1, lambda: join(f"if ($) {self.random.choice(self.exits)}", inner.condition())),
            (nests, lambda: join("if ($) $ else $", inner.condition(), inner.block(),
                                 inner.block())),
            (0.3 * nests, lambda: join("switch ($ % 3U) { case 0: $ case 1: $ break; default:; }",
                                       inner.number(), inner.block(), inner.block())),
            (1.5 * nests, self.loop),
            (nests, inner.block))
