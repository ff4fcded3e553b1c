"""What a job's policy shows, hides and limits, and what sbx says when it stops a command."""

import os
import signal
from pathlib import Path

import pytest

from harness import descendants, wait_until
from hosts import in_namespaces, need_control_groups
from projects import Jobs, fingerprint, hand_over, write
from test_network import ADDRESS, NO_TUN, PORT, TUN, host

FILES = {"file.txt": "original\n", ".env": "KEY=hunter2\n", "private/key": "hunter2\n"}
GREEDY = "python3 -c 'memory = b\"x\" * (300 << 20)'"


@pytest.fixture
def job(anyone):
    write(anyone.folder, {"data/table": "rows\n", "token": "hunter2\n"})
    return Jobs(anyone, FILES)


def notes_of(run):
    return " ".join(line for line in run.stderr.splitlines() if line.startswith("sbx: "))


@pytest.mark.parametrize("mode", ["overlay", "copy", "direct", "read-only"])
def test_denied_paths_can_be_neither_read_nor_changed(job, mode):
    rules = ["--workspace-mode", mode, "--deny", "private", "--preset", "full-dev"]
    before = fingerprint(job.folder)
    tries = (
        "cat .env private/key; chmod 777 .env private; cat .env; mv private p; cat p/key file.txt"
    )
    assert job(*rules, f"set +e; {tries}", status=1).stdout == "original\n"
    assert fingerprint(job.folder) == before


def test_a_denial_names_its_rule(job):
    notes = notes_of(job("--deny", "private", "cat private/key", status=1))
    assert f"{job.folder}/private is hidden" in notes and "--deny" in notes
    assert "a preset" in notes_of(job("--preset", "node-dev", "cat .env", status=1))
    assert notes_of(job("--deny", "private", "chmod 0 /tmp; ls /tmp", status=2)) == ""


def test_a_denied_path_that_appears_later_stops_the_sandbox_from_going_on(sbx):
    job = Jobs(sbx)
    sbx("create", "--workspace", job.folder, "--deny", job.folder / "later")
    sbx("exec", "true")
    write(job.folder, {"later": "hunter2"})
    assert "denied" in sbx.error("exec", "cat later", status=125, code="conflict")


def test_a_live_sandbox_admits_what_a_pattern_cannot_cover(sbx):
    status = sbx.json("create", "--workspace", Jobs(sbx).folder, "--deny", "*.pem")
    assert [gap.split(":")[0] for gap in status["unenforced"]] == ["deny"]


def test_denying_what_is_not_there_is_harmless(sbx):
    Jobs(sbx)("--deny", "/bin/absent", "--deny", "../absent/too", "true")


def test_ro_and_rw(job):
    data = job.sbx.folder / "data"
    assert f"--ro {data}/table" in notes_of(job("cat ../data/table", status=1))
    assert f"--rw {data}" in notes_of(job(f"echo > {data}/new", status=2))
    refused = job("--ro", data, f"cat {data}/table; echo > {data}/new", status=2)
    assert refused.stdout == "rows\n" and "--rw allows" in notes_of(refused)
    job("--rw", data, f"echo written > {data}/new")
    assert (data / "new").read_text() == "written\n"
    assert (data / "new").stat().st_uid == data.stat().st_uid


def test_what_is_mounted_in_a_read_only_folder_is_there_and_read_only(sbx):
    job, data = Jobs(sbx), write(sbx.folder / "data", {"inner/under": ""})
    mounted = in_namespaces(f"mount -t tmpfs none {data}/inner; echo over > {data}/inner/file")
    run = job(
        "--ro", data, f"cat {data}/inner/file; touch {data}/inner/new", prefix=mounted, status=1
    )
    assert run.stdout == "over\n" and "Read-only" in run.stderr


def test_other_refusals_are_explained(job):
    assert "--rw /usr/lib" in notes_of(job("touch /usr/lib/new", status=1))
    assert "--workspace-mode" in notes_of(job("--preset", "read-only", "touch new", status=1))
    assert "no flag" in notes_of(job("unshare --user true", status=1))
    assert "--network on" in notes_of(job("echo 'Could not resolve host: a' >&2; false", status=1))
    assert notes_of(job("cat absent /no/such/file", status=1)) == ""


def test_an_agent_learns_nothing_about_the_host_from_notes(sbx, connect):
    write(sbx.folder, {"diary": ""})
    agent = connect(cwd=Jobs(sbx).folder)
    agent("create")
    assert agent("exec", command=f"cat {sbx.folder}/diary", fails=True)["notes"] == []


def test_showing_the_home_folder_leaves_credentials_and_sbxs_state_hidden(job):
    home = write(job.sbx.folder, {".ssh/id_test": "hunter2\n"})
    hand_over(job.sbx)
    run = job("--ro", home, f"ls {home}/state; cat {home}/data/table {home}/.ssh/id_test", status=1)
    assert run.stdout == "rows\n" and f"--ro {home}/.ssh" in notes_of(run)
    assert job("--ro", home, "--ro", home / ".ssh", f"cat {home}/.ssh/*").stdout == "hunter2\n"
    assert job("cat data/table .ssh/id_test", cwd=home, status=1).stdout == "rows\n"


