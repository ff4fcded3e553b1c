"""An installation of sbx whose guests are double.py."""

import json
import shutil
from pathlib import Path

from harness import BUILD, SBX

DOUBLE = Path(__file__).with_name("double.py")


class BadGuest:
    def __init__(self, sbx, name="installed"):
        self.sbx = sbx
        self.folder = sbx.folder / name
        self.script = self.folder / "lib/sbx/guest/sbx-wine-init"
        self.script.parent.mkdir(parents=True)
        (self.folder / "bin").mkdir()
        for part in "bin/sbx", "lib/sbx/sbx":
            shutil.copy(SBX.parent.parent / part, self.folder / part)
        shutil.copy(BUILD / "linux/tests/bad-guest", self.script.with_name("sbx-guest"))
        self.script.with_name("sbx-guest.exe").touch()

    def __call__(self, plan, command, *words, **options):
        """Runs sbx. `plan` is {"at": METHOD, "fault": NAME, "seed": N}, or {} for no fault."""
        text = DOUBLE.read_text().replace("PLAN = {}", f"PLAN = {json.dumps(plan)}")
        self.script.write_text(f"#!/usr/bin/python3 -IS\n{text}")
        self.script.chmod(0o755)
        if command == "job" and "wine" not in words:
            words = ["--inject", f"{self.script}:/tmp/double.py", *words]
        options = {"executable": self.folder / "bin/sbx", "status": None, **options}
        return self.sbx(command, "--json", *words, **options)
