"""Has sbx store one of everything, and prints that as a fixture for test_compatibility.py:

    PYTHONPATH=tests /usr/bin/python3 -B -m stored.record >tests/stored/NUMBER-NAME.yaml

Add one with each release that changes a format. Never change one that has been released.
"""

import tempfile
from pathlib import Path

import yaml

from harness import Sbx
from serving import Server
from stored.archive import pack

# Each is left out for an sbx that does not know its first key.
SETTINGS = [
    "version: 1\nkeep_runs_days: 0\nidle_minutes: 7\nnetwork: firewall\n",
    "allow: [example.org:443]\nblock: ['*.example.net']\ndeny: ['*.pem']\n",
    "mcp_wait: 20s\nkeep_on_exit: false\ndesktop_backend: wine\nprocess_backend: linux\n",
    "windows_sandbox:\n  workdir: 'C:\\work'\n  clipboard: disable\n  memory_mb: 4096\n",
    "approval_timeout: 45s\nrisk:\n  critical: ['make deploy*']\n",
    "region: north\nmachine_labels: [disk=fast]\n",
    "prune_every: 2d\nkeep_runs: 500\n",
]
PROJECT = {"edited": "old\n", "removed": "old\n", "replaced/old": "old\n", "kept": "old\n"}
EDITS = (
    "echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; "
    "chmod +x replaced/new; ln -s kept link"
)


def write_config(sbx):
    sbx.config.parent.mkdir(parents=True)
    known = sbx("help", "settings").stdout
    parts = [part for part in SETTINGS[1:] if f"\n  {part.partition(':')[0]}" in known]
    sbx.config.write_text("".join([SETTINGS[0], *parts]))


def record_runs(sbx, project):
    app = sbx.json("run", r"C:\windows\system32\cmd.exe", "--args", "/c echo hi& exit 3", status=1)
    facts = {"app": app["sandbox"]}
    for mode in "overlay", "copy":
        job = sbx.json("job", "--workspace-mode", mode, "--", "sh", "-c", EDITS, cwd=project)
        facts[mode] = job["sandbox"]
    return facts


def record_checkpoint(sbx, project):
    sbx("create", "--workspace", project)
    sbx("exec", f"{EDITS}; echo home >~/note; echo temporary >/tmp/note")
    sbx("checkpoint", "ready")
    sbx("stop")
    return {"checkpoint": "ready"}


def record_server(sbx):
    with Server(sbx) as server:
        api = server.client("acme")
        revoked = sbx.json("token", "create", "--tenant", "acme")
        sbx("token", "revoke", revoked["id"])
        sandbox = api.create(name="served")
        path = f"/v1/sandboxes/{sandbox}/exec"
        answer = api.ok("POST", path, {"argv": ["echo", "hi"]}, {"Idempotency-Key": "once"})
        operation = api.finish(answer)["id"]
        api.delete(sandbox)
    server.log_file.unlink()
    tokens = {"token": api.token, "revoked": revoked["token"]}
    return {"server": {**tokens, "sandbox": sandbox, "operation": operation}}


def record(folder):
    sbx = Sbx(folder)
    write_config(sbx)
    project = folder / "project"
    for name, text in PROJECT.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    facts = record_runs(sbx, project)
    if sbx("help", "checkpoint", status=None).returncode == 0:
        facts |= record_checkpoint(sbx, project) | record_server(sbx)
    return {"facts": facts, "files": pack(folder)}


def as_block(dumper, text):
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


if __name__ == "__main__":
    yaml.add_representer(str, as_block)
    with tempfile.TemporaryDirectory() as temporary:
        print(yaml.dump(record(Path(temporary)), sort_keys=False, allow_unicode=True), end="")