def test_a_writable_home_folder_does_not_open_sbxs_approvals_or_settings(job):
    secrets = {"state/approvals/a": "asked\n", ".config/sbx/config.yaml": "token\n"}
    secrets["config/sbx/private/note"] = "under XDG_CONFIG_HOME\n"
    home = write(job.sbx.folder, secrets)
    hand_over(job.sbx)
    command = f"cd {home}; cat {' '.join(secrets)} || mkdir state/more || true; cat data/table"
    (home / "link").symlink_to("config")
    for way in "config", "link", "data/../config":
        assert job("--rw", home, command, env={"XDG_CONFIG_HOME": home / way}).stdout == "rows\n"
    assert not (home / "state/more").exists()


@pytest.mark.parametrize("mode", ["overlay", "copy"])
def test_an_injected_file_is_a_copy_that_never_comes_back(job, mode):
    token = job.sbx.folder / "token"
    before = fingerprint(job.folder)
    places = ["~/.npmrc", "config/new", "file.txt", "/etc/token", str(token)]
    flags = [word for place in places for word in ("--inject", f"{token}:{place}")]
    script = f"cat {' '.join(places)}; echo x | tee ~/.npmrc config/new file.txt {token} >/dev/null"
    result = job.json("--workspace-mode", mode, *flags, script)
    assert (result["stdout"], result["changes"]) == ("hunter2\n" * len(places), [])
    assert token.read_text() == "hunter2\n" and fingerprint(job.folder) == before


def test_injecting_never_makes_a_file_on_the_host(job):
    flags = ["--workspace-mode", "direct", "--inject", f"{job.sbx.folder}/token:new"]
    assert "cannot inject" in job(*flags, "true", status=125).stderr
    assert not (job.folder / "new").exists()


def test_variables_arrive_but_are_on_no_command_line(sbx):
    sbx("create", "--secret", "TOKEN", "--env", "A=1", env={"TOKEN": "hunter2"})
    assert sbx("exec", "--env", "B=2", "echo $TOKEN $A $B").stdout == "hunter2 1 2\n"
    assert not any("hunter2" in line for line in descendants().values())
    assert "hunter2" not in sbx("inspect", "--json").stdout


def test_a_presets_time_out_holds_for_each_command(sbx):
    write(sbx.config.parent, {"config.yaml": "presets:\n  brief:\n    timeout: 200ms\n"})
    sbx("create", "--preset", "brief")
    sbx("exec", "sleep 600", status=124)
    sbx("exec", "--timeout", "1h", "sleep 0.4")


def test_the_network_is_off_until_asked_and_an_agent_cannot_ask(sbx, connect):
    job, unset = Jobs(sbx), {"SBX_NETWORK": None}
    greet = f"import socket; print(socket.create_connection(('{ADDRESS}', {PORT})).recv(9))"
    script = f'python3 -c "{greet}"'
    assert "--network on" in notes_of(job(script, prefix=host(TUN), env=unset, status=1))
    assert job("--network", "on", script, prefix=host(TUN), env=unset).stdout == "b'greetings'\n"
    assert "proxy only" in notes_of(job("--network", "on", script, prefix=host(NO_TUN), status=1))
    connect(env=unset).refusal("create", "denied", network="on")


def groups_of(sandbox):
    return [
        group
        for line in Path("/proc/self/cgroup").read_text().splitlines()
        for top in Path("/sys/fs/cgroup").glob("*")
        for group in (top / line.split(":", 2)[2].lstrip("/")).glob(f"sbx-{sandbox}")
    ]


@pytest.fixture
def limited(sbx):
    need_control_groups(sbx)
    return Jobs(sbx)


def test_out_of_memory_is_told_apart_and_spares_the_sandbox(limited, sbx):
    sandbox = sbx.json("create", "--memory-mib", "100")["sandbox"]
    for words in ([f"exec {GREEDY}"], [f"{GREEDY}; exit $?"]):
        result = sbx.json("exec", *words, status=137)
        assert result["ending"] == "out_of_memory" and "--memory-mib" in result["notes"][0]
    assert sbx.json("exec", "kill -9 $$", status=137)["ending"] == "signal"
    assert groups_of(sandbox)
    sbx("delete")
    assert groups_of(sandbox) == []
    limited("--memory-mib", "1000", GREEDY)


def test_the_cpu_limit(limited):
    spin = """
import time
began, used = time.time(), time.process_time()
while time.process_time() < used + 0.1:
    pass
print(time.time() - began)
"""
    write(limited.folder, {"spin.py": spin})
    # A busy machine only makes this longer.
    assert float(limited("--cpu-millis", "100", "python3 -S spin.py").stdout) > 0.5


