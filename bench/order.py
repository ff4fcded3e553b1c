"""Writes the lists that cmake/order.cmake links by: which objects a short command runs code of.

It runs `job` and `exec` in a copy of the build with a breakpoint on every function. x86-64 only.
"""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from measure import BUILD, Sbx

TRACEME, PEEKTEXT, PEEKUSER, POKETEXT, POKEUSER, CONT, SETOPTIONS = 0, 1, 3, 4, 6, 7, 0x4200
FOLLOW_FORKS_THREADS_AND_EXECS = 0x1E
ALL_CHILDREN = 0x40000000
INSTRUCTION_POINTER = 16 * 8
BREAKPOINT = 0xCC
REPEATS = 30  # only the first is slow, and some code runs by chance
STATIC_BASE = 0x400000  # where a program that is not position-independent lies
SECTION = re.compile(
    r"^ \.text\S*\s+0x(\w+)\s+0x(?!0 )\w+ \S*?(lib\w+)\.a\((\S+)\.o\)\n((?: +0x\w+ +\w+\n)*)", re.M
)
Member = tuple[str, str]  # an archive, and an object in it

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long] * 4
ptrace.restype = ctypes.c_long


class Program:
    def __init__(self, path: Path, target: str, base: int) -> None:
        self.path = path
        self.original = path.read_bytes()
        self.base = base
        self.functions: dict[int, Member] = {}  # by their place in the file
        layout = (BUILD / f"linux/{target}.map").read_text().partition("memory map")[2]
        for start, archive, member, symbols in SECTION.findall(layout):
            for address in start, *re.findall(r"0x(\w+)", symbols):
                self.functions[int(address, 16) - base] = archive, member
        self.reached: set[Member] = set()

    def set_breakpoints(self) -> None:
        code = bytearray(self.original)
        for offset, member in self.functions.items():
            if member not in self.reached:
                code[offset] = BREAKPOINT
        self.path.write_bytes(code)

    def pass_breakpoint(self, thread: int) -> None:
        address = ptrace(PEEKUSER, thread, INSTRUCTION_POINTER, 0) - 1
        offset = address - (self.base or loaded_at(thread, self.path))
        self.reached.add(self.functions[offset])
        word = ptrace(PEEKTEXT, thread, address, 0)
        ptrace(POKETEXT, thread, address, word & ~0xFF | self.original[offset])
        ptrace(POKEUSER, thread, INSTRUCTION_POINTER, address)


def loaded_at(thread: int, program: Path) -> int:
    mappings = Path(f"/proc/{thread}/maps").read_text().splitlines()
    return next(int(line.partition("-")[0], 16) for line in mappings if str(program) in line)


def trace(sbx: Sbx, command: str, *programs: Program) -> None:
    """The first program is the one that is started."""
    for program in programs:
        program.set_breakpoints()
    started = subprocess.Popen(
        [programs[0].path, command, "--", "true"],
        env=sbx.env,
        cwd=sbx.folder / "project",
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: ptrace(TRACEME, 0, 0, 0),
    )
    os.waitpid(started.pid, 0)
    ptrace(SETOPTIONS, started.pid, 0, FOLLOW_FORKS_THREADS_AND_EXECS)
    ptrace(CONT, started.pid, 0, 0)
    while True:
        try:
            thread, status = os.waitpid(-1, ALL_CHILDREN)
        except ChildProcessError:
            break
        if not os.WIFSTOPPED(status):
            if thread == started.pid and status != 0:
                raise RuntimeError(f"sbx {command} failed")
            continue
        number = os.WSTOPSIG(status)
        if status >> 8 == signal.SIGTRAP:
            is_guest = ptrace(PEEKUSER, thread, INSTRUCTION_POINTER, 0) < 1 << 32
            programs[is_guest].pass_breakpoint(thread)
        ptrace(CONT, thread, 0, 0 if number in (signal.SIGTRAP, signal.SIGSTOP) else number)
    for program in programs:
        program.path.write_bytes(program.original)


def write_list(path: str, parts: dict[str, set[Member]]) -> None:
    lines = ["# Written by bench/order.py, for cmake/order.cmake."]
    for title, members in parts.items():
        lines += ["", f"# {title}"]
        archives = defaultdict(list)
        for archive, member in sorted(members):
            archives[archive].append(member)
        for archive, names in archives.items():
            wrapped = textwrap.wrap(" ".join(names), 99 - len(archive), break_on_hyphens=False)
            lines += [f"{archive} {line}" for line in wrapped]
    (BUILD.parent / path).write_text("\n".join(lines) + "\n")


def main(folder: Path) -> None:
    for part in "bin", "lib/sbx":
        shutil.copytree(BUILD / part, folder / part)
    (folder / "project").mkdir()
    sbx = Sbx(folder)
    front = Program(folder / "bin/sbx", "front", 0)
    guest = Program(folder / "lib/sbx/guest/sbx-guest", "sbx-guest", STATIC_BASE)
    sbx("create", "--workspace", "project")
    try:
        for _ in range(REPEATS):
            trace(sbx, "exec", front)
    finally:
        sbx("delete")
    by_exec = set(front.reached)
    for _ in range(REPEATS):
        trace(sbx, "job", front, guest)
    write_list("src/cli/front.order", {"exec": by_exec, "job": front.reached - by_exec})
    write_list("guest/linux/guest.order", {"job": guest.reached})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sbx-order-") as temporary:
        main(Path(temporary))
