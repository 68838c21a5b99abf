"""Shows on small made-up trees that the checker finds each kind of violation, and nothing else."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).with_name("check_layers.py")
TABLE = """
include/api:  # A comment.
  .+detail
runtime: include/api
  base
  left right
  top
compiler: include/api runtime/base
  .
test: *
"""
# Every kind of include that the table allows.
TREE = {
    "include/api/api.h": '#include "detail/detail.h"',
    "include/api/detail/detail.h": "#include <api/api.h>",
    "runtime/CMakeLists.txt": "",
    "runtime/base/base.h": "#include <api/api.h>\n#include <vector>\n#include MACRO",
    "runtime/base/base.cpp": '#include "base.h"\n// #include "runtime/top/top.h"',
    "runtime/left/left.h": '#include "runtime/base/base.h"\n#include "generated.inc"',
    "runtime/right/right.h": '#include "../base/base.h"',
    "runtime/top/top.h": '#include "runtime/left/left.h"\n#include "runtime/base/base.h"',
    "compiler/pass.h": '#include "runtime/base/base.h"',
    "test/unit/support.h": '#include "runtime/top/top.h"\n#include "compiler/pass.h"',
}


class CheckLayersTest(unittest.TestCase):
    def check(self, files: dict[str, str], table: str = TABLE) -> tuple[int, list[str]]:
        """The status and the findings, for TREE with `files` added."""
        root = Path(tempfile.mkdtemp(prefix="layers test "))
        self.addCleanup(shutil.rmtree, root)
        for name, text in (TREE | files | {"table": table}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        result = subprocess.run([sys.executable, CHECKER, "--table", "table", "."], cwd=root,
                                capture_output=True, text=True)
        return result.returncode, result.stdout.splitlines()[:-1] + result.stderr.splitlines()

    def assert_refused(self, folder: str, header: str, directive: str = "") -> None:
        text = "\n" + (directive or f'#include "{header}"')
        self.assertEqual(self.check({f"{folder}/new.cpp": text}),
                         (1, [f"{folder}/new.cpp:2: {folder} may not include {header}"]))

    def test_a_tree_that_follows_its_table_passes(self) -> None:
        self.assertEqual(self.check({}), (0, []))

    def test_a_layer_may_not_include_a_later_one(self) -> None:
        self.assert_refused("runtime/base", "runtime/top/top.h")

    def test_folders_of_one_layer_may_not_include_each_other(self) -> None:
        self.assert_refused("runtime/left", "runtime/right/right.h")
        self.assert_refused("runtime/right", "runtime/left/left.h")

    def test_a_part_may_include_only_what_it_names(self) -> None:
        self.assert_refused("runtime/top", "compiler/pass.h")
        self.assert_refused("compiler", "runtime/left/left.h")
        self.assert_refused("include/api", "runtime/base/base.h")

    def test_the_product_may_not_include_its_tests(self) -> None:
        self.assert_refused("compiler", "test/unit/support.h")

    def test_every_spelling_of_an_include_counts(self) -> None:
        for directive in ('#include "../top/top.h"', "#include <runtime/top/top.h>",
                          '  #  include"runtime/base/../top/top.h"  // Why.',
                          "#include <../runtime/top/top.h>"):
            with self.subTest(directive):
                self.assert_refused("runtime/base", "runtime/top/top.h", directive)

    def test_a_folder_with_sources_must_be_in_the_table(self) -> None:
        for folder in "runtime", "runtime/new", "runtime/base/new", "new":
            self.assertEqual(self.check({f"{folder}/new.cu": ""}),
                             (1, [f"{folder}: this folder has sources, but is not in the table"]))

    def test_builds_hidden_folders_and_loose_files_are_no_sources(self) -> None:
        files = ["out/CMakeCache.txt", "out/unity/all.cpp", ".toolchain/cuda.h", "app.cu"]
        self.assertEqual(self.check(dict.fromkeys(files, "")), (0, []))

    def test_a_folder_in_the_table_must_exist(self) -> None:
        for lines, folder in ("gone: *", "gone"), ("gone:\n  too", "gone/too"):
            finding = f"{folder}: the table names this folder, which does not exist"
            self.assertEqual(self.check({}, TABLE + lines), (1, [finding]))

    def test_a_folder_of_the_product_holds_at_most_32_files(self) -> None:
        def filled(folder: str, count: int) -> dict[str, str]:
            return {f"{folder}/{number}.h": "" for number in range(count)}

        self.assertEqual(self.check(filled("compiler", 31) | filled("test/unit", 40)), (0, []))
        self.assertEqual(self.check(filled("compiler", 32)),
                         (1, ["compiler: 33 files are more than 32; split the folder"]))

    def test_a_bad_table_is_refused_with_its_line(self) -> None:
        for table, message in (
            ("a: b\nb:", "1: b is no part or folder of the product above this line"),
            ("a: *\nb: a", "2: a is no part or folder of the product above this line"),
            ("a:\n  b\n  c+b", "3: a/b is listed twice"),
            ("a:\na: *", "2: a is listed twice"),
            ("a b", "1: expected `PART: USED...`"),
            ("a: *\n  b", "2: expected `PART: USED...`"),
        ):
            with self.subTest(table):
                self.assertEqual(self.check({}, table), (1, [f"check_layers: table:{message}"]))
