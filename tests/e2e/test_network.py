"""The network modes. Every test runs in a network namespace of its own, which leads nowhere."""

import os
import signal
import sys
from pathlib import Path

import pytest

from harness import descendants, wait_until
from hosts import IS_ROOT, in_namespaces

ADDRESS, PORT = "192.0.2.1", 8080
DEFAULT = {"SBX_NETWORK": None}

ADAPTER = f"ip link set lo up; ip address add {ADDRESS}/32 dev lo"
# Only root can make a device node; anyone else needs the host's to be open to all.
TUN = "mount -t tmpfs -o mode=755 tun /dev/net; mknod -m 666 /dev/net/tun c 10 200" * IS_ROOT
NO_TUN = "if [ -d /dev/net ]; then mount -t tmpfs none /dev/net; fi"

# Greets whoever connects, for as long as the command after it runs.
SERVER = f"""
import socket, subprocess, sys, threading
server = socket.create_server(("", {PORT}))
def greet():
    while True:
        with server.accept()[0] as client:
            client.sendall(b"greetings")
threading.Thread(target=greet, daemon=True).start()
sys.exit(subprocess.call(sys.argv[1:]))
"""


def host(devices):
    return [*in_namespaces(f"{ADAPTER}\n{devices}", "--net"), sys.executable, "-c", SERVER]


def connect(sbx, user, address, *flags, devices=TUN, status):
    words = [user.faults, "--args", f"connect {address} {PORT}", *flags]
    return sbx.json("run", *words, prefix=host(devices), env=DEFAULT, status=status)


@pytest.mark.parametrize("flags", [[], ["--network", "open"]], ids=["default", "asked"])
def test_on_reaches_outward(anyone, user, flags):
    result = connect(anyone, user, ADDRESS, *flags, status=0)
    assert (result["network"], result["process"]["stdout"]) == ("on", "greetings\n")


def test_off_reaches_nothing(anyone, user):
    result = connect(anyone, user, ADDRESS, "--offline", status=1)
    assert (result["network"], result["process"]["stdout"]) == ("off", "error 10051\n")


def test_on_does_not_share_the_hosts_loopback(anyone, user):
    assert connect(anyone, user, "127.0.0.1", status=1)["process"]["stdout"] == "error 10061\n"


def guest_network_file(status, name):
    processes = descendants(status["supervisor_pid"])
    (guest,) = [pid for pid, line in processes.items() if line.startswith(r"C:\sbx")]
    return [line.split() for line in Path(f"/proc/{guest}/net/{name}").read_text().splitlines()]


def test_on_shuts_out_link_local_addresses_and_the_hosts_loopback(anyone):
    status = anyone.json("start", "--network", "on", prefix=host(TUN))
    assert status["address"] == "10.0.2.100"
    reject = 0x200
    routes = guest_network_file(status, "route")[1:]
    assert [(r[1], r[7]) for r in routes if int(r[3], 16) & reject] == [("0000FEA9", "0000FFFF")]
    (slirp, *_) = [line for line in descendants().values() if "slirp4netns " in line]
    assert "--disable-host-loopback" in slirp and "--enable-ipv6" not in slirp


def adapters(status):
    return [row[0] for row in guest_network_file(status, "dev")]


def test_the_adapter_belongs_to_the_sandbox_so_that_its_end_waits_for_no_removal(anyone):
    status = anyone.json("start", prefix=host(TUN), env=DEFAULT)
    family = descendants(status["supervisor_pid"])
    (slirp,) = [pid for pid, line in family.items() if line.startswith("slirp4netns ")]
    os.kill(slirp, signal.SIGKILL)
    wait_until(lambda: ") Z " in Path(f"/proc/{slirp}/stat").read_text(), "it has exited")
    assert "tap0:" in adapters(status)


def test_a_slirp4netns_that_fails_leaves_no_adapter(sbx):
    double = sbx.folder / "slirp4netns"
    double.write_text("#!/bin/sh\necho 'out of luck' >&2; exit 1\n")
    double.chmod(0o755)
    status = sbx.json(
        "start", prefix=host(TUN), env={**DEFAULT, "PATH": f"{sbx.folder}:/usr/bin:/usr/sbin"}
    )
    assert "out of luck" in " ".join(status["notes"]) and "tap0:" not in adapters(status)


def test_off_has_no_adapter(sbx):
    status = sbx.json("start", "--offline", prefix=host(TUN), env=DEFAULT)
    assert "tap0:" not in adapters(status)
    assert guest_network_file(status, "route")[1:][0][0] == "*" and status["address"] is None
    assert not any("slirp4netns " in line for line in descendants().values())


@pytest.mark.parametrize("flags", [[], ["--network", "on"]], ids=["default", "asked"])
def test_without_tun_on_falls_back_to_the_proxy_and_says_so(anyone, user, flags):
    result = connect(anyone, user, ADDRESS, *flags, devices=NO_TUN, status=1)
    assert (result["network"], result["process"]["stdout"]) == ("on", "error 10061\n")
    (note,) = [note for note in result["notes"] if "/dev/net/tun" in note]
    assert "proxy only" in note and "chmod 666 /dev/net/tun" in note
    assert [each["destination"] for each in result["blocked"]] == [f"{ADDRESS}:{PORT}"]
