"""Checks the report on made-up results, whose figures are chosen to sit beside each target."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock
from xml.etree import ElementTree

from bench_report.page import BEGIN, END
from bench_report.results import CPU_DEVICE

ROOT = Path(__file__).resolve().parents[2]
GPU = "Test GPU 80GB (sm_90, driver for CUDA 13.0)"
PAGE = f"# Before\n\n{BEGIN}\n{END}\n\nAfter\n"
PAYLOADS = {"sampled/write/64": [900], "sampled/write/4096": [2500],
            "sampled/port_write/64": [1000], "sampled/port_write/4096": [64000]}


def lines(*documents):
    """As a bundle keeps its figures."""
    return "".join(f"{json.dumps(document)}\n" for document in documents)


def result(times, device=CPU_DEVICE):
    """`times` has each benchmark's rounds in nanoseconds, or the reason that it was skipped."""
    runs: list[dict[str, Any]] = []
    for name, rounds in times.items():
        run = {"run_name": f"{name}/iterations:1/repeats:9/manual_time", "run_type": "iteration",
               "time_unit": "ns"}
        if isinstance(rounds, str):
            runs.append(run | {"error_occurred": True, "error_message": rounds, "real_time": 0})
            continue
        for index, time in enumerate(rounds):
            p99 = {"p99_ns": 3 * time} if name.startswith("sampled/") else {}
            runs.append({**run, **p99, "repetition_index": index, "real_time": time})
        runs.append(run | {"run_type": "aggregate", "aggregate_name": "stddev", "real_time": 0})
    context = {"device": device, "device_kind": "cpu" if device == CPU_DEVICE else "gpu",
               "processor": "Test CPU", "num_cpus": 2, "date": "2030-01-02T03:04:05+00:00",
               "full_grid_threads": "2048", "effort": "full"}
    return {"context": context, "benchmarks": runs}


class ReportTestCase(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="report test "))
        self.addCleanup(shutil.rmtree, self.root)
        self.docs = self.root / "docs"
        self.docs.mkdir()
        self.page = self.docs / "benchmarks.md"
        self.page.write_text(PAGE)

    def run_report(self, *documents):
        names = [f"result{number}.json" for number in range(len(documents))]
        for name, document in zip(names, documents):
            text = document if isinstance(document, str) else json.dumps(document)
            (self.root / name).write_text(text)
        return subprocess.run([ROOT / "scripts/bench-report", "--docs", "docs", *names],
                              cwd=self.root, capture_output=True, text=True)

    def report(self, times, device=CPU_DEVICE):
        outcome = self.run_report(result(times, device))
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        return self.page.read_text()

    def files(self):
        return {path: path.read_bytes() for path in self.docs.rglob("*") if path.is_file()}


class TargetTest(ReportTestCase):
    def verdicts(self, times, device):
        self.page.write_text(PAGE)
        section = self.report(times, device).split("<!-- device: no-gpu")[0]
        return re.findall(r"\| \**(met|missed|not measured)\** \|$", section, re.MULTILINE)

    def test_cpu_device_targets_at_and_past_their_limits(self):
        baselines = {"ping_pong": [100], "one_call_each/100000": [100],
                     "one_element/small": [100], "list/1000": [100]}
        limits = {"scalar_call": 200, "write_4k": 800, "one_call_each/1000000": 105,
                  "one_element/large": 120, "list/10000": 120}
        baselines |= {"waiting/spinning": [1000], "launch/plain": [100],
                      "launch/among_blocks/1000": [100]}
        limits |= {"waiting/seen_call": 999_999, "waiting/unseen_call": 999_999,
                   "waiting/under_kernel": 100, "waiting/no_kernel": 20, "launch/hooked": 105,
                   "launch/among_blocks/100000": 120}
        baselines |= {"port_call": [182], "sampled/port_write/64": [100],
                      "sampled/port_read/64": [100]}
        limits |= {"sampled/write/64": 130, "sampled/read/64": 130}
        for extra, verdict in (0, "met"), (1, "missed"):
            times = baselines | {name: [time + extra] for name, time in limits.items()}
            # The scalar call has two targets.
            self.assertEqual(self.verdicts(times, CPU_DEVICE), [verdict] * (len(limits) + 1))

    def test_gpu_targets_at_and_past_their_limits(self):
        baselines = {"ping_pong": [2000], "port_call": [3450], "relaunch": [6900],
                     "lines/cuda_printf": [200], "lines/host_fprintf": [10],
                     "to_host/memcpy": [800], "to_device/memcpy": [400]}
        limits = {"scalar_call": 2300, "throughput/call/2048": 15.625, "lines/printf": 100,
                  "to_host/block_call": 1000, "to_device/block_call": 500}
        for extra, verdict in (0, "met"), (0.1, "missed"):
            times = baselines | {name: [time + extra] for name, time in limits.items()}
            self.assertEqual(self.verdicts(times, GPU), [verdict] * 7)

    def test_without_cudas_printf_only_the_host_loop_can_decide(self):
        for time, verdict in (120, "met"), (121, "not measured"):
            times = {"lines/printf": [time], "lines/host_fprintf": [100],
                     "lines/cuda_printf": "it lost lines"}
            self.assertEqual(self.verdicts(times, GPU),
                             ["not measured"] * 4 + [verdict] + ["not measured"] * 2)
        self.assertIn("`lines/cuda_printf` was skipped: it lost lines.", self.page.read_text())

    def test_the_program_has_every_benchmark_that_a_target_names(self):
        source = (ROOT / "bench/comparisons.cu").read_text()
        names = re.findall(r'(?:named|tuned_trip)\("(.*?)"', source)
        names += [f"{family}/{size}" for family in re.findall(r'sized\("(.*?)"', source)
                  for size in (64, 2048, 10**3, 10**4, 10**5, 10**6)]
        for device in CPU_DEVICE, GPU:
            verdicts = self.verdicts(dict.fromkeys(names, [100]), device)
            self.assertEqual(set(verdicts) - {"missed"}, {"met"})

    def test_rounds_are_compared_in_pairs(self):
        page = self.report({"ping_pong": [100, 100, 500], "scalar_call": [150, 750, 750]})
        self.assertIn("| 1.50 (7.50) | met |", page)


