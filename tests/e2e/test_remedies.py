"""What sbx says on a host that denies it namespaces. Each such host is made of namespaces of the
test's own, whose limits and mounts are theirs alone."""

import json
import re
import shutil
import signal

import pytest

from harness import HELLO, descendants, wait_until
from hosts import IS_ROOT

DENY = "echo 0 >/proc/sys/user/max_user_namespaces"
# As a container's engine leaves /proc.
COVER_PROC = "mount --bind -o ro /proc/sys /proc/sys"


def host(script):
    own = ["unshare", "--map-root-user", "--mount"]
    return [*own, "sh", "-ec", f'{script}\nexec "$@"', "sh"]


def kernel_with(setting):
    """This kernel may lack the setting. Covering its folder is also what gets sbx refused."""
    name, value = setting.split("=")
    return f"mount -t tmpfs none /proc/sys/kernel; echo {value} >/proc/sys/kernel/{name}"


def container_with(marker):
    return f"mount -t tmpfs none /run; mkdir -p /run/systemd /run/secrets; {marker}; {COVER_PROC}"


def remedies(sbx, script):
    checks = sbx.json("doctor", prefix=host(script), status=1)["checks"]
    failed = {check["name"]: check["remedy"] for check in checks if check["status"] == "failed"}
    assert set(failed) == {"confinement", "linux trial"}
    (remedy,) = set(failed.values())
    return remedy


@pytest.mark.parametrize("kind", ["user", "mnt", "pid", "net", "ipc", "uts"])
def test_a_limit_is_named(sbx, kind):
    assert f"echo user.max_{kind}_namespaces=" in remedies(sbx, DENY.replace("user_", f"{kind}_"))


def test_following_the_remedy_mends_it(sbx):
    command = re.search("`(.*)`", remedies(sbx, DENY))[1].replace("sudo ", "")
    mend = f"mount -t tmpfs none /etc/sysctl.d; (PATH=$PATH:/usr/sbin; {command}) >&2"
    assert sbx.json("doctor", prefix=host(f"{DENY}; {mend}"))["usable"] == ["wine", "linux"]


@pytest.mark.parametrize(
    "script, words",
    [
        (kernel_with("unprivileged_userns_clone=0"), "kernel.unprivileged_userns_clone=1"),
        (kernel_with("apparmor_restrict_unprivileged_userns=1"), "sbx help apparmor | sudo tee"),
        (container_with("touch /run/.containerenv"), "podman run --privileged"),
        (container_with("echo lxc >/run/systemd/container"), "security.nesting=true"),
        (container_with("mkdir /run/secrets/kubernetes.io"), "privileged: true"),
    ],
    ids=["debian", "ubuntu", "podman", "lxc", "kubernetes"],
)
def test_each_host_gets_its_own_remedy(sbx, script, words):
    assert words in remedies(sbx, script)


@pytest.mark.parametrize("words", [("job", "--", "true"), ("run", HELLO)], ids=["job", "run"])
def test_a_refused_command_gives_the_remedy_too(sbx, words):
    options = {"prefix": host(DENY), "env": {"SBX_CACHE": sbx.folder / "cache"}}
    (sbx.folder / "project").mkdir()
    said = sbx.error(*words, cwd=sbx.folder / "project", status=125, code="unsupported", **options)
    assert "user.max_user_namespaces=15000" in said


def slow_bubblewrap(sbx, then):
    """Options for a job whose bubblewrap takes its time."""
    real, double = sbx.folder / "real-bwrap", sbx.folder / "bwrap"
    shutil.copy("/usr/bin/bwrap", real)
    double.write_text(f"#!/bin/sh\n/bin/sleep 1; {then}\n")
    double.chmod(0o755)
    (sbx.folder / "project").mkdir()
    return {"prefix": host(f"mount --bind {double} /usr/bin/bwrap"), "cwd": sbx.folder / "project"}


def test_a_job_whose_guest_never_comes_says_why(sbx):
    options = slow_bubblewrap(sbx, "echo 'bwrap: out of luck' >&2; exit 1")
    said = sbx.error("job", "--", "true", status=125, code="internal", **options)
    assert "did not boot" in said and "out of luck" in said
    assert sbx.json("list")["sandboxes"] == []


def test_a_job_that_is_interrupted_while_it_boots_runs_nothing(sbx):
    options = slow_bubblewrap(sbx, f'exec {sbx.folder}/real-bwrap "$@"')
    with sbx.spawn("job", "--json", "--", "true", **options) as job:
        wait_until(
            lambda: any("sleep 1" in line for line in descendants(job.pid).values()), "it boots"
        )
        job.send_signal(signal.SIGINT)
        assert json.loads(job.stdout.read())["error"]["code"] == "cancelled"
    assert sbx.json("log")["actions"] == []


@pytest.mark.skipif(not IS_ROOT, reason="only root sets a network up with its own capabilities")
def test_a_host_that_refuses_only_the_loopback_gets_a_remedy(sbx):
    (sbx.folder / "project").mkdir()
    options = {"prefix": ["setpriv", "--bounding-set", "-net_admin"], "cwd": sbx.folder / "project"}
    said = sbx.error("job", "--", "true", status=125, code="unsupported", **options)
    assert "bring up the loopback adapter" in said


def test_the_apparmor_profile_names_this_installation_and_nothing_else(sbx):
    folder = sbx.folder / 'a "*'
    for part in "bin", "lib/sbx":
        shutil.copytree(sbx.program.parent.parent / part, folder / part)
    sbx.program = folder / "bin/sbx"
    line = f'profile sbx-local "{sbx.folder}/a\\040\\042\\052/{{bin/sbx,'
    assert line in sbx("help", "apparmor").stdout
