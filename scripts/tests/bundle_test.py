"""Checks that the bundle can fail. Shell scripts stand in for its programs."""

import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from bundle.cases import BundleError, find_cases, find_probes
from bundle.layout import SIZE_LIMIT, pack, write_runner_and_cases
from bundle.stages import OTHER_BENCHMARKS, ROUND_TRIPS, Stage, plan_stages, require_room

ROOT = Path(__file__).resolve().parents[2]
# All that the runner may expect of a node.
NODE_COMMANDS = """bash cat cp cut date dirname env head mkdir mktemp nproc realpath rm sha256sum
                   sleep tail tee timeout tr uname""".split()
WRITE_FIGURES = """printf '{\\n"given": "%s"\\n}\\n' "$*" >figures.json; echo ratio 1.25"""
ALL_STAGES = ("probes", "printf", "round-trip", "cases", "benchmarks", "programs", "soak", "tools",
              "hostile")


class BundleTestCase(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="bundle test "))
        self.addCleanup(shutil.rmtree, self.root)
        self.bundle = self.root / "bundle"
        self.sources = self.root / "test/e2e"
        self.probes = self.root / "test/probes"
        for folder in self.bundle / "bin", self.sources, self.probes, self.root / "path":
            folder.mkdir(parents=True)
        for command in NODE_COMMANDS:
            (self.root / "path" / command).symlink_to(str(shutil.which(command)))
        self.add_probe("device", "echo Test device")
        self.add_program("hostrpc-bench", WRITE_FIGURES)
        self.add_program("hostrpc-soak", "echo none lost")
        self.add_program("hostrpc-info", "echo Calls work")

    def add_program(self, name, script):
        program = self.bundle / "bin" / name
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def add_tool(self, name, script):
        self.add_program(name, script)
        (self.bundle / "bin" / name).replace(self.root / "path" / name)

    def add_case(self, name, script, *directives, out="", suffix=".cu"):
        lines = ["levels: 2", *directives]
        (self.sources / f"{name}{suffix}").write_text("".join(f"// {line}\n" for line in lines))
        (self.sources / f"{name}.out").write_text(out)
        self.add_program(f"{name}.O2", script)

    def add_probe(self, name, script, *directives):
        (self.probes / f"{name}.cu").write_text("".join(f"// {line}\n" for line in directives))
        self.add_program(f"probe.{name}", script)

    def plan(self, arch="sm_90"):
        return plan_stages(find_cases(self.root), find_probes(self.root), [arch])

    def start(self, arguments=(), arch="sm_90", stages=("cases", "refusals", "hostile")):
        """The bundle has only `stages`."""
        shutil.rmtree(self.bundle / "cases", ignore_errors=True)
        kept = [stage for stage in self.plan(arch) if stage.name in stages]
        write_runner_and_cases(self.bundle, find_cases(self.root), kept, [arch], "abc123")
        return subprocess.Popen(
            [self.bundle / "run", *arguments], cwd=self.root, text=True,
            env={"PATH": f"{self.root}/path", "LOG": f"{self.root}/log", "HOSTRPC_HEAP_MIB": "999"},
            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )

    def report(self):
        path = self.root / "gpu-check-report.txt"
        return path.read_text() if path.exists() else ""

    def figures(self):
        return (self.root / "gpu-check-report.jsonl").read_text().splitlines()

    def log(self):
        return (self.root / "log").read_text().splitlines()

    def assert_run(self, status, *expected_lines, **options):
        """Returns what the run added to the report."""
        before = self.report()
        runner = self.start(**options)
        self.assertEqual(runner.communicate()[1], "")
        self.assertTrue(self.report().startswith(before))
        report = self.report().removeprefix(before)
        for line in expected_lines:
            self.assertIn(f"\n{line}", report)
        self.assertEqual(runner.returncode, status, report)
        return report


