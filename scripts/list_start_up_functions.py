#!/usr/bin/env python3
"""Rewrites crates/pinfold/start-up-functions.txt from what a check and a launch really call.

Run it on x86-64 Linux, as a user who may open /dev/fuse, when the compiler or much of the launch has changed. It
builds pinfold with symbols, puts a breakpoint on each function, and notes the ones that are reached.
"""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parent.parent
LIST = WORKSPACE / "crates/pinfold/start-up-functions.txt"
HEADER = "# Made by scripts/list_start_up_functions.py. build.rs says what it is for.\n"

TRACE_ME, CONTINUE, GET_REGISTERS, SET_REGISTERS, DETACH, SET_OPTIONS = 0, 7, 12, 13, 17, 0x4200
FOLLOW_FORKS_AND_REPORT_EXECS = 0b11110
EXEC_EVENT = 4
EVERY_CHILD = 0x40000000
REGISTERS, INSTRUCTION_POINTER = 27, 16
BREAKPOINT = b"\xcc"

LINE = "(cd src && cargo test 2>&1 | tail -n 20) && git commit -am 'Fix it'"
RULES = {
    "allow": ["Bash(cargo test *)", "Bash(git commit *)", "Edit(src/**)", "WebFetch(domain:*.a.test)", "mcp__a__b"],
    "deny": ["Bash(git push)", "Read(**/secret*)"],
}
# The shortest and most frequent come first, and so lie closest together.
COMMANDS = [
    ["check", "--", LINE],
    ["check", "--tool", "Edit", "--args", '{"file_path": "src/main.rs"}'],
    ["hook", "claude"],
    ["run", "--", "/bin/true"],
    ["run", "--", "git", "status"],
]

libc = ctypes.CDLL(None, use_errno=True)
libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


def ptrace(request: int, thread: int, data: int = 0) -> None:
    # A thread that its process's exit has just killed cannot be reached, and needs nothing more.
    libc.ptrace(request, thread, 0, data)


def functions(binary: Path) -> dict[int, str]:
    """Rust's functions, by their addresses in the file."""
    rows = (line.split() for line in subprocess.check_output(["nm", binary], text=True).splitlines())
    return {int(row[0], 16): row[2] for row in rows if row[1] in "tTW" and row[-1].startswith(("_ZN", "_R"))}


def patch(thread: int, changes: dict[int, bytes]) -> dict[int, bytes]:
    """Returns the bytes that were there."""
    with open(f"/proc/{thread}/mem", "r+b", buffering=0) as memory:
        before = {address: os.pread(memory.fileno(), 1, address) for address in changes}
        for address, byte in changes.items():
            os.pwrite(memory.fileno(), byte, address)
    return before


def called_by(binary: Path, words: list[str], home: Path, payload: Path) -> list[str]:
    with payload.open() as stdin:
        child = subprocess.Popen(
            [binary, *words],
            cwd=home / "project",
            env={"HOME": str(home), "PATH": f"{home}/.cargo/bin:/usr/bin:/bin"},
            stdin=stdin if words[0] == "hook" else subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: ptrace(TRACE_ME, 0),  # noqa: PLW1509 (there is one thread)
        )
    os.waitpid(child.pid, 0)
    ptrace(SET_OPTIONS, child.pid, FOLLOW_FORKS_AND_REPORT_EXECS)
    mappings = Path(f"/proc/{child.pid}/maps").read_text().splitlines()
    base = next(int(line.split("-")[0], 16) for line in mappings if line.endswith(str(binary)))
    names = {base + address: name for address, name in functions(binary).items()}
    original = patch(child.pid, dict.fromkeys(names, BREAKPOINT))
    ptrace(CONTINUE, child.pid)

    called: list[str] = []
    registers = (ctypes.c_ulong * REGISTERS)()
    while True:
        try:
            thread, status = os.waitpid(-1, EVERY_CHILD)
        except ChildProcessError:
            return called
        if not os.WIFSTOPPED(status):
            if thread == child.pid and status != 0:
                sys.exit(f"pinfold {' '.join(words)} ended with status {os.waitstatus_to_exitcode(status)}")
            continue
        number, event = os.WSTOPSIG(status), status >> 16
        if event == EXEC_EVENT:
            ptrace(DETACH, thread)
            continue
        if number == signal.SIGTRAP and not event:
            ptrace(GET_REGISTERS, thread, ctypes.addressof(registers))
            registers[INSTRUCTION_POINTER] -= len(BREAKPOINT)
            address = registers[INSTRUCTION_POINTER]
            if address in names:
                called.append(names[address])
                patch(thread, {address: original[address]})
                ptrace(SET_REGISTERS, thread, ctypes.addressof(registers))
        ptrace(CONTINUE, thread, 0 if number in (signal.SIGTRAP, signal.SIGSTOP) else number)


def pattern(name: str) -> str:
    """Leaves out the hashes, which change with each build."""
    name = re.sub(r"(\.llvm)?\.\d+$", "", name)
    return re.sub(r"Cs[0-9A-Za-z]{9,11}_", "Cs*_", re.sub(r"17h[0-9a-f]{16}E$", "17h*", name))


def furnish(home: Path) -> Path:
    """Returns a hook's payload."""
    for folder in [".cargo/bin", ".cargo/registry", ".config/pinfold", "project"]:
        (home / folder).mkdir(parents=True)
    (home / ".gitconfig").write_text("[user]\n\tname = a\n")
    (home / ".config/pinfold/permissions.json").write_text(json.dumps(RULES))
    (home / "project/file").touch()
    for words in [["init", "-q", "-b", "main"], ["add", "file"]]:
        subprocess.run(["git", *words], cwd=home / "project", check=True)
    payload = home / "payload"
    payload.write_text(json.dumps({"tool_name": "Bash", "tool_input": {"command": LINE}, "cwd": f"{home}/project"}))
    return payload


def main() -> None:
    build = "cargo rustc --release --locked -p pinfold --bin pinfold -- -C strip=none"
    subprocess.run(build.split(), cwd=WORKSPACE, check=True)
    binary = (WORKSPACE / os.environ.get("CARGO_TARGET_DIR", "target") / "release/pinfold").resolve()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        home = Path(folder)
        payload = furnish(home)
        # A project's first run does work that no other does.
        called_by(binary, COMMANDS[-1], home, payload)
        patterns: list[str] = []
        for words in COMMANDS:
            patterns += sorted({pattern(name) for name in called_by(binary, words, home, payload)} - set(patterns))
    LIST.write_text(HEADER + "".join(f"{line}\n" for line in patterns))


if __name__ == "__main__":
    main()
