"""Generates docs/c-library.md from common/contracts/libc.contracts."""

import argparse
import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONTRACTS = ROOT / "common/contracts/libc.contracts"
PAGE = ROOT / "docs/c-library.md"
OWN_PREFIXES = ("__hostrpc_host_", "hostrpc_print_")
ENTRY = re.compile(
    r'(?P<names>struct \w+|\w+(?:, \w+)*)'
    r'(?: refused "(?P<reason>.*)"| ?(?P<contract>variable|[({].*?)(?P<on_device> on_device)?)'
)

INTRODUCTION = """\
<!-- Generated from common/contracts/libc.contracts by scripts/c_library_page.py. -->
# The C library

A kernel calls the C library as host code does. These tables give each function's
[contract](contracts.md), which says what a call copies. For example, `fwrite` has
`buffer: in(size * count bytes)`, so only those bytes of the buffer go to the host.

| In a table | Means that the function |
| --- | --- |
| `no_wait` | [returns at once](calls.md#calls-that-do-not-wait) if its result is unused |
| `uses_errno` | reads the calling thread's `errno` |
| `adapted` | [works with device memory](library-memory.md), even where it is `kept` |
| `nested` | follows inner pointers, as a `struct`'s [row](contracts.md#members) says |
| `host`, `releases` | gives or frees [a list](library-memory.md#lists-that-the-caller-frees) |
| `variable` | is a variable, which a kernel reads and assigns at a round trip each time |
| device (`on_device`) | runs on the device, in the host's [locale](library-memory.md#the-locale) |

- An unlisted function works too, and copies [whole objects](calls.md#how-much-is-copied). One
  whose only pointers are `FILE *` or `DIR *` needs no contract.
- glibc's aliases (the `64`, `_unlocked`, `__isoc99_` and `__isoc23_` forms) share their function's
  contract.
- The [string and memory functions](#strings-and-memory) go to the host after all when a pointer is
  to host memory, or to device memory that libhostrpc does not know.
- A warp or block call, or a call by name, is not adapted, so there `kept` refuses device memory.
"""


@dataclass
class Entry:
    names: list[str]
    contract: str
    refusal: str
    on_device: bool


def read_sections(text: str) -> dict[str, list[Entry]]:
    sections: dict[str, list[Entry]] = {}
    entries: list[Entry] = []
    for number, line in enumerate(text.splitlines(), start=1):
        if line.startswith("## "):
            entries = sections.setdefault(line.removeprefix("## "), [])
        elif line.startswith(OWN_PREFIXES):
            continue
        elif sections and (entry := ENTRY.fullmatch(line)):
            names, reason, contract, on_device = entry.groups(default="")
            entries.append(Entry(names.split(", "), contract, reason, bool(on_device)))
        elif line and not line.startswith(("#", "hostrpc-contracts ")):
            sys.exit(f"{CONTRACTS}:{number}: expected an entry, under a '##' heading")
    return sections


def table(entries: list[Entry]) -> str:
    all_refused = all(entry.refusal for entry in entries)
    heading = ["Functions", "Why"] if all_refused else ["Functions", "Contract", "Runs on"]
    rows = [heading, ["---"] * len(heading)]
    for entry in entries:
        names = ", ".join(f"`{name}`" for name in entry.names)
        if entry.refusal:
            rows.append([names, entry.refusal, "refused"][:len(heading)])
        elif entry.contract.startswith("{"):
            rows.append([names, f"`{entry.contract}`", ""])
        else:
            rows.append([names, f"`{entry.contract}`", "device" if entry.on_device else "host"])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if the page is out of date")
    options = parser.parse_args()
    sections = read_sections(CONTRACTS.read_text("utf-8"))
    page = INTRODUCTION + "".join(
        f"\n## {title}\n\n{table(entries)}" for title, entries in sections.items()
    )
    if not options.check:
        PAGE.write_text(page, "utf-8")
    elif not PAGE.is_file() or PAGE.read_text("utf-8") != page:
        sys.exit(f"{PAGE} is out of date. To regenerate it, run: python3 scripts/c_library_page.py")


if __name__ == "__main__":
    main()