class RunnerTest(BundleTestCase):
    def test_report_names_the_commit_the_device_the_figures_and_each_result(self):
        self.add_case("good", "echo hi", out="hi\n")
        self.assert_run(0, "commit:    abc123", "device:    Test device", "    ratio 1.25",
                        "PASS good.O2", "2 passed, 0 failed, 0 skipped",
                        stages=["round-trip", "cases"])

    def test_directives_reach_the_program(self):
        (self.sources / "in.txt").write_text("typed\n")
        (self.sources / "data.txt").write_text("stored\n")
        self.add_case(
            "all", 'echo "$2|$A|$B"; cat - data.txt; printf "x\\nwarned 12" >&2; exit 124',
            "args: one 'two $words'", "env: A=1 B='2 3'", "stdin: in.txt", "files: data.txt",
            "status: 124", "stderr: ^warned [0-9]+$", out="two $words|1|2 3\ntyped\nstored\n",
        )
        self.assert_run(0, "PASS all.O2")

    def test_nvrtc_is_looked_for_in_the_nodes_toolkit_and_its_lack_is_a_skip(self):
        (self.root / "cuda/bin").mkdir(parents=True)
        (self.root / "cuda/bin/nvcc").touch(0o755)
        (self.root / "path/nvcc").symlink_to(self.root / "cuda/bin/nvcc")
        self.add_case("finds", 'case $LD_LIBRARY_PATH in *"test "*/cuda/lib64*) echo y; esac',
                      out="y\n")
        for name in "nvrtc", "other":
            self.add_case(name, f"echo 'lib{name}.so.13: cannot open shared object' >&2; exit 127")
        self.assert_run(1, "PASS finds.O2", "SKIP nvrtc.O2: the node has no NVRTC", "FAIL other.O2")

    def test_nvcc_takes_a_case_over_only_for_a_gpu(self):
        self.add_case("both", "true", "flags: -lz", "nvcc:", "nvcc: -rdc=true")

        def builds(arch):
            return [(case.name, case.route, case.flags) for case in find_cases(self.root, [arch])]

        self.assertEqual(builds("cpu"), [("both", "pass", ["-lz"])])
        self.assertEqual(builds("sm_90"), [("both", "nvcc", ["-lz"]),
                                           ("both-rdc-true", "nvcc", ["-lz", "-rdc=true"])])

    def test_hostrpc_info_is_reported(self):
        self.assert_run(0, "PASS hostrpc-info", "    Calls work", stages=["printf"])
        self.add_program("hostrpc-info", "echo No device; exit 3")
        self.assert_run(1, "FAIL hostrpc-info: exit status 3", "    No device", stages=["printf"])

    def test_each_variant_of_a_probe_gives_its_answers_however_it_ends(self):
        self.add_probe("ask", 'echo "answer $1"; echo "cause $1" >&2; exit $1', "variants: 0 1 77")
        self.assert_run(1, "PASS probe.ask.0", "    answer 0", "FAIL probe.ask.1: exit status 1",
                        "    answer 1", "    cause 1", "SKIP probe.ask.77: cause 77",
                        stages=["probes"])

    def test_each_case_starts_in_an_empty_folder(self):
        for name in "first", "second":
            self.add_case(name, "echo *; : >litter", out="*\n")
        self.assert_run(0, "2 passed")

    def test_wrong_output_fails(self):
        self.add_case("text", "echo same; echo new", out="same\nold\n")
        self.add_case("newline", "printf hi", out="hi\n")
        self.assert_run(1, "FAIL text.O2: wrong standard output", "  standard output, line 2:",
                        "    expected: old", "    got:      new", "FAIL newline.O2")

    def test_wrong_status_fails(self):
        self.add_case("crash", "kill -KILL $$")
        self.add_case("zero", "true", "status: 3")
        self.assert_run(1, "FAIL crash.O2: exit status 137, expected 0",
                        "FAIL zero.O2: exit status 0, expected 3")

    def test_every_stderr_pattern_must_match(self):
        self.add_case("quiet", "echo one >&2", "stderr: one", "stderr: two")
        self.assert_run(1, "FAIL quiet.O2: no line of standard error matches two")

    def test_a_skip_is_not_a_pass(self):
        self.add_case("skip", "echo needs two GPUs >&2; exit 77")
        self.assert_run(77, "SKIP skip.O2: needs two GPUs", "0 passed, 0 failed, 1 skipped",
                        arguments=["skip"])

    def test_a_skip_without_a_reason_fails(self):
        self.add_case("skip", "exit 77")
        self.assert_run(1, "FAIL skip.O2")

    def test_no_usable_device_fails(self):
        self.add_program("probe.device", "echo no driver >&2; exit 3")
        self.add_case("good", "true")
        self.assert_run(1, "FAIL device: no usable device", "    no driver", "0 passed, 1 failed")

    def test_the_benchmarks_are_quick_only_on_request(self):
        for arguments in [], ["--quick"]:
            self.assert_run(0, arguments=arguments, arch="cpu", stages=["round-trip"])
        self.assertEqual(["--quick" in line for line in self.figures()], [False, True])

    def test_the_cpu_device_also_runs_each_test_in_hostile_mode(self):
        self.add_case("show", 'echo "$HOSTRPC_HOSTILE|$HOSTRPC_RING_SLOTS|$HOSTRPC_WRAP_AFTER"',
                      out="||\n")
        self.assert_run(0, "1 passed, 0 failed")
        self.assert_run(1, "PASS show.O2:", "FAIL show.O2@hostile", "    got:      1||\n",
                        "FAIL show.O2@two-slots", "    got:      1|2|\n",
                        "FAIL show.O2@wrap", "    got:      1||100\n", arch="cpu")

    def test_a_hostile_failure_says_how_to_repeat_it(self):
        self.add_case("unlucky", '[ "$HOSTRPC_HOSTILE" != 13 ]')
        self.assert_run(0, "4 passed", arch="cpu")
        self.assert_run(1, "  with HOSTRPC_HOSTILE=13; to repeat: run --seed 13 unlucky.O2@hostile",
                        "0 passed, 1 failed", arch="cpu",
                        arguments=["--seed", "13", "unlucky@hostile"])

    def test_a_shape_gives_its_ratios_only_if_its_builds_agree(self):
        options = {"stages": ["regions"], "arguments": ["shape.stencil"]}
        self.assert_run(77, "SKIP shape.stencil: the bundle was built without OpenMP", **options)
        for kind, milliseconds in ("native", 60), ("cuda", 2), ("device", 3):
            self.add_program(f"shape.stencil.{kind}", f"echo plate; echo {milliseconds}000000 >&2")
        self.assert_run(0, "    whole program: 3.00 ms",
                        "    hand-written CUDA: 2.00 ms; the whole program takes 1.50 times that",
                        **options)
        self.assertIn("60.00 ms; the whole program takes 0.05 times that", self.report())
        self.add_program("shape.stencil.device", "echo other; echo 1 >&2")
        self.assert_run(1, "FAIL shape.stencil: the device build's results are not", **options)

    def test_the_soak_must_pass(self):
        self.assert_run(0, "PASS soak", "    none lost", stages=["soak"])
        self.add_program("hostrpc-soak", "exit 1")
        self.assert_run(1, "FAIL soak: exit status 1", stages=["soak"])


