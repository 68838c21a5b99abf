"""Checks the final count against what ctest really writes."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CTEST_FILE = """
add_test(good true)
add_test(bad false)
add_test(absent /no/such/program)
add_test(skip sh -c "echo 'SKIP skip.O2: needs a GPU'; exit 77")
set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 77)
add_test(lit echo "Total Discovered Tests: 2")
"""
LIT_RESULTS = """<testsuites><testsuite>
<testcase classname="lit" name="plain.cu"/>
<testcase classname="lit" name="blas.cu"><skipped message="Missing feature: cublas"/></testcase>
</testsuite></testsuites>"""


class CountResultsTest(unittest.TestCase):
    def count(self, *options):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "CTestTestfile.cmake").write_text(CTEST_FILE)
            Path(folder, "lit.1.xml").write_text(LIT_RESULTS)
            subprocess.run(["ctest", "--output-junit", "ctest.xml"], cwd=folder,
                           capture_output=True)
            script = Path(__file__).parents[1] / "count_results.py"
            return subprocess.run([sys.executable, script, *options, folder],
                                  capture_output=True, text=True)

    def test_a_quick_run_says_that_it_is_not_the_full_suite(self):
        result = self.count("--lint", "passed", "--left-out", "7")
        self.assertEqual(result.stdout.splitlines()[-1], "3 passed, 2 failed, 2 skipped "
                         "(not the full suite: 7 slow tests and clang-tidy left out)")
        self.assertEqual(result.returncode, 1)

    def test_only_what_ran_and_passed_counts_as_passed(self):
        result = self.count("--lint", "failed")
        self.assertEqual(result.stdout.splitlines(), [
            "failed: lint",
            "failed: bad",
            "failed: absent (Unable to find executable)",
            "skipped: skip (needs a GPU)",
            "skipped: lit/blas.cu (Missing feature: cublas)",
            "2 passed, 3 failed, 2 skipped",
        ])
        self.assertEqual(result.returncode, 1)
