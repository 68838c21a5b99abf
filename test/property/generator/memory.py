"""Buffers with guard bytes, in every kind of memory, and pointers that reach them by detours."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

from .case import CONSTANT_POOL_BYTES, Case, literal

STAGING_BYTES = 16 * 1024
LANE_ALIGNMENT = 16


class Origin(Enum):
    STACK = auto()
    SHARED = auto()
    CONSTANT = auto()
    GLOBAL = auto()
    LITERAL = auto()
    PARAMETER = auto()
    DEVICE_MALLOC = auto()
    MALLOC = auto()
    MALLOC_ASYNC = auto()
    DRIVER = auto()
    MANAGED = auto()
    PINNED = auto()
    HOST = auto()


ALLOCATORS = {
    Origin.MALLOC: "kMalloc", Origin.MALLOC_ASYNC: "kMallocAsync", Origin.DRIVER: "kDriver",
    Origin.MANAGED: "kManaged", Origin.PINNED: "kPinned", Origin.HOST: "kHost",
}
ANY = tuple(Origin)
WRITABLE = tuple(origin for origin in Origin if origin not in (Origin.CONSTANT, Origin.LITERAL))
HOST_VISIBLE = (Origin.MANAGED, Origin.PINNED, Origin.HOST)
# For all lanes of a kernel together.
CAPACITY = {
    Origin.STACK: 96 * 1024, Origin.SHARED: 40 * 1024, Origin.CONSTANT: CONSTANT_POOL_BYTES,
    Origin.LITERAL: 20 * 1024, Origin.PARAMETER: 3 * 1024, Origin.DEVICE_MALLOC: 1024 * 1024,
}


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def random_size(case: Case) -> int:
    """Favours small sizes, and those near a power of two, where a copy changes its method."""
    random = case.random
    return random.choices([
        random.randrange(3), random.randrange(40), random.randrange(600),
        (1 << random.randrange(5, 14)) + random.randint(-9, 9),
        STAGING_BYTES + random.randint(-300, 300), random.randrange(STAGING_BYTES, 40_000),
    ], [2, 6, 4, 3, 1, 1])[0]


@dataclass
class Buffer:
    name: str
    start: int
    size: int
    alignment: int
    origins: tuple[Origin, ...]
    contents: list[tuple[int, bytes]] = field(default_factory=list)

    def put(self, offset: int, data: bytes) -> None:
        self.contents.append((self.start + offset, data))

    def restrict(self, origins: tuple[Origin, ...]) -> None:
        self.origins = tuple(origin for origin in self.origins if origin in origins)


class Memory:
    """A case's buffers. Their origins are chosen last, when all their uses are known."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.buffers: list[Buffer] = []
        self.used: Counter[Origin] = Counter()
        case.definitions.append("__device__ Byte global_decoy[8];")
        case.setup.host.append("Byte global_decoy[8] = {};")
        case.setup.add("Byte stack_decoy[8] = {};")

    def buffer(self, size: int, origins: tuple[Origin, ...], alignment: int = 1) -> Buffer:
        random = self.case.random
        # Without a guard, the data touches the object's bounds.
        before, after = (random.choice([0, *[random.randint(1, 40)] * 3]) for _ in range(2))
        start = round_up(before, alignment)
        total = max(1, start + size + after)
        buffer = Buffer(self.case.name("buffer"), start, total, alignment, origins)
        self.buffers.append(buffer)
        return buffer

    def pointer(self, buffer: Buffer, type_name: str, offset: int = 0) -> str:
        direct = f"{buffer.name} + {buffer.start + offset}"
        decoy = self.case.random.choice(["stack_decoy", "global_decoy"])
        route = self.case.random.choice([
            direct, direct, f"through_helper({direct})", f"run.one ? {direct} : {decoy}",
            f"through_loop({decoy}, {direct}, 3 * run.one)", f"through_field({{1, {direct}}})"])
        return f"({type_name} *)({route})"

    def text(self, data: bytes, type_name: str = "const char", alignment: int = 1) -> str:
        buffer = self.buffer(len(data), ANY, alignment)
        buffer.put(0, data)
        return self.pointer(buffer, type_name)

    def place_and_observe(self) -> None:
        placed = [(buffer, self._choose_origin(buffer)) for buffer in self.buffers]
        # A kernel cannot read plain host memory, so that is logged after it ends.
        for buffer, origin in sorted(placed, key=lambda pair: pair[1] is Origin.HOST):
            self._place(buffer, origin)
            self._observe(buffer, origin)

    def _footprint(self, buffer: Buffer, origin: Origin) -> int:
        lanes = 1 if origin in (Origin.STACK, Origin.LITERAL) else self.case.lanes
        return lanes * round_up(buffer.size, LANE_ALIGNMENT)

    def _choose_origin(self, buffer: Buffer) -> Origin:
        origin = self.case.random.choice([
            origin for origin in buffer.origins if origin not in CAPACITY
            or self.used[origin] + self._footprint(buffer, origin) <= CAPACITY[origin]])
        self.used[origin] += self._footprint(buffer, origin)
        return origin

    def _place(self, buffer: Buffer, origin: Origin) -> None:
        case, name = self.case, buffer.name
        if origin is Origin.LITERAL:
            case.setup.add(f"Byte *{name} = (Byte *){self._as_literal(buffer)};")
            return
        fill = [f"{case.lane_random()}.fill_text({name}, {buffer.size});",
                *(f"put({name} + {at}, {literal(data)}, {len(data)});"
                  for at, data in buffer.contents)]
        case.setup.host += [f"Allocation {name}_memory(Allocator::kHost, {buffer.size});",
                            f"Byte *{name} = {name}_memory.bytes();", *fill]
        if origin is Origin.STACK:
            case.setup.kernel += [f"alignas(16) Byte {name}[{buffer.size}];", *fill]
        elif origin is Origin.DEVICE_MALLOC:
            case.setup.kernel += [f"Byte *{name} = (Byte *)malloc({buffer.size});", *fill]
        else:
            self._place_slices(buffer, origin, fill)

    def _as_literal(self, buffer: Buffer) -> str:
        image = bytearray(self.case.random.choices(range(97, 123), k=round_up(buffer.size, 4)))
        for at, data in buffer.contents:
            image[at:at + len(data)] = data
        # Only a wide literal is aligned for wide elements.
        if buffer.alignment == 1:
            return literal(bytes(image[:buffer.size]))
        words = (int.from_bytes(image[at:at + 4], "little") for at in range(0, len(image), 4))
        return 'U"' + "".join(f"\\x{word:x}" for word in words) + '"'

    def _slice(self, buffer: Buffer, base: str) -> str:
        return f"Byte *{buffer.name} = {base} + lane * {round_up(buffer.size, LANE_ALIGNMENT)};"

    def _place_slices(self, buffer: Buffer, origin: Origin, fill: list[str]) -> None:
        """Gives each lane its own part of one object."""
        case, whole = self.case, f"{buffer.name}_memory"
        size = (case.lanes - 1) * round_up(buffer.size, LANE_ALIGNMENT) + buffer.size
        if origin is Origin.PARAMETER:
            size = self._footprint(buffer, origin)
        base = whole
        if origin is Origin.SHARED:
            case.setup.kernel.append(f"alignas(16) __shared__ Byte {whole}[{size}];")
        elif origin is Origin.GLOBAL:
            case.definitions.append(f"alignas(16) __device__ Byte {whole}[{size}];")
        else:
            allocator = ALLOCATORS.get(origin, "kHost")
            case.before_launch.append(f"Allocation {whole}(Allocator::{allocator}, {size});")
        if origin in (Origin.HOST, Origin.CONSTANT, Origin.PARAMETER):
            case.before_launch.append(
                case.for_each_lane([self._slice(buffer, f"{whole}.bytes()"), *fill]))
            fill = []
        if origin is Origin.CONSTANT:
            self.used[origin] -= self._footprint(buffer, origin)
            case.before_launch.append(f"CHECK(cudaMemcpyToSymbol(constant_pool, {whole}.bytes(), "
                                      f"{size}, {self.used[origin]}));")
            base = f"constant_pool + {self.used[origin]}"
        elif origin is Origin.PARAMETER:
            only_read = Origin.LITERAL in buffer.origins and case.chance(0.5)
            declared = f"{'const __grid_constant__ ' * only_read}Block<{size}> {whole}"
            case.kernel_parameters[declared] = f"*(Block<{size}> *){whole}.bytes()"
            base = f"(Byte *){whole}.bytes"
        elif origin in ALLOCATORS:
            case.kernel_parameters[f"Byte *{whole}"] = f"{whole}.bytes()"
        case.setup.kernel += [self._slice(buffer, base), *fill]

    def _observe(self, buffer: Buffer, origin: Origin) -> None:
        case, name = self.case, buffer.name
        observe = f'add_bytes("{name}", {name}, {buffer.size});'
        case.body.host.append(f"log.{observe}")
        if origin is Origin.HOST:
            case.after_launch.append(case.for_each_lane(
                [self._slice(buffer, f"{name}_memory.bytes()"), f"run.logs[lane].{observe}"]))
        else:
            case.body.kernel.append(f"log.{observe}")
        if origin is Origin.DEVICE_MALLOC:
            case.body.kernel.append(f"free({name});")