class StagesTest(BundleTestCase):
    def add_one_of_each(self, script="true"):
        self.add_probe("ask", script)
        for name in "hello", "plain":
            self.add_case(name, script)
        self.add_case("whole", script, suffix=".c")

    def test_stages_run_in_their_order_whatever_the_command_lines(self):
        self.add_one_of_each()
        report = self.assert_run(0, arguments=reversed(ALL_STAGES[:-1]), stages=ALL_STAGES)
        self.assertEqual(re.findall(r"== (\S+) took", report), list(ALL_STAGES[:-1]))

    def test_separate_runs_keep_each_others_results(self):
        self.add_one_of_each()
        for stage in "round-trip", "probes", "benchmarks":
            report = self.assert_run(0, arguments=[stage], stages=ALL_STAGES)
            self.assertEqual(re.findall(r"== (\S+) took", report), [stage])
        self.assertEqual(len(self.figures()), len(ROUND_TRIPS | OTHER_BENCHMARKS))
        self.assertEqual(len(list(self.root.glob("gpu-check-*"))), 2)

    def test_a_name_chooses_the_tests_that_start_with_it(self):
        self.add_probe("ask", "true", "variants: one two")
        self.add_probe("asked", "true")
        self.add_case("ask", "true")
        for name, chosen in (("probe.ask", "probe.ask.one probe.ask.two"), ("ask", "ask.O2"),
                             ("probe.ask.two", "probe.ask.two"), ("ask@wrap", "ask.O2@wrap")):
            report = self.assert_run(0, arguments=[name], arch="cpu", stages=ALL_STAGES)
            self.assertEqual(re.findall(r"PASS (\S+):", report), chosen.split())
        runner = self.start(["as"])
        self.assertIn("no stage or test named as", runner.communicate()[1])
        self.assertEqual(runner.returncode, 2)

    def test_everything_gets_a_small_heap(self):
        note = 'echo "${0##*/} $HOSTRPC_HEAP_MIB" >>"$LOG"'
        self.add_one_of_each(note)
        programs = ["probe.device", "hostrpc-bench", "hostrpc-soak", "hostrpc-info"]
        tools = ["ncu", "compute-sanitizer"]
        for name in programs:
            self.add_program(name, note)
        for name in tools:
            self.add_tool(name, note)
        self.assert_run(0, stages=ALL_STAGES)
        started = [*programs, *tools, "probe.ask", "hello.O2", "plain.O2", "whole.O2"]
        self.assertEqual(set(self.log()), {f"{name} 256" for name in started})

    def test_a_cases_time_is_in_proportion_to_its_processes(self):
        self.add_case("many", "true", "processes: 27")
        self.add_case("one", "true")
        self.assertEqual(self.start(["--list"]).communicate()[0],
                         "cases: 2 s planned, 280 s at most\n  one.O2\n"
                         "refusals: 54 s planned, 380 s at most\n  many.O2\n")
        self.add_tool("timeout", 'echo "${4##*/} $2" >>"$LOG"')
        self.assert_run(0)
        self.assertEqual(self.log()[-2:], ["one.O2 34", "many.O2 138"])


