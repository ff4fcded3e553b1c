"""Runs the real sbx with a home of its own, and keeps track of the processes that it starts."""

import json
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SBX = Path(os.environ.get("SBX_UNDER_TEST", BUILD / "bin/sbx"))
CACHE = BUILD / "test-cache"
HELLO = BUILD / "windows/samples/hello.exe"
PROGRAMS = BUILD / "windows/tests/programs"  # ours, from tests/programs/
FOREIGN = BUILD / "programs"  # other people's, from scripts/fetch-test-programs.sh
PATIENCE = 180


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(0.02)
    return value


def read_until(terminal, wanted):
    shown = b""
    while wanted not in shown:
        assert select.select([terminal], [], [], PATIENCE)[0], f"no {wanted} in {shown}"
        shown += os.read(terminal, 4096)
    return shown


def descendants(ancestor=None):
    """{pid: command line} of the living processes below this one, which adopts all orphans."""
    children = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            state, parent = (entry / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            command = (entry / "cmdline").read_bytes().replace(b"\0", b" ")
        except (OSError, ValueError):
            continue
        children.setdefault(int(parent), []).append((int(entry.name), state, command))
    found = {}
    pending = [ancestor or os.getpid()]
    while pending:
        for pid, state, command in children.get(pending.pop(), []):
            pending.append(pid)
            if state != b"Z":
                found[pid] = command.decode(errors="replace")
    return found


def bury_supervisors():
    """Those that have ended and were adopted, or each look at the processes would get slower."""
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            for pid in map(int, (task / "children").read_text().split()):
                if os.getsid(pid) == pid:
                    os.waitpid(pid, os.WNOHANG)


def kill_in_guest(words):
    """Ends the Windows process with these words in its command line, as lack of memory would."""

    def found():
        return [pid for pid, line in descendants().items() if line[:2] == "C:" and words in line]

    os.kill(wait_until(found, f"{words} runs")[0], signal.SIGKILL)


class Sbx:
    def __init__(self, folder):
        self.program = SBX
        self.as_user = []  # a command that changes the user
        self.folder = folder
        self.home = folder / "state"
        self.config = folder / "config/sbx/config.yaml"
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder),
            "XDG_CONFIG_HOME": str(folder / "config"),
            "SBX_HOME": str(self.home),
            "SBX_CACHE": str(CACHE),
            "SBX_NETWORK": "off",
            # For a sanitized sbx, whose supervisor has no stderr to report on.
            "ASAN_OPTIONS": f"log_path={folder}/finding",
            "UBSAN_OPTIONS": f"log_path={folder}/finding",
        }

    def use_own_cache(self):
        """One that shares just the base prefix, which takes long to build."""
        cache = self.folder / "cache"
        cache.mkdir()
        (CACHE / "wine").mkdir(parents=True, exist_ok=True)
        (cache / "wine").symlink_to(CACHE / "wine")
        self.env["SBX_CACHE"] = str(cache)

    def spawn(self, *words, env=None, prefix=(), **options):
        """Starts sbx. A None in `env` removes that variable; `prefix` is a command to run it by."""
        environment = {k: str(v) for k, v in {**self.env, **(env or {})}.items() if v is not None}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.folder, **pipes, **options}
        command = [*prefix, *self.as_user, self.program, *map(str, words)]
        return subprocess.Popen(command, env=environment, **options)

    def __call__(self, *words, status=0, stdin=b"", binary=False, **options):
        """Runs sbx to its end and checks its exit status, unless that is None."""
        with self.spawn(*words, **options) as process:
            try:
                out, errors = process.communicate(stdin, timeout=PATIENCE)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"{words}: {out[-3000:]} {errors[-3000:]}"
        if not binary:
            out, errors = out.decode(errors="replace"), errors.decode(errors="replace")
        return subprocess.CompletedProcess(words, process.returncode, out, errors)

    def on_terminal(self, *words, **options):
        """Runs sbx to its end with a terminal for both outputs, and returns what that showed."""
        ours, theirs = os.openpty()
        shown = b""
        with self.spawn(*words, stdout=theirs, stderr=theirs, **options) as process, open(
            ours, "rb", 0
        ) as tty:
            os.close(theirs)
            with suppress(OSError):  # how a terminal ends
                while chunk := tty.read(4096):
                    shown += chunk
        assert process.returncode == 0, shown
        return shown.decode()

    def json(self, command, *words, **options):
        result = json.loads(self(command, "--json", *words, **options).stdout)
        assert result["schema"] == 1
        return result

    def error(self, *words, status, code, **options):
        """Expects a failure, and returns its message and hint as one string."""
        error = self.json(*words, status=status, **options)["error"]
        assert error["code"] == code, error
        return f"{error['message']} {error['hint']}"

    def audit(self, sandbox):
        lines = (self.home / "runs" / sandbox / "audit.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]
