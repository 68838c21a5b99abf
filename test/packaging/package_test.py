"""Projects use the CPack packages, after the sources and the build behind them are deleted."""

import shutil
from pathlib import Path

from support import BUILD, ROOT, TOOLKIT, VERSION, ScratchTest, copy_sources, files_under, has_part
from support import one_line, options_to_reuse_objects, run

# What the project in ported/ prints. The first line has a bit for each OpenMP thread.
PORTED_OUTPUT = "threads 7 7\nlast 16\nsum 30\n"


class PackageTest(ScratchTest):
    packages: Path
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        source, build = copy_sources(cls.scratch / "source"), cls.scratch / "build"
        options = options_to_reuse_objects(cls.scratch / "commands", source, build)
        run("cmake", "-S", source, "-B", build, *options, "-DHOSTRPC_BUILD_TESTS=OFF")
        run("cmake", "--build", build)
        cls.packages = cls.scratch / "packages"
        run("cpack", "-B", cls.packages, cwd=build)
        for folder in source, build, cls.packages / "_CPack_Packages":
            shutil.rmtree(folder)

        cls.prefix = cls.scratch / "moved here"
        cls.prefix.mkdir()
        (archive,) = cls.packages.glob("*.tar.gz")
        run("tar", "xf", archive, "-C", cls.prefix, "--strip-components=1")

    def configure(self, project: Path, *options: str, status: int = 0) -> str:
        options += (f"-DCMAKE_PREFIX_PATH={self.prefix}",)
        folders = "-S", project, "-B", project / "build"
        return one_line(run("cmake", *folders, *options, status=status, CC="gcc", CXX="g++"))

    def test_kernel_opens_a_file_and_follows_its_header(self) -> None:
        project = self.copy_project("consumer")
        build = project / "build"
        self.configure(project, "-GUnix Makefiles", "-DCMAKE_CXX_COMPILER_LAUNCHER=env",
                       "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION_DEBUG=ON")
        run("cmake", "--build", build)
        self.assertEqual(self.report_of(build), "42 3.14 G\n")
        self.assertNotRegex(run("cmake", "--build", build), "Building|Linking")

        (project / "settings/settings.h").write_text("constexpr int kSetting = 8;\n")
        run("cmake", "--build", build)
        self.assertEqual(self.report_of(build), "48 3.14 G\n")

    def build_route(self, part: str) -> Path:
        if not has_part(part):
            self.skipTest(f"this build has no {part} part")
        project = self.copy_project("routes")
        self.configure(project, "-GNinja", f"-DPART={part}")
        run("cmake", "--build", project / "build")
        return project / "build/probe"

    def test_hip_kernel_links_with_its_host_wrapper(self) -> None:
        program = self.build_route("hip").read_bytes()
        self.assertTrue(b"amdgcn-amd-amdhsa--gfx942" in program)
        self.assertTrue(b"__kmpc_host_rpc_wrapper__Z6answeri" in program)

    def test_openmp_region_calls_the_host(self) -> None:
        self.assertEqual(run(self.build_route("openmp")), "3 threads, some devices\n")

    def test_info_makes_calls_with_the_compiler(self) -> None:
        output = run(self.prefix / "bin/hostrpc-info")
        self.assertRegex(output, f"Compiler +{self.prefix}/bin/hostrpc-c.., with .*version 22")
        self.assertRegex(output, "CPU device +a kernel called the host")
        if has_part("openmp"):
            self.assertRegex(output, "OpenMP device .*a kernel called the host")

    def test_drivers_are_cc_and_cxx_in_a_makefile(self) -> None:
        project = self.copy_project("make")
        drivers = "CC=hostrpc-cc", "CXX=hostrpc-c++"
        path = f"{self.prefix}/bin:/usr/bin:/bin"
        run("make", *drivers, cwd=project, PATH=path)
        self.assertEqual(run(project / "on_device"), "from the kernel: 49\n")
        self.assertEqual(run(project / "on_host"), "from the host: 64\n")
        self.assertIn("square.h", (project / "on_device.d").read_text())
        run("make", "--question", *drivers, cwd=project, PATH=path)

    def test_makefile_for_nvcc_needs_only_another_compiler(self) -> None:
        project = self.copy_project("ported")
        make = "make", "-C", project, f"CUDA_HOME={TOOLKIT}"
        run(*make)
        ours = "NVCC=hostrpc-nvcc"
        path = f"{self.prefix}/bin:/usr/bin:/bin"
        run(*make, "--always-make", ours, PATH=path, HOSTRPC_ARCH="cpu")
        self.assertEqual(run(project / "app", HOSTRPC_ARCH="cpu"), PORTED_OUTPUT)
        run(*make, "--question", ours, PATH=path)
        (project / "parts.h").touch()
        run(*make, "--question", "report.o", ours, PATH=path, status=1)

    def test_cmake_project_for_nvcc_needs_only_another_compiler(self) -> None:
        project = self.copy_project("ported")
        path = f"{self.prefix}/bin:/usr/bin:/bin"
        for name, compiler in ("theirs", TOOLKIT / "bin/nvcc"), ("ours", "hostrpc-nvcc"):
            run("cmake", "-GNinja", "-S", project, "-B", project / name,
                f"-DCMAKE_CUDA_COMPILER={compiler}", PATH=path)
            run("cmake", "--build", project / name, HOSTRPC_ARCH="cpu")
        self.assertEqual(run(project / "ours/app"), PORTED_OUTPUT)
        self.assertIn("no work to do", run("cmake", "--build", project / "ours"))

    def test_host_openmp_beside_kernels_in_a_gcc_project(self) -> None:
        self.copy_project("ported")
        project = self.copy_project("enabled")
        self.configure(project, "-GNinja")
        run("cmake", "--build", project / "build")
        self.assertEqual(run(project / "build/app"), PORTED_OUTPUT)

    def test_programs_answer_help_and_version(self) -> None:
        for name in "hostrpc-cc", "hostrpc-c++", "hostrpc-info":
            program = self.prefix / "bin" / name
            self.assertTrue(run(program, "--help").startswith(f"Usage: {name} "))
            self.assertTrue(run(program, "--version").startswith(f"{name} {VERSION}\n"))

    def test_nothing_names_the_main_build(self) -> None:
        """Its objects were reused, and it is still there. The toolkits may be in the checkout."""
        for name in files_under(self.prefix):
            content = (self.prefix / name).read_bytes().replace(bytes(ROOT / ".toolchain"), b"")
            for folder in ROOT, BUILD:
                self.assertFalse(bytes(folder) + b"/" in content, f"{name} names {folder}")

    def test_debian_packages_share_the_files_and_name_their_needs(self) -> None:
        files, needs = {}, {}
        for name in "hostrpc", "hostrpc-compiler":
            (package,) = self.packages.glob(f"{name}_{VERSION}_*.deb")
            run("dpkg-deb", "--extract", package, self.scratch / name)
            files[name] = files_under(self.scratch / name / "usr")
            needs[name] = run("dpkg-deb", "--field", package, "Depends")
        self.assertEqual(files["hostrpc"] | files["hostrpc-compiler"], files_under(self.prefix))
        self.assertEqual(files["hostrpc"] & files["hostrpc-compiler"], set())
        self.assertIn("lib/libhostrpc.so.0", files["hostrpc"])
        self.assertRegex(needs["hostrpc"], r"libffi.*libstdc\+\+6")
        self.assertNotRegex(needs["hostrpc"], "llvm|clang")
        for needed in f"hostrpc (= {VERSION})", "clang-22", "libllvm22":
            self.assertIn(needed, needs["hostrpc-compiler"])

    def test_mistakes_are_explained(self) -> None:
        project = self.scratch / "mistakes"
        project.mkdir()
        for name in "a.cpp", "b.cu", "c.hip":
            (project / name).touch()
        start = "cmake_minimum_required(VERSION 3.25)\nproject(mistakes CXX)\n"
        found = "find_package(hostrpc REQUIRED)\nadd_executable(app a.cpp b.cu c.hip)\n"
        for lines, message in {
            "find_package(hostrpc 9 REQUIRED)": 'compatible with requested version "9"',
            "find_package(hostrpc REQUIRED sycl)": "no component 'sycl'. It has: runtime, compiler",
            found + "hostrpc_enable(other)": "there is no such target",
            found + "hostrpc_enable(hostrpc::hostrpc)": "does not compile that target",
            found + "hostrpc_enable(app cpu)": "unknown argument 'cpu'",
            found + "hostrpc_enable(app LANGUAGE C)": "LANGUAGE is CUDA, HIP or OpenMP",
            found + "hostrpc_enable(app)": "give a LANGUAGE",
            found + "hostrpc_enable(app SOURCES d.cu)": "d.cu is not one of the target's sources",
            found + "hostrpc_enable(app)\nhostrpc_enable(app)": "for this target already",
        }.items():
            with self.subTest(lines):
                (project / "CMakeLists.txt").write_text(start + lines + "\n")
                self.assertIn(message, self.configure(project, status=1))
