"""usage: use_every_entry.py SIDE_FILE HEADER [OPTIONAL]

Prints a kernel that uses each function of a side file, so that compiling it holds each entry
against the header. The names that match the expression OPTIONAL need not be declared.
"""

import re
import sys
from pathlib import Path

side_file, header, *optional = sys.argv[1:]
lines = re.findall(r"^(\w+(?:, \w+)*)\(", Path(side_file).read_text("utf-8"), re.MULTILINE)
names = [name for line in lines for name in line.split(", ")
         if not any(re.search(pattern, name) for pattern in optional)]
assert len(names) > 40
print(f"#include <{header}>\n__global__ void use_every_entry(void **all) {{")
for name in names:
    print(f"  *all++ = reinterpret_cast<void *>(&({name}));")
print("}")
