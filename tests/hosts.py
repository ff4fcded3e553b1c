"""Other hosts than this one: an ordinary user's, and those made of private namespaces."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from apps import FAULTS
from harness import SBX

IS_ROOT = os.geteuid() == 0
UNUSED_ID = 61234


def in_namespaces(script, *kinds):
    """A command prefix: runs `script` in a private mount namespace, and any other kinds."""
    if IS_ROOT:
        return ["unshare", "--mount", *kinds, "sh", "-ec", f'{script}\nexec "$@"', "sh"]
    # Still the same user, whose base prefix then fits, but able to mount until the script ends.
    return [
        *("unshare", "--map-current-user", "--keep-caps", "--mount", *kinds),
        *("sh", "-ec", f'{script}\nexec setpriv --inh-caps=-all --ambient-caps=-all "$@"', "sh"),
    ]


def can_limit(sbx, resource):
    checks = sbx.json("doctor", "--backend", "linux")["checks"]
    return {check["name"]: check["status"] for check in checks}[resource] == "ok"


def need_control_groups(sbx):
    if not can_limit(sbx, "memory") or not can_limit(sbx, "cpu"):
        pytest.skip("this user has no control group to divide")


class OrdinaryUser:
    """A user without privileges, with sbx and faults.exe in a folder that it can reach."""

    def __init__(self, folder):
        self.folder = folder
        self.faults = shutil.copy(FAULTS, folder)
        for part in ("bin", "lib"):
            shutil.copytree(SBX.parent.parent / part, folder / part)
        self.own(folder)

    def own(self, folder):
        for path in [folder, *folder.rglob("*")] if IS_ROOT else []:
            os.chown(path, UNUSED_ID, UNUSED_ID)

    def take_over(self, sbx):
        """Makes `sbx` run as this user."""
        sbx.folder = Path(tempfile.mkdtemp(dir=self.folder))
        self.own(sbx.folder)
        sbx.home = sbx.folder / "state"
        sbx.program = self.folder / "bin/sbx"
        sbx.env.update(HOME=sbx.folder, SBX_HOME=sbx.home, XDG_CONFIG_HOME=sbx.folder)
        if IS_ROOT:
            sbx.env.update(SBX_CACHE=self.folder / "cache")
            sbx.as_user = ["setpriv", f"--reuid={UNUSED_ID}", f"--regid={UNUSED_ID}"]
            sbx.as_user.append("--clear-groups")
        return sbx


@contextmanager
def ordinary_user():
    with tempfile.TemporaryDirectory(prefix="sbx-user-") as folder:
        yield OrdinaryUser(Path(folder))
