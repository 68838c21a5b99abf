"""Runs the CPU device's real bundle, from $BUNDLE. $BAD_DRIVER_LIBRARY makes it go wrong."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench_report.page import BEGIN, END

ROOT = Path(__file__).resolve().parents[2]
STAGES = ["probes", "printf", "round-trip", "cases", "benchmarks", "programs", "regions", "soak"]


class CpuBundleTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cpu bundle "))
        self.addCleanup(shutil.rmtree, self.folder)

    def run_bundle(self, status, *arguments, **environment):
        if "BAD_DRIVER" in environment:
            environment["LD_PRELOAD"] = os.environ["BAD_DRIVER_LIBRARY"]
        result = subprocess.run([f"{os.environ['BUNDLE']}/run", "--quick", *arguments],
                                cwd=self.folder, env=os.environ | environment,
                                capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stderr), (status, ""), result.stdout)
        return result.stdout

    def page_from_the_figures(self):
        """A full run takes minutes, so the quick one is passed off as one, with made-up times."""
        figures = self.folder / "gpu-check-report.jsonl"
        runs = [json.loads(line) for line in figures.read_text().splitlines()]
        for run in runs:
            run["context"]["effort"] = "full"
            for benchmark in run["benchmarks"]:
                benchmark["real_time"] = 100
        figures.write_text("\n".join(map(json.dumps, runs)))
        page = self.folder / "benchmarks.md"
        page.write_text(f"{BEGIN}\n{END}\n")
        subprocess.run([ROOT / "scripts/bench-report", "--docs", self.folder, figures], check=True,
                       stdout=subprocess.DEVNULL)
        return page.read_text()

    def test_the_stages_run_one_by_one_into_one_report(self):
        # Of the cases, which ctest runs one by one, only the first runs again here.
        for stage in STAGES:
            self.run_bundle(0, "sample.write_file" if stage == "cases" else stage)
        report = (self.folder / "gpu-check-report.txt").read_text()
        self.assertEqual(re.findall(r"^== (\S+) took", report, re.MULTILINE), STAGES)
        tables = re.findall(r"^\| CPU device: (.*?) \|", self.page_from_the_figures(), re.MULTILINE)
        self.assertEqual(tables, ["round trip", "write", "read", "first trip after a second idle",
                                  "threads", "threads that call once", "a million lines",
                                  "bulk transfer"])

    def test_a_benchmark_that_crashes_or_throws_loses_only_its_own_figure(self):
        for fault, status in ("relaunch-crashes", 134), ("relaunch-throws", 1):
            with self.subTest(fault):
                output = self.run_bundle(1, "round-trip", "sample.write_file", BAD_DRIVER=fault)
                self.assertIn(f"FAIL benchmark.round-trip/relaunch: exit status {status}", output)
                self.assertIn("scalar_call / ping_pong =", output)
                self.assertIn("PASS sample.write_file.O2", output)
                page = self.page_from_the_figures()
                self.assertIn("| `scalar_call` | 100 ns | 1.00 (1.00) |", page)
                self.assertIn("`relaunch` was skipped: it failed in an earlier run.", page)
                (self.folder / "gpu-check-report.jsonl").unlink()

    def test_slow_benchmarks_keep_the_rounds_that_they_had_time_for(self):
        # The least spans of so many rounds add up to more than the second.
        subprocess.run([f"{os.environ['BUNDLE']}/bin/hostrpc-bench", "--quick", "--seconds=1",
                        "--benchmark_filter=^ping_pong/", "--benchmark_repetitions=2000",
                        "--benchmark_out=result.json"],
                       cwd=self.folder, check=True, capture_output=True)
        run = json.loads((self.folder / "result.json").read_text())
        (self.folder / "gpu-check-report.jsonl").write_text(json.dumps(run))
        page = self.page_from_the_figures()
        self.assertIn("| `ping_pong` | 100 ns |", page)
        self.assertRegex(page, r"only so many rounds: `ping_pong` \([1-9]\d*\)")

    def test_a_probe_names_the_promise_that_is_broken(self):
        for promise, probe, cause in (
            ("coherence", "ping_pong", "registered memory is not coherent"),
            ("coherence", "fault_stores.trap", "stores made before the kernel died were lost"),
            ("coherence", "fault_stores.fenced-illegal", "stores made before the kernel died"),
            ("coherence", "fork", "the kernel and the host have lost touch"),
            ("pinned-coherence", "addresses", "cudaHostAlloc memory has another address"),
            ("pinned-coherence", "managed", "do not see each other's writes"),
            ("context-ids", "reset.healthy", "a new context has the old one's id"),
            ("sticky-faults", "reset.faulted", "an idle stream does not show its context's fault"),
            ("streams", "blocking", "an idle stream waits for another's kernel"),
            ("streams", "first_launch.lazy", "kernels in two streams do not run at the same time"),
            ("asynchronous-copies", "stream_copy", "from registered memory waits for its stream"),
            ("look-up", "capture.relaxed", "a first launch cannot be prepared in a capture"),
            ("attributes", "pageable_access", "promises access to pageable memory, but has none"),
        ):
            with self.subTest(probe):
                output = self.run_bundle(1, f"probe.{probe}", BAD_DRIVER=promise,
                                         PROBE_PATIENCE_MS="50")
                self.assertIn(f"FAIL probe.{probe}: exit status 1", output)
                self.assertIn(cause, output)
