"""`sbx job` and `sbx exec` against bare bubblewrap and three other sandboxes for agents.

All of them run in one network namespace that has only loopback, by way of this file as a script.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator

from measure import BUILD, ROUNDS, SBX, Figure, Sbx, medians

BUBBLEWRAP = BUILD / "programs/bubblewrap/bin/bwrap"  # the same on every host
HOSTS_BUBBLEWRAP = Path("/usr/bin/bwrap")  # which sbx runs; before 0.11 it has no --overlay
PEERS = BUILD / "peers/node_modules"
BARE = (
    "--unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib "
    "/lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp"
).split()
LARGE = 20_000
Sampler = Callable[[], float]


class Timer:
    def __init__(self, sbx: Sbx) -> None:
        self.folder = sbx.folder
        self.env = {**sbx.env, "PATH": f"{sbx.env['PATH']}:{node_folder()}"}
        self.project = self.new_project("project", 10)

    def new_project(self, name: str, files: int) -> Path:
        for number in range(files):
            path = self.folder / name / str(number // 100) / str(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        return self.folder / name

    def time(self, *argv: str | Path, cwd: Path | None = None) -> float:
        os.chdir(cwd or self.project)
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        # bubblewrap returns before its namespaces are gone, which must not slow the next.
        time.sleep(0.02)
        began = time.perf_counter()
        pid = os.posix_spawn(argv[0], argv, self.env, file_actions=quiet)
        status = os.waitpid(pid, 0)[1]
        elapsed = (time.perf_counter() - began) * 1000
        if status != 0:
            raise RuntimeError(f"{argv} failed")
        return elapsed

    def bubblewrap(self) -> float:
        return self.time(BUBBLEWRAP, *BARE, "/bin/true")

    def bubblewrap_with_overlay(self, *more: str, program: Path = BUBBLEWRAP) -> float:
        upper, work = (tempfile.mkdtemp(dir=self.folder) for _ in range(2))
        overlay = ["--overlay-src", str(self.project), "--overlay", upper, work, str(self.project)]
        return self.time(program, *BARE, *more, *overlay, "/bin/true")

    def same_mounts(self) -> list[str]:
        """bubblewrap's arguments for what a job has mounted, besides its project."""
        listing = [str(SBX), "job", "--", "cut", "-d", " ", "-f", "2,3", "/proc/mounts"]
        run = subprocess.run(
            listing, env=self.env, cwd=self.project, capture_output=True, check=True
        )
        arguments = []
        for path, kind in map(str.split, run.stdout.decode().splitlines()):
            if path.startswith(("/etc/", "/sys/", "/usr/")):
                arguments += ["--ro-bind", path, path]
            elif kind == "tmpfs" and path.startswith(("/var/", str(self.folder))):
                arguments += ["--tmpfs", path]
        return arguments

    def settings(self, name: str, value: object) -> Path:
        (self.folder / name).write_text(json.dumps(value))
        return self.folder / name

    def peers(self) -> dict[str, Sampler]:
        """Each by its quickest way in, with the project writable and no network."""
        project = str(self.project)
        mxc = self.settings(
            "mxc.json",
            {
                "version": "1.0.0",
                "containment": "bubblewrap",
                "process": {"commandLine": "true", "cwd": project},
                "filesystem": {"readwritePaths": [project]},
            },
        )
        srt = self.settings(
            "srt.json",
            {
                "network": {"allowedDomains": [], "deniedDomains": []},
                "filesystem": {"denyRead": [], "allowWrite": [project], "denyWrite": []},
            },
        )
        codex = next(PEERS.glob("@openai/codex-linux-*/vendor/*/bin/codex"))
        return {
            "MXC": lambda: self.time(PEERS / "@microsoft/mxc-sdk/bin/x64/lxc-exec", mxc),
            "Codex": lambda: self.time(codex, "sandbox", "-P", ":workspace", "true"),
            "srt": lambda: self.time(PEERS / ".bin/srt", "--settings", srt, "true"),
        }


def node_folder() -> str:
    return next(folder for folder in os.get_exec_path() if Path(folder, "node").exists())


def measure(sbx: Sbx) -> dict[str, float]:
    timer = Timer(sbx)
    large = timer.new_project("large", LARGE)
    os.sync()
    sbx("create", "--workspace", timer.project)
    mounts = timer.same_mounts()
    quick: dict[str, Sampler] = {
        "job": lambda: timer.time(SBX, "job", "--", "true"),
        "overlay": timer.bubblewrap_with_overlay,
        "same mounts": lambda: timer.bubblewrap_with_overlay(*mounts),
        "exec": lambda: timer.time(SBX, "exec", "--", "true"),
        "bare": timer.bubblewrap,
        "large job": lambda: timer.time(SBX, "job", "--", "true", cwd=large),
    }
    if b"--overlay" in subprocess.run([HOSTS_BUBBLEWRAP, "--help"], capture_output=True).stdout:
        quick["host's"] = lambda: timer.bubblewrap_with_overlay(program=HOSTS_BUBBLEWRAP)
    slow = {"job beside peers": quick["job"], **timer.peers()}
    return {
        **dict(zip(quick, medians(*quick.values(), rounds=ROUNDS * 5))),
        **dict(zip(slow, medians(*slow.values()))),
    }


def commands(sbx: Sbx) -> Iterator[Figure]:
    as_ourselves = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    script = 'ip link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"'
    ourselves = [sys.executable, "-B", __file__, str(sbx.folder)]
    command = ["unshare", "--net", *as_ourselves, "sh", "-c", script, "sh", *ourselves]
    ms = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    yield Figure("sbx job -- true", ms["job"], "ms", 1.5, ms["overlay"], "bubblewrap, overlay")
    yield Figure("sbx job -- true", ms["job"], "ms", 1.5, ms["same mounts"], "that, same mounts")
    if "host's" in ms:
        yield Figure("sbx job -- true", ms["job"], "ms", 1.5, ms["host's"], "the host's, overlay")
    else:
        print(f"skip  sbx job -- true against {HOSTS_BUBBLEWRAP}, which has no --overlay")
    for peer in "MXC", "Codex", "srt":
        yield Figure("sbx job -- true", ms["job beside peers"], "ms", 1, ms[peer], peer)
    yield Figure("sbx exec -- true", ms["exec"], "ms", 0.5, ms["bare"], "bubblewrap")
    yield Figure("sbx exec -- true", ms["exec"], "ms", 0.5, ms["same mounts"], "that, same mounts")
    yield Figure(f"a job on {LARGE} files", ms["large job"], "ms", 1.1, ms["job"], "one on 10")


if __name__ == "__main__":
    print(json.dumps(measure(Sbx(Path(sys.argv[1])))))
