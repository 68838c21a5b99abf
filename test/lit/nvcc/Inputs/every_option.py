"""Gives hostrpc-nvcc each option that nvcc's help lists, in both spellings."""

import re
import subprocess
import sys
from pathlib import Path

# Where the help gives no values to choose from.
VALUES = {"gpu-architecture": "sm_90", "gpu-code": "sm_90", "optimize": "2",
          "generate-code": "arch=compute_90,code=sm_90", "compiler-bindir": "gcc",
          "compiler-options": "-Wall", "options-file": "flags"}


def run(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def value_of(name, form, text):
    allowed = re.search(r"Allowed values for this option:\s+'?([\w+-]+)", text)
    if name in VALUES:
        return [VALUES[name]]
    if form.startswith("{"):
        return [re.split(r"[|}]", form[1:])[-2]]
    if allowed:
        return [allowed[1]]
    return ["1"] if form or name == "dependency-output" or name == "qpp-config" else []


def main():
    Path("flags").write_text("-DFROM_FILE\n")
    Path("a.cu").touch()
    ours = run("hostrpc-nvcc", "--help").stdout
    theirs = run(sys.argv[1], "--help").stdout
    options = re.findall(r"^--([\w-]+) *(.*?) *(?:\((-[\w-]+)\)|--[\w-]+) *\n((?: .*\n|\n)*)",
                         theirs, re.M)
    assert len(options) == theirs.count("\n--") > 100, len(options)
    for name, form, short, text in options:
        listed = re.search(rf"^  --{name} \({short or '.*'}\) +(.*)", ours, re.M)
        assert listed, f"--{name} is not in the help"
        before = ["-arch=compute_90"] if name == "gpu-code" else []
        value = value_of(name, form, text)
        both = [f"--{name}", *value, "=".join([short or f"--{name}", *value])]
        done = run("hostrpc-nvcc", "--dryrun", *before, *both, "a.cu")
        if listed[1].startswith("refused"):
            assert done.returncode == 1 and f"error: --{name} " in done.stdout, done
        else:
            assert done.returncode == 0, done


main()
