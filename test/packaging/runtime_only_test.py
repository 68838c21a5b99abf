"""The runtime builds with GCC, libffi and {fmt} alone, and serves nvcc and C programs."""

import shlex
import shutil
from pathlib import Path

from support import CACHE, ROOT, TOOLKIT, VERSION, ScratchTest, files_under, one_line, run

WITHOUT_LLVM = "-DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON"


class RuntimeOnlyTest(ScratchTest):
    prefix: Path
    configured: str
    commands: str

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        build = cls.scratch / "build"
        # Unoptimised and as one source a target, to save time.
        settings = "BUILD_TYPE=None", "UNITY_BUILD=ON", "UNITY_BUILD_BATCH_SIZE=0"
        quick = [f"-DCMAKE_{setting}" for setting in settings]
        cls.configured = run(
            "cmake", "-S", ROOT, "-B", build, *WITHOUT_LLVM, *quick, "-DHOSTRPC_WITH_CUDA=OFF",
            f"-DHOSTRPC_WERROR={CACHE['HOSTRPC_WERROR']}", CC="gcc", CXX="g++",
        )
        cls.commands = run("cmake", "--build", build, "--verbose").replace(str(ROOT), "")
        run("cmake", "--install", build, "--prefix", cls.scratch / "first")
        shutil.rmtree(build)
        cls.prefix = (cls.scratch / "first").rename(cls.scratch / "moved")

    def test_nothing_of_llvm_or_cuda_is_used(self) -> None:
        self.assertIn("HOSTRPC_WITH_COMPILER: OFF. LLVM 22.1 was not found", self.configured)
        self.assertIn("g++", self.commands)
        self.assertNotRegex(self.commands, "(?i)llvm|clang|boost|nvcc|cuda/include")
        self.assertEqual(files_under(self.prefix / "bin"), {"hostrpc-info"})

    def test_info_runs(self) -> None:
        info = self.prefix / "bin/hostrpc-info"
        output = run(info, status=3, CUDA_VISIBLE_DEVICES="")
        self.assertRegex(output, f"libhostrpc +{VERSION} in {self.prefix}\nCompiler +not installed")

    def test_c_program_builds_with_pkg_config(self) -> None:
        def ask(*options: str) -> str:
            search = self.prefix / "lib/pkgconfig"
            return run("pkg-config", *options, "hostrpc", PKG_CONFIG_PATH=search)

        self.assertEqual(ask("--modversion"), VERSION + "\n")
        source, program = self.copy_project("nvcc") / "include_folder.c", self.scratch / "c_program"
        run("gcc", source, "-o", program, *shlex.split(ask("--cflags", "--libs")))
        folder = run(program, LD_LIBRARY_PATH=ask("--variable=libdir").strip())
        self.assertEqual(Path(folder.strip()).resolve(), self.prefix / "include")

    def test_nvcc_project_links_the_target_and_cannot_have_the_pass(self) -> None:
        project = self.copy_project("nvcc")
        configure = "cmake", "-S", project, "-B", project / "build"
        run(*configure, f"-DCMAKE_PREFIX_PATH={self.prefix}", CUDACXX=TOOLKIT / "bin/nvcc")
        run("cmake", "--build", project / "build")
        self.assertIn("look_up", run(project / "build/wrappers"))

        message = one_line(run(*configure, "-DWITH_THE_PASS=ON", status=1))
        self.assertIn("has no compiler part. Install one that was built with", message)

    def test_a_part_that_is_asked_for_must_be_there(self) -> None:
        configure = "cmake", "-S", ROOT, "-B", self.scratch / "asked", *WITHOUT_LLVM, "-UHOSTRPC_*"
        for option, message in {
            "WITH_COMPILER=ON": "cannot be. LLVM 22.1 was not found. Install it",
            "WITH_HIP=ON": "cannot be. It needs HOSTRPC_WITH_COMPILER",
            "WITH_OPENMP=ON": "cannot be. It needs HOSTRPC_WITH_COMPILER",
            "BUILD_TESTS=ON": "cannot be. The tests need",
            "WITH_CUDA=maybe": "takes ON, OFF or AUTO, not 'maybe'",
            "CUDA_PATH=/nowhere": "is /nowhere, but it has no bin/ptxas",
        }.items():
            with self.subTest(option):
                self.assertIn(message, one_line(run(*configure, f"-DHOSTRPC_{option}", status=1)))