class PageTest(ReportTestCase):
    def test_figures_have_their_units(self):
        page = self.report(PAYLOADS | {
            "throughput/call/1": [500], "throughput/call/2048": [20], "lines/printf": [125],
            "after_idle/call": [1e6, 2e5, 1.9e6], "to_host/block_call": [2**20 / 40],
            "to_host/memcpy": [2**20 / 50]})
        for row in ("| 4 KiB | 2.50 µs | 7.50 µs | 64.0 µs | 192 µs | 25.6 (25.6) |",
                    "| 1 | 2.00 | – | – | 2.00 |", "| 2,048 (full grid) | 50.0 | – | – | 1.56 |",
                    "| `printf` in a kernel | 125 ns | 8.00 |", "| Host call | 1.00 ms | 1.90 ms |",
                    "| To the host | 40.0 | 50.0 | 0.800 (0.800) |"):
            self.assertIn(row, page)

    def test_each_device_replaces_only_its_own_section(self):
        self.assertIn("No GPU has been measured", self.report({"ping_pong": [111]}))
        self.report({"ping_pong": [222]}, GPU)
        page = self.report({"ping_pong": [333]}, GPU.replace("13.0", "13.2"))
        self.assertEqual(re.findall(r"(\d+) ns", page), ["111", "333"])
        page = self.report({"ping_pong": [444]})
        self.assertEqual(re.findall(r"(\d+) ns", page), ["444", "333"])
        self.assertNotIn("No GPU has been measured", page)
        self.assertTrue(page.startswith(f"# Before\n\n{BEGIN}") and page.endswith("\n\nAfter\n"))

    def test_every_table_and_plot_of_the_cpu_device_says_so(self):
        page = self.report(PAYLOADS | {"ping_pong": [100], "throughput/call/1": [500]})
        section = page.split("<!-- device: no-gpu")[0]
        corners = re.findall(r"^\| (CPU.device)?.*\n\| ---", section, re.MULTILINE)
        self.assertEqual([bool(corner) for corner in corners], [True] * 4)
        links = re.findall(r"\]\((plots/.*)\)", page)
        self.assertEqual(len(links), 2)
        for link in links:
            self.assertIn(CPU_DEVICE, ElementTree.parse(self.docs / link).getroot().itertext())

    def test_a_second_report_changes_nothing(self):
        self.report(PAYLOADS)
        first = self.files()
        self.report(PAYLOADS)
        self.assertEqual(self.files(), first)

    def test_a_plot_is_small_and_keeps_its_labels_as_text(self):
        self.report(PAYLOADS, "GPU $1 & $2 (sm_90)")
        (plot,) = self.docs.rglob("write.svg")
        self.assertLess(plot.stat().st_size, 16 * 1024)
        texts = set(ElementTree.parse(plot).getroot().itertext())
        self.assertLessEqual({"GPU $1 & $2 (sm_90)", "64 B", "4 KiB", "1.00 µs", "Round trip",
                              "Host call, p50", "Port protocol, p99"}, texts)

    def test_a_plot_does_not_depend_on_the_date_or_the_users_style(self):
        self.report(PAYLOADS)
        first = self.files()
        (self.root / "matplotlibrc").write_text("lines.linewidth: 9\nsavefig.transparent: True\n")
        with mock.patch.dict(os.environ, SOURCE_DATE_EPOCH="86400"):
            self.report(PAYLOADS)
        self.assertEqual(self.files(), first)

    def test_a_plot_goes_when_its_figures_do(self):
        self.report(PAYLOADS)
        self.report({"ping_pong": [100]})
        self.assertEqual(list(self.files()), [self.page])

    def test_the_real_page_has_its_marks(self):
        shutil.copy(ROOT / "docs/benchmarks.md", self.page)
        self.assertIn("123 ns", self.report({"ping_pong": [123]}))


