"""Cases that call a function of random signature, in each way that C++ has to name one."""

from collections.abc import Callable
from dataclasses import dataclass

from .case import Case, block
from .value_types import TypeMaker, ValueType

MOST_PARAMETERS = 14


@dataclass
class Function:
    result: str
    parameters: str
    body: list[str]

    def define(self, name: str, before: str = "", after: str = "", first: str = "") -> str:
        return block(f"{before}{self.result} {name}({self.parameters}){after}", [
            "Hash hash;", first, *self.body])


def _free(case: Case, function: Function) -> str:
    before = case.random.choice(["", "static ", "__host__ inline ", 'extern "C" '])
    name = f"function_{case.number}"
    case.definitions.append(function.define(name, before))
    return name


def _template(case: Case, function: Function) -> str:
    case.definitions.append(
        function.define("function", "template <int kSalt> __host__ ", first="hash.add(kSalt);"))
    return f"function<{case.random.randrange(100)}>"


def _member(case: Case, function: Function) -> str:
    name = case.random.choice(["method", "operator()"])
    method = function.define(name, "__host__ ", first="hash.add(state++);")
    case.definitions.append(block("struct Object", ["uint64_t state;", method], ";"))
    case.setup.add("Object object{7u + lane};")
    return "object" if name == "operator()" else "object.method"


def _member_of_host_object(case: Case, function: Function) -> str:
    method = function.define("method", "__host__ ", " const", "hash.add(state);")
    case.definitions += [block("struct Object", ["int state = 7;", method], ";"),
                         "Object host_object;"]
    case.pass_from_host("const Object *", "object", "&host_object")
    return "object->method"


def _virtual(case: Case, function: Function) -> str:
    # As a second base, the interface needs `this` adjusted.
    bases = case.random.choice(["Interface", "Other, Interface"])
    method = function.define("method", "__host__ ", " const override", "hash.add(state);")
    case.definitions += [
        "struct Other { virtual ~Other() {} int other = 1; };",
        block("struct Interface",
              [f"virtual {function.result} method({function.parameters}) const = 0;"], ";"),
        block(f"struct Object : {bases}", ["int state = 7;", method], ";"),
        "Object host_object;"]
    case.pass_from_host("const Interface *", "object", "&host_object")
    return "object->method"


def _pointer_taken_in_kernel(case: Case, function: Function) -> str:
    case.definitions += [function.define("function"),
                         function.define("other", first="hash.add(1);")]
    case.setup.add("auto *pointer = (lane + run.one) % 2 ? &function : &other;")
    return "pointer"


def _pointer_from_host(case: Case, function: Function) -> str:
    case.definitions.append(function.define("function"))
    case.pass_from_host("decltype(&function)", "pointer", "&function")
    return "pointer"


CALLEES: list[Callable[[Case, Function], str]] = [
    _free, _free, _template, _member, _member_of_host_object, _virtual, _pointer_taken_in_kernel,
    _pointer_from_host]


def _observe(case: Case, value_type: ValueType, name: str) -> None:
    """Logs a hash of the fields, since padding may differ."""
    case.body.add(block("", ["Hash hash;", *value_type.hash(name),
                             f'log.add("{name}", hash.value);']).lstrip())


def generate(case: Case) -> None:
    types = TypeMaker(case)
    parameters, arguments, reads, writes, observed = [], [], [], [], []
    case.setup.add(f"Random random = {case.lane_random()};")
    for _ in range(case.random.randint(0, MOST_PARAMETERS)):
        value_type, name = types.any(), case.name("value")
        form = case.random.choices(["{} ", "const {} &", "{} &", "{} &&"], [20, 1, 2, 1])[0]
        parameters.append(form.format(value_type.name) + name)
        arguments.append(f"static_cast<{value_type.name} &&>({name})" if "&&" in form else name)
        case.setup.add(f"{value_type.name} {name}{{}};", *value_type.fill(name))
        reads += value_type.hash(name)
        # A write to a parameter passed by value must not reach the caller.
        if "const" not in form and ("&" in form or case.chance(0.2)):
            writes += value_type.fill(name)
            observed.append((value_type, name))

    body = [*reads, "Random random = finish(hash);", *writes]
    result = None if case.chance(0.1) else _result_type(case, types)
    if result:
        body += [f"{result.name} result{{}};", *result.fill("result"), "return result;"]
        observed.append((result, "result"))
    function = Function(result.name if result else "void", ", ".join(parameters), body)
    callee = case.random.choice(CALLEES)(case, function)
    case.call(f"{'const auto result = ' if result else ''}{callee}({', '.join(arguments)});")
    for value_type, name in observed:
        _observe(case, value_type, name)


def _result_type(case: Case, types: TypeMaker) -> ValueType:
    while True:
        result = types.any() if case.chance(0.6) else types.record(16, 0, may_copy=True)
        if result.returnable:
            return result
