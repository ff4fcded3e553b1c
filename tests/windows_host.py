"""A Windows to run sbx.exe on: Wine, with the double of Windows Sandbox from tests/wsb_double.

The double confines nothing, so all of this has a throwaway prefix, an X server and process ids of
its own, in a network namespace with only loopback.
"""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from apps import WINE
from harness import BUILD, PATIENCE, Sbx, descendants, wait_until
from hosts import IS_ROOT

SBX_EXE = BUILD / "windows/bin/sbx.exe"
DOUBLE = BUILD / "windows/tests/wsb.exe"
LAUNCHER = r"C:\tools\WindowsSandbox.exe"  # for SBX_WSB, once the double is installed there
STEADY = ["setarch", "--addr-no-randomize"]  # guest/linux/wine_init.c says why

BOOT = """
ip link set lo up
mount -t tmpfs -o mode=700 windows "$1"
cd "$1"
mkdir upper work prefix
# For the server's socket. TMPDIR would do, but Debian 13's server aborts if that is set.
mount -t tmpfs run /run
mkdir -p /run/user/0
mount -t overlay -o "lowerdir=$2,upperdir=upper,workdir=work$3" prefix prefix
ln -s / prefix/dosdevices/z:
rmdir prefix/drive_c/sbx prefix/drive_c/apps
printf '%s\\n' '[Software\\\\Wine\\\\DllOverrides]' '"*shutdown.exe"="native"' \\
    '"*netsh.exe"="native"' >>prefix/user.reg
mkfifo display
Xvfb :0 -screen 0 1280x800x24 -displayfd 3 -nolisten tcp -nolisten unix -noreset -nocursor \\
    -extension GLX 3>display &
read -r number <display
/usr/lib/wine/wineserver64 --persistent
# A program with a window, so that the desktop is there before any test and outlasts each.
"$4" "$5" stay &
wait
"""


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def with_host_paths(value):
    """A result of sbx.exe, with its paths on drive Z: as this side knows them."""
    if isinstance(value, dict):
        return {key: with_host_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_host_paths(item) for item in value]
    if isinstance(value, str) and value.startswith("Z:\\"):
        return value[2:].replace("\\", "/")
    return value


def base_prefix(folder):
    sbx = Sbx(folder)

    def path():
        checks = sbx.json("doctor", status=None)["checks"]
        return Path(next(check["detail"] for check in checks if check["name"] == "base prefix"))

    if not path().is_absolute():
        sbx("start")
        sbx("stop")
    return path()


class WindowsHost:
    def __init__(self, folder):
        self.mount = folder / "mount"
        self.mount.mkdir()
        self.env = {
            "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(self.mount),
            "USER": "user",
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.mount / "prefix"),
            "WINEDEBUG": "-all",
            "DISPLAY": ":0",
        }
        user = [] if IS_ROOT else ["--map-root-user"]
        spaces = ["--mount", "--net", "--ipc", "--pid"]
        words = [self.mount, base_prefix(folder), "" if IS_ROOT else ",userxattr", WINE, DOUBLE]
        self.holder = subprocess.Popen(
            [*STEADY, "setpriv", "--pdeathsig=KILL", "unshare", *user, *spaces, "--mount-proc"]
            + ["--kill-child", "sh", "-ec", BOOT, "sh", *words],
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline().strip() == b"ready", "Wine did not start"
        self.first = min(descendants(self.holder.pid))
        user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        self.enter = [*STEADY, "nsenter", f"--target={self.first}", *user, *spaces]
        self.prefix = Path(f"/proc/{self.first}/root{self.mount}/prefix")
        self.drive_c = self.prefix / "drive_c"
        self.app_data = self.drive_c / "users/user/AppData"
        for name in ("shutdown.exe", "netsh.exe"):
            self.install(f"windows/system32/{name}")

    def install(self, path):
        """Puts the double there on drive C:, where it acts as the program of that name."""
        (self.drive_c / path).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(DOUBLE, self.drive_c / path))

    def log(self, key):
        """The entries of the double's log that have this key."""
        path = self.drive_c / "wsb-double/log.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [entry for entry in map(json.loads, lines) if key in entry]

    def runs(self, program):
        """The arguments of each run of the double under this name."""
        return [entry["words"] for entry in self.log("program") if entry["program"] == program]

    def processes(self, *words):
        """The ids of its Windows processes whose command line has any of these words."""
        space = os.readlink(f"/proc/{self.first}/ns/pid")
        found = []
        for pid, line in descendants().items():
            with suppress(OSError):
                if any(w in line for w in words) and os.readlink(f"/proc/{pid}/ns/pid") == space:
                    found.append(pid)
        return found

    def kill(self, *words):
        for pid in self.processes(*words):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not self.processes(*words), f"{words} have died")

    def close(self):
        # The first cannot finish dying while a zombie of its namespace waits for this process.
        everything = set(self.processes("")) - {self.first}
        self.holder.kill()
        self.holder.communicate()
        wait_until(lambda: not everything & set(descendants()), "Wine has gone")