class SeveralRunsTest(ReportTestCase):
    def page_from(self, *files):
        outcome = self.run_report(*files)
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        return self.page.read_text()

    def test_the_runs_of_several_files_make_one_section(self):
        trips, lines_run = {"ping_pong": [100], "scalar_call": [150]}, {"lines/printf": [125]}
        whole = self.report(trips | lines_run | PAYLOADS)
        self.page.write_text(PAGE)
        self.assertEqual(self.page_from(lines(result(trips), result(lines_run)), result(PAYLOADS)),
                         whole)

    def test_a_later_run_replaces_a_figure_or_a_skip(self):
        page = self.page_from(lines(result({"ping_pong": [90000], "relaunch": "it failed",
                                            "port_call": [777]}),
                                    result({"ping_pong": [111], "relaunch": [222],
                                            "port_call": "it failed"})))
        self.assertEqual(re.findall(r"(\d+) ns", page), ["111", "222"])
        self.assertEqual(re.findall(r"`(\w+)` was skipped", page), ["port_call"])

    def test_rounds_of_different_runs_are_no_pairs(self):
        page = self.page_from(lines(result({"ping_pong": [100]}), result({"scalar_call": [150]})))
        self.assertIn("| `scalar_call` | 150 ns | – |", page)

    def test_a_quick_run_among_full_ones_is_left_out(self):
        quick = result({"ping_pong": [999]})
        quick["context"]["effort"] = "quick"
        self.assertNotIn("999", self.page_from(lines(result({"ping_pong": [100]}), quick)))


class BadInputTest(ReportTestCase):
    def assert_refused(self, document, message):
        before = self.files()
        outcome = self.run_report(document)
        self.assertEqual(outcome.returncode, 1)
        self.assertRegex(outcome.stderr, rf"\Abench-report: .*{message}.*\n\Z")
        self.assertEqual(self.files(), before)

    def test_a_bad_result_is_refused_and_changes_nothing(self):
        self.report(PAYLOADS)
        good = result({"ping_pong": [100]})
        run = good["benchmarks"][0]
        for document, message in (
            (json.dumps(good)[:-20], "cut short"),
            (lines(good, result({"scalar_call": [100]}, GPU)), "different machines"),
            ([], '"context" is missing'),
            (good | {"context": good["context"] | {"effort": "quick"}}, "--quick"),
            (good | {"context": good["context"] | {"device_kind": "gpu"}}, "does not fit"),
            (result({"ping_pong": [100]}, f"GPU {END}"), "plain text"),
            (result({"ping_pong": [150, 170000, 180000]}), "busy"),
            (good | {"benchmarks": 3}, "must be a list"),
            (good | {"benchmarks": good["benchmarks"][1:]}, "no repetition"),
            (good | {"benchmarks": [run, run]}, "twice"),
            (good | {"benchmarks": [run | {"time_unit": "days"}]}, "no unit of time"),
            *((result({"ping_pong": [time]}), "ping_pong: .* positive time")
              for time in (0, float("nan"), "1")),
        ):
            with self.subTest(message):
                self.assert_refused(document, message)

    def test_a_matplotlib_that_does_not_load_is_named(self):
        (self.root / "matplotlib.py").write_text("raise ImportError('broken')")
        self.assert_refused(result(PAYLOADS), "need matplotlib.*scripts/setup --tests.*broken")

    def test_a_page_without_its_marks_is_refused(self):
        self.page.write_text(f"{END}\n{BEGIN}\n")
        self.assert_refused(result(PAYLOADS), "the page must have")
