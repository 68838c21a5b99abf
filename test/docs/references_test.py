"""Checks that the links, anchors and source paths in the docs exist, as do pages named in code."""

import re
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("bench cmake common compiler cpu-device device-rt docs host-rt include samples scripts "
           "test").split()
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)")
# In a path, * and NAME stand for any name.
PATH = re.compile(rf"(?<![\w./(-])(?:{'|'.join(FOLDERS)})/[\w./*+-]*(?<!\.)")
PAGE_IN_CODE = re.compile(r"\b(docs/[\w/-]+\.md)(?:#([\w-]+))?")


def anchors_of(page: Path) -> set[str]:
    """Returns the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def missing_part(target: Path, anchor: str) -> str | None:
    if not target.exists():
        return "no such file"
    return f"no heading for #{anchor}" if anchor and anchor not in anchors_of(target) else None


def broken_in_page(root: Path, page: Path) -> Iterator[str]:
    text = page.read_text("utf-8")
    for file, anchor in LINK.findall(FENCED.sub("", text)):
        if problem := missing_part(page.parent / (file or page.name), anchor):
            yield f"link to {file or page.name}: {problem}"
    for path in PATH.findall(text):
        if not any(root.glob(path.replace("NAME", "*").rstrip("/"))):
            yield f"path {path}: no such file"


def broken_in_code(root: Path, source: Path) -> Iterator[str]:
    for file, anchor in PAGE_IN_CODE.findall(source.read_text("utf-8", errors="replace")):
        if problem := missing_part(root / file, anchor):
            yield f"page {file}: {problem}"


def broken_references(root: Path) -> list[str]:
    files = [*root.glob("*.md"), *(path for name in FOLDERS for path in (root / name).rglob("*"))]
    return [
        f"{file.relative_to(root)}: {problem}"
        for file in sorted(files)
        if file.is_file() and file != Path(__file__).resolve() and "__pycache__" not in file.parts
        for problem in (broken_in_page if file.suffix == ".md" else broken_in_code)(root, file)
    ]


class ReferencesTest(unittest.TestCase):
    def test_every_reference_exists(self) -> None:
        if broken := broken_references(ROOT):
            self.fail("\n".join(["these references are broken:", *broken]))

    def test_the_readme_links_to_every_page(self) -> None:
        linked = {ROOT / file for file, _ in LINK.findall((ROOT / "README.md").read_text("utf-8"))}
        self.assertEqual(set((ROOT / "docs").rglob("*.md")) - linked, set())

    def test_each_kind_of_broken_reference_is_found(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            (root / "docs").mkdir()
            (root / "docs/a.md").write_text("# The `c++` page\n\n```\n# Code\n```\n")
            (root / "docs/a.c").write_text("// See docs/a.md#the-c-page, and docs/b.md.\n")
            (root / "README.md").write_text(
                "# Top\n[1](docs/a.md#the-c-page) [2](#top) [3](https://example.com) `docs/NAME.c`"
                "[4](docs/a.md#code) [5](#end) [6](b.md) `docs/` `test/b.c` `build/test/b`\n")
            self.assertEqual(broken_references(root), [
                "README.md: link to docs/a.md: no heading for #code",
                "README.md: link to README.md: no heading for #end",
                "README.md: link to b.md: no such file",
                "README.md: path test/b.c: no such file",
                "docs/a.c: page docs/b.md: no such file",
            ])