class SbxExe(Sbx):
    """sbx.exe. A Path among its words or variables becomes a path on drive Z:."""

    def __init__(self, host, folder):
        super().__init__(folder)
        self.host = host
        self.program = SBX_EXE
        self.config = host.app_data / "Roaming/sbx/config.yaml"
        self.env = {**host.env, "SBX_HOME": self.home, "SBX_NETWORK": "off", "SBX_WSB": DOUBLE}

    def spawn(self, *words, env=None, faults=(), program=None, **options):
        """`faults` are for the double; `program` is another Windows program to run."""

        def convert(value):
            return windows_path(value) if isinstance(value, Path) else value

        given = {**self.env, "WSB_DOUBLE_FAULTS": ",".join(faults), **(env or {})}
        environment = {k: str(convert(v)) for k, v in given.items() if v is not None}
        folder = options.pop("cwd", self.folder)
        command = [*self.host.enter, "env", f"--chdir={folder}", WINE, program or self.program]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command += [str(convert(word)) for word in words]
        return subprocess.Popen(command, env=environment, **{**pipes, **options})

    def __call__(self, *words, status=0, stdin=b"", binary=False, **options):
        # Not a pipe: under Wine, every process that descends from this one keeps its stderr open.
        with tempfile.TemporaryFile() as file, self.spawn(
            *words, stderr=file, **options
        ) as process:
            try:
                out, _ = process.communicate(stdin, timeout=PATIENCE)
            finally:
                process.kill()
            errors = os.pread(file.fileno(), 1 << 24, 0)
        assert status in (None, process.returncode), f"{words}: {out[-3000:]} {errors[-3000:]}"
        if not binary:
            out, errors = out.decode(errors="replace"), errors.decode(errors="replace")
        return subprocess.CompletedProcess(words, process.returncode, out, errors)

    def json(self, command, *words, **options):
        return with_host_paths(super().json(command, *words, **options))

    def wsb(self, *words, **options):
        """Runs the double as a user would run wsb.exe."""
        return self(*words, program=DOUBLE, **options)


@contextmanager
def windows_host(folder):
    host = WindowsHost(folder)
    try:
        yield host
    finally:
        host.close()


OURS = ("__supervise", "sbx-guest.exe", "WindowsSandbox", "wsb.exe connect", "wsb.exe start")


def sbx_exe_that_leaves_nothing(host, folder):
    sbx = SbxExe(host, folder)
    (host.drive_c / "wsb-double/log.jsonl").unlink(missing_ok=True)
    yield sbx
    try:
        if list(sbx.home.glob("live/*")):
            sbx("stop", "--all")
        wait_until(lambda: not host.processes(*OURS), "sbx.exe's processes have gone", 15)
        assert not list(sbx.home.glob("live/*"))
        assert host.log("refused") == []
    finally:
        host.kill(*OURS)
        sbx.config.unlink(missing_ok=True)
