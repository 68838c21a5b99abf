# flake8: noqa: F821 (lit defines `config`)
import ctypes
import glob
import os
import shutil
import subprocess
import sys

import lit.formats

config.name = "hostrpc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cu", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
# The CUDA folders come last: conda's hold other programs too, which must not hide the system's.
config.environment["PATH"] = os.pathsep.join(
    [
        f"{config.build_dir}/bin",
        config.llvm_tools_dir,
        os.environ["PATH"],
        f"{config.cuda_path}/bin",
        f"{config.fetched_dir}/disassembler/bin",
    ]
)

openmp_21 = f"{config.fetched_dir}/openmp-21/usr/lib/llvm-21/lib"
config.substitutions += [
    ("%check-device", "hostrpc-c++ --offload-arch=sm_90 --cuda-device-only -fsyntax-only"),
    ("%cxx-cpu", "hostrpc-c++ --offload-arch=cpu"),
    ("%cxx-gpu", "hostrpc-c++ --offload-arch=sm_90"),
    ("%fails", f"bash {config.test_source_root}/fails.sh"),
    ("%omp-cpu", "hostrpc-cc -fopenmp --offload-arch=cpu"),
    ("%openmp-21", openmp_21),
    ("%program", "hostrpc-cc --main-on-device"),
    ("%opt", f"opt -load-pass-plugin={config.build_dir}/lib/hostrpc/libhostrpc-pass.so -S"),
    ("%run", "timeout 60"),
    ("%build", config.build_dir),
    ("%cmake", config.cmake),
    ("%cuda", config.cuda_path),
    ("%python", sys.executable),
]

if os.path.exists(f"{config.cuda_path}/bin/nvcc"):
    config.available_features.add("nvcc")
if glob.glob(f"{config.cuda_path}/lib*/libcublas.so"):
    config.available_features.add("cublas")
if all(shutil.which(tool, path=config.environment["PATH"]) for tool in ("nvdisasm", "cuobjdump")):
    config.available_features.add("nvdisasm")
# %NAME-cflags and %NAME-libs, for the libraries that kernels call.
for name, modules in {"zlib": ["zlib"], "sqlite": ["sqlite3"], "hdf5": ["hdf5-serial", "hdf5"],
                      "mpi": ["mpich", "ompi-c"], "fmt": ["fmt"], "spdlog": ["spdlog"]}.items():
    for module in modules if shutil.which("pkg-config") else []:
        found = {kind: subprocess.run(["pkg-config", f"--{kind}", module], capture_output=True,
                                      text=True, check=False) for kind in ("cflags", "libs")}
        if name not in config.available_features and found["libs"].returncode == 0:
            config.available_features.add(name)
            config.substitutions += [(f"%{name}-{kind}", run.stdout.strip())
                                     for kind, run in found.items()]
# Turning it off changes nothing, and fails where Linux lacks it.
PR_SET_SYSCALL_USER_DISPATCH = 59
if ctypes.CDLL(None).prctl(PR_SET_SYSCALL_USER_DISPATCH, *[ctypes.c_ulong(0)] * 4) == 0:
    config.available_features.add("syscall-dispatch")
if shutil.which("apt-get"):
    config.available_features.add("apt")
gpus = subprocess.run([f"{config.llvm_tools_dir}/nvptx-arch"], capture_output=True, check=False)
if b"sm_" not in gpus.stdout:
    config.available_features.add("no-gpu")
if os.path.exists(f"{config.build_dir}/lib/hostrpc/libhostrpc-openmp-hooks.a"):
    config.available_features.add("openmp")
if not glob.glob(f"{config.llvm_tools_dir}/../lib/*/libompdevice.a"):
    config.available_features.add("no-ompdevice")
if len(glob.glob(f"{openmp_21}/*/libompdevice.a")) == 2:
    config.available_features.add("debians-openmp-21")
if os.path.exists(f"{config.build_dir}/lib/hostrpc/libhostrpc-hip-hooks.a"):
    config.available_features.add("hip")
