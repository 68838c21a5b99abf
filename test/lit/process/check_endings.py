"""Ends the program of endings.cu in each way, and looks for what it has left."""

import contextlib
import os
import resource
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HANG_LIMIT = 30
DEVICES = int(os.environ["HOSTRPC_CPU_DEVICES"])
STATUSES = {
    "return": 4,
    "_exit": 3,
    "abort": -signal.SIGABRT,
    "kill": -signal.SIGKILL,
    "interrupt": -signal.SIGINT,
    "handled": 0,
}

# A file's device and inode.
File = tuple[int, int]


def shared_memory_of(pid: int) -> set[File]:
    """What a process maps as shared and writable, or holds open as a memory file."""
    files = set()
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/maps").read_text(errors="replace").splitlines():
            _, access, _, device, inode = line.split()[:5]
            if access[1] == "w" and access[3] == "s":
                major, minor = (int(part, 16) for part in device.split(":"))
                files.add((os.makedev(major, minor), int(inode)))
        for link in Path(f"/proc/{pid}/fd").iterdir():
            if os.readlink(link).startswith(("/memfd:", "/dev/shm/")):
                status = link.stat()
                files.add((status.st_dev, status.st_ino))
    return files


def holders_of(files: set[File]) -> set[int]:
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return {pid for pid in pids if shared_memory_of(pid) & files}


def system_v_creators() -> set[int]:
    table = Path("/proc/sysvipc/shm")
    rows = table.read_text().splitlines()[1:] if table.exists() else []
    return {int(row.split()[4]) for row in rows}


def unused_named_memory(known: set[Path]) -> list[Path]:
    """The new files in /dev/shm that no process uses. Other programs may have theirs."""
    unused = []
    for path in set(Path("/dev/shm").glob("*")) - known:
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            if not holders_of({(status.st_dev, status.st_ino)}):
                unused.append(path)
    return unused


def is_awake(pid: int) -> bool:
    """Of the main thread."""
    return "\nState:\tS" not in Path(f"/proc/{pid}/status").read_text()


def wait_until_none(what: str, find: Callable[[], object]) -> None:
    deadline = time.monotonic() + HANG_LIMIT
    while left := find():
        assert time.monotonic() < deadline, f"{what}: {left}"
        time.sleep(0.01)


def read_line(program: "subprocess.Popen[bytes]") -> bytes:
    assert program.stdout and select.select([program.stdout], [], [], HANG_LIMIT)[0], "no output"
    return program.stdout.readline()


def check_ending(program: "subprocess.Popen[bytes]", ending: str, child: str) -> set[int]:
    """Returns the processes that the program had."""
    assert program.stdin and read_line(program) == b"running\n"
    memory = shared_memory_of(program.pid)
    # Only this program's devices share its memory.
    devices = holders_of(memory) - {program.pid}
    names = [Path(f"/proc/{pid}/comm").read_text() for pid in devices]
    assert names == ["hostrpc-cpu\n"] * DEVICES, names
    memory = memory.union(*map(shared_memory_of, devices))
    device_ends = [os.pidfd_open(pid) for pid in devices]

    program.stdin.write(b"\n")
    assert read_line(program) == b"ending\n"
    if ending in ("kill", "interrupt", "handled"):
        wait_until_none("the program does not wait for its kernels", lambda: is_awake(program.pid))
    if ending == "kill":
        program.kill()
    elif ending in ("interrupt", "handled"):
        os.killpg(program.pid, signal.SIGINT)
    assert program.wait(HANG_LIMIT) == STATUSES[ending], program.returncode
    if ending == "handled":
        for device in range(DEVICES):
            assert read_line(program) == b"device %d works\n" % device
    for end in device_ends:
        assert select.select([end], [], [], HANG_LIMIT)[0], "a device process lives on"
        os.close(end)

    # A forked child inherits the mappings, so they last as long as it does.
    if child != "fork":
        wait_until_none("shared memory is held by", lambda: holders_of(memory))
    if child != "none":
        program.stdin.write(b"still here\n")
        assert read_line(program) == b"still here\n"
        program.stdin.close()
        wait_until_none("shared memory is held by", lambda: holders_of(memory))
    return devices | {program.pid}


def check(activity: str, ending: str, child: str = "none") -> None:
    print(activity, ending, child, flush=True)
    named_before = set(Path("/dev/shm").glob("*"))
    with subprocess.Popen(
        [sys.argv[1], activity, ending, child],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    ) as program:
        try:
            pids = check_ending(program, ending, child)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
            raise
    assert not system_v_creators() & pids, "System V memory is left"
    wait_until_none("left in /dev/shm", lambda: unused_named_memory(named_before))


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # In a background job SIGINT is ignored, and the program would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for activity in ("spinning", "calling"):
        for ending in STATUSES:
            check(activity, ending)
    for child in ("fork", "system"):
        for ending in ("return", "_exit", "kill"):
            check("calling", ending, child)


if __name__ == "__main__":
    main()
