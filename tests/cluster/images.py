"""Small images for the test cluster, made of this machine's files."""

import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile

TOOLS = "sh bash cat cp curl dd env head id ls mkdir mv rm sha256sum sleep tail touch socat".split()


def add(archive, name, data):
    member = tarfile.TarInfo(name)
    member.size = len(data)
    archive.addfile(member, io.BytesIO(data))


def build_image(folder, name, files, entrypoint):
    """An archive that `ctr images import` takes. `files` is {path in the image: path here}."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as contents:
        for inside, outside in files.items():
            contents.add(outside, inside)
    digest = "sha256:" + hashlib.sha256(layer.getvalue()).hexdigest()
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Entrypoint": entrypoint, "Env": ["PATH=/bin", "FROM_IMAGE=yes"]},
        "rootfs": {"type": "layers", "diff_ids": [digest]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    path = folder / f"{digest[7:19]}.tar"
    with tarfile.open(path, "w") as archive:
        add(archive, "layer.tar", layer.getvalue())
        add(archive, "config.json", json.dumps(config).encode())
        add(archive, "manifest.json", json.dumps(manifest).encode())
    return path


def with_libraries(programs):
    needs = subprocess.run(["ldd", *programs.values()], capture_output=True, text=True)
    return programs | {path[1:]: path for path in re.findall(r"(/\S+) \(0x", needs.stdout)}


def tools_image(folder, name):
    """A shell and some programs."""
    programs = {f"bin/{tool}": shutil.which(tool) for tool in TOOLS}
    return build_image(folder, name, with_libraries(programs), ["/bin/sh"])