class IsolationTest(BundleTestCase):
    def assert_ends(self, process):
        def is_running():
            try:
                return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
            except OSError:
                return False

        self.wait_until(lambda: not is_running())

    def wait_until(self, condition):
        for _ in range(600):
            if condition():
                return
            time.sleep(0.05)
        self.fail("it did not happen")

    def test_a_hung_case_and_a_crashed_benchmark_lose_nothing_else(self):
        self.add_program("hostrpc-bench", f"""case $* in
            *_4k*--failed=port_call*) ;;
            *_4k*) printf port_call >progress; echo '{{' >figures.json; kill -SEGV $$ ;;
            esac; {WRITE_FIGURES}""")
        self.add_case("hang", "trap '' TERM; sleep 100")
        self.add_case("later", "true")
        self.add_case("whole", "true", suffix=".c")
        report = self.assert_run(
            1, "FAIL benchmark.round-trip/port_call: exit status 139", "PASS benchmark.round-trip",
            "FAIL hang.O2: stopped at its time limit of 2 s", "PASS later.O2", "PASS whole.O2",
            "PASS soak", arguments=["--case-limit", "2"], stages=ALL_STAGES)
        self.assertIn(" 2 failed", report)
        self.assertEqual([line[0] + line[-1] for line in self.figures()],
                         ["{}"] * len(ROUND_TRIPS | OTHER_BENCHMARKS))

    def test_a_hung_benchmark_is_left_out_of_the_next_try(self):
        self.add_program("hostrpc-bench", f"""case $* in *--failed=stuck*) {WRITE_FIGURES} ;;
            *) printf stuck >progress; sleep 100 ;; esac""")
        self.assert_run(1, "FAIL benchmark.round-trip/stuck: stopped at its time limit",
                        "    ratio 1.25", arguments=["--case-limit", "2"], stages=["round-trip"])

    def test_tries_end_before_they_take_the_later_tests_time(self):
        self.add_program("hostrpc-bench", f"""case $* in *throughput*) printf x >progress; exit 1 ;;
            esac; {WRITE_FIGURES}""")
        self.assert_run(1, "FAIL benchmark.throughput: not run again without x",
                        "PASS benchmark.lines", stages=["benchmarks"],
                        arguments=["--stage-limit", "60"])

    def test_benchmarks_are_told_to_end_before_their_limit(self):
        self.assert_run(0, arguments=["--case-limit", "30"], stages=["round-trip"])
        self.assertIn('--seconds=20"', self.figures()[0])

    def test_a_crash_at_exit_fails_but_keeps_the_figures(self):
        self.add_program("hostrpc-bench", f"{WRITE_FIGURES}; exit 1")
        self.assert_run(1, "FAIL benchmark.round-trip: exit status 1", stages=["round-trip"])
        self.assertEqual(len(self.figures()), 1)

    def test_a_hang_leaves_the_rest_of_its_stage_their_time(self):
        self.add_case("hang", "sleep 100")
        self.add_case("later", "true")
        self.assert_run(1, "FAIL hang.O2: stopped at its share of the stage's time",
                        "PASS later.O2", arguments=["--stage-limit", "9"])

    def test_a_run_of_hangs_does_not_take_the_later_stages_time(self):
        for name in "a", "b", "c":
            self.add_case(name, "sleep 100")
        self.add_case("whole", "true", suffix=".c")
        self.assert_run(1, "FAIL a.O2: stopped", "FAIL c.O2: not run", "PASS whole.O2",
                        arguments=["--stage-limit", "3"], stages=["cases", "programs"])

    def test_no_descendant_outlives_its_test(self):
        stay = """sh -c 'trap "" TERM; echo $$ >>"$LOG"; exec sleep 100'"""
        wait = 'until [ -s "$LOG" ] && [ "$(tr -cd "\\n" <"$LOG" | tr "\\n" x)" = xx ]; do :; done'
        for name in "setsid", "sh":
            (self.root / "path" / name).symlink_to(str(shutil.which(name)))
        for ending, status in ("true", 0), ("sleep 100", 1):
            (self.root / "log").write_text("")
            self.add_case("parent", f"(cd / && {stay}) & setsid {stay} & {wait}; {ending}")
            self.assert_run(status, arguments=["--case-limit", "2"])
            self.assertEqual(len(self.log()), 2)
            for process in self.log():
                self.assert_ends(process)

    def test_results_are_on_disk_while_a_later_test_runs_and_survive_an_interruption(self):
        self.add_case("first", "true")
        self.add_case("second", 'echo $$ >"$LOG"; sleep 100')
        (self.root / "log").touch()
        runner = self.start(stages=["round-trip", "cases"])
        self.wait_until(self.log)
        self.assertIn("PASS first.O2", self.report())
        self.assertEqual(len(self.figures()), 1)
        runner.terminate()
        runner.communicate()
        self.assertTrue(self.report().endswith("Interrupted.\n"))
        self.assert_ends(self.log()[0])

    def test_a_crash_while_naming_the_device_stops_nothing(self):
        self.add_program("probe.device", "kill -SEGV $$")
        self.add_case("good", "true")
        self.assert_run(1, "FAIL device: exit status 139", "PASS good.O2")


