"""`make soak`: long runs and faults, outside CI. scale.py has the numbers."""

import ctypes
import os
import random
import signal
from pathlib import Path

import pytest

from hosts import IS_ROOT
from soak import scale
from soak.aftermath import check_nothing_is_left
from soak.disk import mount

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_REC, MS_PRIVATE = 0x4000, 0x40000


def pytest_configure():
    """Moves into a mount namespace of its own, where the scenarios can make small disks."""
    user, group = os.geteuid(), os.getegid()
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS | (0 if IS_ROOT else CLONE_NEWUSER)) == 0
    if not IS_ROOT:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    mount("/", MS_REC | MS_PRIVATE)


def pytest_report_header():
    return " ".join(f"SOAK_{name}={n}" for name, n in vars(scale).items() if name.isupper())


@pytest.fixture(autouse=True)
def time_limit():
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("SOAK_MINUTES have passed"))
    signal.alarm(scale.MINUTES * 60)
    yield
    signal.alarm(0)


@pytest.fixture
def chance(request):
    return random.Random(f"{scale.SEED} {request.node.name}")


@pytest.fixture
def sbx(sbx):
    """The scenario must end all that it starts."""
    sbx.env["TMPDIR"] = sbx.folder / "tmp"
    sbx.env["TMPDIR"].mkdir()
    yield sbx
    check_nothing_is_left(sbx)