def test_a_dead_supervisors_groups_are_removed(limited, sbx):
    status = sbx.json("create", "--memory-mib", "100", "--pids", "9", "--", "sleep", "600")
    assert groups_of(status["sandbox"])
    os.kill(status["supervisor_pid"], signal.SIGKILL)
    wait_until(lambda: sbx("list") and not groups_of(status["sandbox"]), "they have gone")


def test_a_limit_that_cannot_be_enforced_is_an_error(sbx):
    job, bare = Jobs(sbx), in_namespaces("mount -t tmpfs -o ro none /sys/fs/cgroup")
    for flag in "--memory-mib", "--cpu-millis":
        run = job(flag, "100", "echo ran", prefix=bare, status=125)
        assert run.stdout == "" and "this host cannot limit" in run.stderr
    checks = sbx.json("doctor", "--backend", "linux", prefix=bare)["checks"]
    assert [check["name"] for check in checks if check["remedy"]][-2:] == ["cpu", "memory"]
    for flags in ["--workspace-mode", "copy"], ["--workspace-mode", "direct"], ["--rw", "."]:
        assert "cannot limit the disk" in job("--disk-mib", "9", *flags, "true", status=125).stderr


def test_the_process_limit(job):
    run = job("--pids", "10", "for i in $(seq 30); do sleep 600 & echo $i; done", status=2)
    assert 5 <= int(run.stdout.split()[-1]) <= 10 and "--pids" in notes_of(run)


def test_the_disk_limit_covers_everything_and_changes_survive_it(job):
    fill = "head -c 3000000 /dev/zero >"
    script = f"rm file.txt; {fill} a; chmod 0 a; {fill} /tmp/b; echo fits; {fill} ~/c"
    result = job.json("--disk-mib", "8", script, status=1)
    assert result["stdout"] == "fits\n" and "--disk-mib" in result["notes"][0]
    changes = [(change["change"], change["path"]) for change in result["changes"]]
    assert changes == [("added", "a"), ("removed", "file.txt")]


@pytest.mark.parametrize("workspace", [[], ["--workspace", "project"]], ids=["empty", "project"])
def test_changes_under_a_disk_limit_are_there_before_and_after_the_end(job, workspace):
    sbx = job.sbx
    sandbox = sbx.json("create", "--disk-mib", "1", *workspace)["sandbox"]
    assert "No space" in sbx("exec", "echo a > a; cat /dev/zero > b", status=1).stderr
    sbx("exec", "rm b")
    assert [change["path"] for change in sbx.json("changes")["changes"]] == ["a"]
    sbx("delete")
    assert "+a" in sbx("changes", "--patch", "--sandbox", sandbox).stdout


def test_the_copy_of_those_changes_dies_with_its_supervisor(anyone):
    slow = anyone.folder / "bin/cp"
    slow.parent.mkdir()
    slow.write_text("#!/bin/sh\nexec sleep 612\n")
    slow.chmod(0o755)
    env = {"PATH": f"{slow.parent}:/usr/bin:/bin"}
    supervisor = anyone.json("create", "--disk-mib", "1", env=env)["supervisor_pid"]

    def is_copying():
        return "sleep 612 " in descendants().values()

    with anyone.spawn("delete"):
        wait_until(is_copying, "the copy has begun")
        os.kill(supervisor, signal.SIGKILL)
    wait_until(lambda: not is_copying(), "the copy has ended")


def test_doctor_times_a_trial_and_leaves_nothing(anyone):
    checks = {check["name"]: check for check in anyone.json("doctor")["checks"]}
    assert (
        checks["linux trial"]["status"] == "ok" and "a job took" in checks["linux trial"]["detail"]
    )
    assert list(anyone.folder.glob(".sbx*")) == [] and not anyone.home.exists()


def test_a_host_without_id_mapped_mounts_or_room_for_an_overlay(sbx):
    """As in a container, where every folder is on an overlay."""
    job, top = Jobs(sbx), sbx.folder
    layers = f"lowerdir={job.folder},upperdir={top}/m/u,workdir={top}/m/w,userxattr"
    container = in_namespaces(
        f"mkdir {top}/m {top}/o; mount -t tmpfs none {top}/m; mkdir {top}/m/u {top}/m/w\n"
        f"mount -t overlay -o {layers} none {top}/o; mkdir {top}/o/p; cd {top}/o/p; echo old > f"
    )
    script = """
"$0" create --workspace . >/dev/null; trap '"$0" delete' EXIT
"$0" exec 'echo new >> f; echo ours > g'
echo later > h; "$0" exec 'echo more >> h; cat f g h'; "$0" changes
"""
    state = {"SBX_HOME": top / "o/state"}
    shown = sbx(prefix=[*container, "sh", "-ec", script], env=state).stdout
    assert shown.startswith("old\nnew\nours\nlater\nmore\n") and "modified" in shown