class ToolsTest(BundleTestCase):
    def setUp(self):
        super().setUp()
        for name in "hello", "reset":
            self.add_case(name, "true")

    def assert_tool(self, tool, script, status, *lines):
        self.add_tool(tool, script)
        self.assert_run(status, *lines, arguments=[tool], stages=["tools"])

    def test_a_missing_tool_is_skipped(self):
        self.assert_run(77, "SKIP ncu.kernel-replay: ncu is not on the PATH",
                        "0 passed, 0 failed, 4 skipped", stages=["tools"])

    def test_compute_sanitizer_must_find_nothing(self):
        self.assert_tool("compute-sanitizer", 'case $3 in */hello.*) exit "$2" ;; esac', 1,
                         "FAIL compute-sanitizer.hello: exit status 99",
                         "PASS compute-sanitizer.reset")

    def test_kernel_replay_must_work_or_give_its_advice(self):
        self.assert_tool("ncu", "true", 0, "PASS ncu.kernel-replay: it works")
        self.assert_tool("ncu", "case $* in *hello*) echo use --replay-mode application >&2; "
                         "exit 1 ;; esac", 1, "PASS ncu.kernel-replay: it stops with",
                         "FAIL ncu.application-replay")
        self.assert_tool("ncu", "case $* in *full*hello*) echo ==ERROR== ;; esac", 1,
                         "FAIL ncu.kernel-replay", "PASS ncu.application-replay")

    def test_a_tool_that_fails_on_a_plain_kernel_is_skipped_with_its_words(self):
        for tool in "ncu", "compute-sanitizer":
            self.assert_tool(tool, "echo Device not supported; exit 1", 77,
                             "    Device not supported", "0 passed, 0 failed, 2 skipped")

    def test_ncu_never_controls_the_clocks(self):
        self.assert_tool("ncu", 'echo "$*" >>"$LOG"; exit 1', 77)
        self.assertEqual(["--clock-control none " in call for call in self.log()], [True] * 4)


