"""Checks a source tree's folders, and the includes between them, against a table of layers.

layers.txt is the project's table, and describes the notation.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

MOST_FILES = 32
SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".cu", ".cuh", ".def", ".h", ".hip", ".hpp", ".inc"}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


class TableError(Exception):
    pass


@dataclass
class Table:
    """All paths are relative to the tree's root."""

    # Each folder of the product, with those that it may include.
    allowed: dict[Path, set[Path]] = field(default_factory=dict)
    # The folders of each part.
    parts: dict[Path, set[Path]] = field(default_factory=dict)
    unchecked: set[Path] = field(default_factory=set)

    def folders_named(self, name: str) -> set[Path]:
        if Path(name) in self.parts:
            return self.parts[Path(name)]
        if Path(name) in self.allowed:
            return {Path(name)}
        raise TableError(f"{name} is no part or folder of the product above this line")

    def add_layer(self, part: Path, groups: list[str], used: set[Path]) -> None:
        above = used | self.parts[part]
        for group in groups:
            folders = {part / name for name in group.split("+")}
            if twice := folders & self.allowed.keys():
                raise TableError(f"{min(twice)} is listed twice")
            self.allowed.update(dict.fromkeys(folders, above | folders))
            self.parts[part] |= folders


def read_table(path: Path) -> Table:
    table = Table()
    part: Path | None = None
    used: set[Path] = set()
    for number, line in enumerate(path.read_text("utf-8").splitlines(), start=1):
        if not (words := line.partition("#")[0].split()):
            continue
        name = Path(words[0].removesuffix(":"))
        try:
            if line[0].isspace() and part is not None:
                table.add_layer(part, words, used)
            elif line[0].isspace() or not words[0].endswith(":"):
                raise TableError("expected `PART: USED...`")
            elif name in table.parts or name in table.unchecked:
                raise TableError(f"{name} is listed twice")
            elif words[1:] == ["*"]:
                part = None
                table.unchecked.add(name)
            else:
                part, used = name, set().union(*map(table.folders_named, words[1:]))
                table.parts[part] = set()
        except TableError as error:
            raise TableError(f"{path}:{number}: {error}") from None
    return table


def product_files(root: Path, table: Table) -> dict[Path, list[Path]]:
    """The files of each folder. This walks the tree, as a checkout may have come without git."""
    files = {}
    for place, children, names in os.walk(root):
        folder = Path(place).relative_to(root)
        children[:] = sorted(
            child for child in children
            if not child.startswith(".") and folder / child not in table.unchecked
            and not Path(place, child, "CMakeCache.txt").exists())
        if folder != Path():
            files[folder] = [folder / name for name in sorted(names) if not name.startswith(".")]
    return files


def includes_of(root: Path, source: Path) -> Iterator[tuple[int, Path]]:
    """Each line that includes a file of the tree, with that file. It searches as the build does."""
    text = (root / source).read_text("utf-8", errors="replace")
    for number, line in enumerate(text.split("\n"), start=1):
        if not (directive := INCLUDE.match(line)):
            continue
        beside = [source.parent] if directive[1] == '"' else []
        for folder in *beside, Path(), Path("include"):
            found = (root / folder / directive[2]).resolve()
            if found.is_file() and found.is_relative_to(root):
                yield number, found.relative_to(root)
                break


def violations(root: Path, table: Table) -> Iterator[str]:
    for folder in sorted(table.allowed.keys() | table.unchecked):
        if not (root / folder).is_dir():
            yield f"{folder}: the table names this folder, which does not exist"
    for folder, files in product_files(root, table).items():
        sources = [file for file in files if file.suffix in SOURCE_SUFFIXES]
        if len(files) > MOST_FILES and any(map(folder.is_relative_to, table.parts)):
            yield f"{folder}: {len(files)} files are more than {MOST_FILES}; split the folder"
        if folder not in table.allowed:
            if sources:
                yield f"{folder}: this folder has sources, but is not in the table"
            continue
        for source in sources:
            for number, included in includes_of(root, source):
                if included.parent not in table.allowed[folder]:
                    yield f"{source}:{number}: {folder} may not include {included}"


def main() -> int:
    here = Path(__file__).resolve().parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=here.parents[1])
    parser.add_argument("--table", type=Path, default=here / "layers.txt")
    options = parser.parse_args()
    try:
        found = list(violations(options.root.resolve(strict=True), read_table(options.table)))
    except (TableError, OSError) as error:
        sys.exit(f"check_layers: {error}")
    if found:
        print(*found, f"The table of layers is {options.table}.", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
