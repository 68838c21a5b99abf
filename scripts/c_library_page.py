"""Generates docs/c-library.md from common/contracts/libc.contracts."""

import argparse
import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONTRACTS = ROOT / "common/contracts/libc.contracts"
PAGE = ROOT / "docs/c-library.md"
HELPER_PREFIX = "__hostrpc_host_"
ENTRY = re.compile(
    r'(?P<names>\w+(?:, \w+)*)'
    r'(?: refused "(?P<reason>.*)"| ?(?P<contract>variable|\(.*?)(?P<on_device> on_device)?)'
)

INTRODUCTION = """\
<!-- Generated from common/contracts/libc.contracts by scripts/c_library_page.py. -->
# The C library

These functions have their [contracts](contracts.md) already.

- A function that takes no pointers, or only `FILE *` and `DIR *` handles, needs no contract. It is
  not listed unless it runs on the device, returns host memory or is refused.
- Any other function that is not listed follows [the rules for no contract](calls.md#pointers).
- glibc's aliases (the `64`, `_unlocked`, `__isoc99_` and `__isoc23_` forms) share their function's
  contract.
- A function that runs on the device (`on_device`) makes no round trip and uses the "C" locale.
  Those under [Strings and memory](#strings-and-memory) go to the host, with the contract shown,
  only when a pointer is host memory, or device memory that libhostrpc does not know.
- `no_wait` means that a call whose result is unused
  [does not wait](calls.md#calls-that-do-not-wait).
- `uses_errno` means that the function reads the calling thread's `errno`.
- `adapted` means that device code runs around the host's function, so that it
  [works with the kernel's own memory](calls.md#library-functions-that-allocate-or-keep-memory).
  There `kept` refuses device memory only in a warp or block call, or a call by name.
- A kernel can read and assign a `variable`, at a round trip each time.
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
        elif line.startswith(HELPER_PREFIX):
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