class PlanTest(unittest.TestCase):
    """Of the project's own cases, for a GPU."""

    def setUp(self):
        self.stages = plan_stages(find_cases(ROOT, ["sm_90"]), find_probes(ROOT), ["sm_90"])

    def test_each_stage_fits_a_short_loan_of_a_gpu(self):
        require_room(self.stages)
        budgets = [stage.budget for stage in self.stages]
        self.assertLess(budgets[0], 60)
        self.assertLessEqual(max(budgets), 9 * 60)
        self.assertLessEqual(sum(budgets), 25 * 60)

    def test_a_stage_without_room_for_a_hang_is_refused(self):
        tests = self.stages[0].tests
        full = Stage("full", sum(test.planned for test in tests), tests)
        self.assertRaisesRegex(BundleError, "'full' needs", require_room, [full])

    def test_the_most_valuable_tests_lead_their_stages(self):
        self.assertEqual([stage.tests[0].name for stage in self.stages[1:4]],
                         ["hello.O2", "benchmark.round-trip", "sample.write_file.O2"])

    def test_every_benchmark_is_in_one_group(self):
        source = (ROOT / "bench/comparisons.cu").read_text()
        names = re.findall(r'(?:named|tuned_trip)\("(.*?)"', source)
        names += [f"{family}/64" for family in re.findall(r'sized\("(.*?)"', source)]
        self.assertIn("scalar_call", names)
        filters = [pattern for pattern, _ in (ROUND_TRIPS | OTHER_BENCHMARKS).values()]
        for name in names:
            matches = [one for one in filters if re.search(one, f"{name}/iterations:1")]
            self.assertEqual(len(matches), 1, name)


class BuilderTest(BundleTestCase):
    def test_a_bad_directive_is_refused_with_its_line(self):
        for directive in ("stdrr: x", "stderr:", "status: 77", "status: x", "levels: 9",
                          "env: A", "with: absent.c", "args: 'open", "processes: 0",
                          "env: HOSTRPC_HEAP_MIB=257", "variants: a"):
            with self.subTest(directive):
                self.add_case("bad", "true", directive)
                self.assertRaisesRegex(BundleError, r"bad\.cu:2: ", find_cases, self.root)

    def test_a_case_needs_its_expected_output(self):
        (self.sources / "alone.cu").touch()
        self.assertRaisesRegex(BundleError, r"no alone\.out", find_cases, self.root)

    def test_a_large_bundle_is_refused_though_it_packs_small(self):
        os.truncate(self.bundle / "bin/hostrpc-bench", SIZE_LIMIT)
        self.assertRaisesRegex(BundleError, "under 40 MiB", pack, self.bundle)
