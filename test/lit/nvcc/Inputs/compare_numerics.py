"""Compiles a file under each of nvcc's numeric settings, links all the objects together, and
compares each kernel's floating-point instructions with those of nvcc's PTX."""
import re
import subprocess
import sys
from pathlib import Path

SETTINGS = {
    "plain": [],
    "fast": ["--use_fast_math"],
    "flushed": ["--ftz=true", "--prec-div=false"],
    "unfused": ["--fmad=false", "--prec-sqrt=false"],
}
FUNCTION = re.compile(r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)\s*\([^)]*\)[^{;]*\{(.*?)^\}",
                      re.S | re.M)
ARITHMETIC = re.compile(
    r"\b(?:add|sub|mul|fma|div|rcp|r?sqrt|sin|cos|tanh|ex2|lg2)\.[\w.]*f(?:32|64)")


def kinds(functions: dict[str, str], name: str) -> set[str]:
    """Of a function and its callees. The two compilers choose freely between add and sub."""
    body = functions[name]
    found = {word.replace("sub.", "add.") for word in ARITHMETIC.findall(body)}
    for callee in set(re.findall(r"[\w$]+", body)) & functions.keys() - {name}:
        found |= kinds(functions, callee)
    return found


def rounded(found: set[str]) -> set[str]:
    return {re.sub(r"^(add|mul)(?=\.f)", r"\1.rn", word) for word in found}


def comparable(kernel: str, found: set[str]) -> set[str]:
    """A library function's simple steps are each compiler's own."""
    if "library" in kernel:
        return {re.sub(r"^(add|mul|fma)(\.r[nmzp])?", "step", word) for word in found}
    return found


def main(source: str) -> None:
    for name, options in SETTINGS.items():
        common = ["-w", "-arch=sm_90", "-rdc=true", "-Xcompiler=-fPIC", f"-DSETTING={name}",
                  *options, source]
        subprocess.run(["nvcc", *common, "-ptx", "-o", f"{name}.ptx"], check=True)
        subprocess.run(["hostrpc-nvcc", *common, "-c", "-o", f"{name}.o"], check=True)
    subprocess.run(["hostrpc-c++", "-shared", "--hostrpc-keep=kept", "-o", "all.so",
                    *(f"{name}.o" for name in SETTINGS)], check=True)
    ours = dict(FUNCTION.findall(Path("kept/sm_90.ptx").read_text()))
    count = 0
    for name in SETTINGS:
        theirs = dict(FUNCTION.findall(Path(f"{name}.ptx").read_text()))
        for kernel in (function for function in theirs if function.startswith(name + "_")):
            count += 1
            expected, found = kinds(theirs, kernel), kinds(ours, kernel)
            # nvcc tells ptxas not to fuse. Our PTX has to say so itself.
            if name == "unfused":
                expected = rounded(expected)
            may_fuse = name == "unfused" and found != rounded(found)
            if may_fuse or comparable(kernel, expected) != comparable(kernel, found):
                print(f"{kernel} differs: {sorted(found)} for nvcc's {sorted(expected)}")
    print(f"compared {count} kernels")


if __name__ == "__main__":
    main(sys.argv[1])
