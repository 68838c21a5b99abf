"""Counts the results in the JUnit files of ctest and lit, and names every test that did not pass.

ctest's own summary counts a skipped test as passed, and a whole lit suite as one test.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

# How the bundle's runner and GoogleTest say why they skip.
SKIP_REASON = re.compile(r"^SKIP \S+: (.+)|: Skipped\n(.+)", re.MULTILINE)
LIT_SUMMARY = "Total Discovered Tests:"


class Result(NamedTuple):
    verdict: str
    name: str
    reason: str = ""


def ctest_results(path: Path, lit_reported: bool) -> Iterator[Result]:
    for test in ElementTree.parse(path).iter("testcase"):
        name, output = test.attrib["name"], test.findtext("system-out", "")
        skip = test.find("skipped")
        skip_message = "" if skip is None else skip.get("message", "")
        if lit_reported and LIT_SUMMARY in output:
            continue
        if test.get("status") == "run":
            yield Result("passed", name)
        elif test.get("status") == "disabled":
            yield Result("skipped", name, "disabled")
        elif skip_message.startswith("SKIP_"):
            reason = SKIP_REASON.search(output)
            yield Result("skipped", name, reason[1] or reason[2] if reason else "no reason given")
        else:
            # ctest also files under <skipped> the tests that it could not start.
            yield Result("failed", name, skip_message)


def lit_results(path: Path) -> Iterator[Result]:
    for test in ElementTree.parse(path).iter("testcase"):
        name = f"{test.attrib['classname']}/{test.attrib['name']}"
        if (skip := test.find("skipped")) is not None:
            yield Result("skipped", name, skip.attrib["message"])
        else:
            yield Result("passed" if test.find("failure") is None else "failed", name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lint", choices=["passed", "failed"], required=True)
    parser.add_argument("--left-out", type=int, metavar="COUNT",
                        help="the run was of the quick set, which lacks this many tests")
    parser.add_argument("folder", type=Path, help="holds ctest.xml and any lit*.xml")
    options = parser.parse_args()

    lit_files = sorted(options.folder.glob("lit*.xml"))
    results = [Result(options.lint, "lint")]
    results += ctest_results(options.folder / "ctest.xml", lit_reported=bool(lit_files))
    for path in lit_files:
        results += lit_results(path)

    for verdict, name, reason in results:
        if verdict != "passed":
            print(f"{verdict}: {name}" + (f" ({reason})" if reason else ""))
    count = Counter(result.verdict for result in results)
    summary = f"{count['passed']} passed, {count['failed']} failed, {count['skipped']} skipped"
    if options.left_out is not None:
        summary += f" (not the full suite: {options.left_out} slow tests and clang-tidy left out)"
    print(summary)
    return 1 if count["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
