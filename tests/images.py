"""Small OCI images, written here layer by layer, and Debian's registry to serve them."""

import gzip
import hashlib
import io
import json
import socket
import subprocess
import tarfile
from contextlib import contextmanager
from functools import cache
from urllib.request import Request, urlopen

from harness import FOREIGN, wait_until

REGISTRY = FOREIGN / "docker-registry/usr/bin/docker-registry"
BUSYBOX = next((FOREIGN / "busybox-static").glob("**/bin/busybox"))
TYPE = "application/vnd.oci.image."
TOOLS = "sh cat chmod dd env grep id ls mkdir mv pwd readlink rm stat touch unshare".split()


class Link(str):
    """A symbolic link's target."""


def layer(entries):
    """From {path: text, a Link, None for a folder, or a pair of one of those and a mode}."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, entry in entries.items():
            contents, mode = entry if isinstance(entry, tuple) else (entry, 0o755)
            info = tarfile.TarInfo(path)
            info.mode, data = mode, b""
            if contents is None:
                info.type = tarfile.DIRTYPE
            elif isinstance(contents, Link):
                info.type, info.linkname = tarfile.SYMTYPE, contents
            else:
                data = contents if isinstance(contents, bytes) else contents.encode()
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return digest_of(archive.getvalue()), gzip.compress(archive.getvalue(), 0, mtime=0)


@cache
def base_layer():
    users = "root:x:0:0::/root:/bin/sh\napp:x:1234:2345::/home/app:/bin/sh\n"
    return layer(
        {"bin": (None, 0o555), "bin/busybox": BUSYBOX.read_bytes(), "root": None}
        | {f"bin/{name}": Link("busybox") for name in TOOLS}
        | {"etc/passwd": (users, 0o444), "etc/old": "old\n", "usr/share/note": "first\n"}
    )


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


class Image:
    def __init__(self, *layers, architecture="amd64", **config):
        self.blobs = {}
        layers = [base_layer(), *map(layer, layers)]
        document = {"os": "linux", "architecture": architecture, "config": config}
        document["rootfs"] = {"type": "layers", "diff_ids": [plain for plain, _ in layers]}
        manifest = {
            "schemaVersion": 2,
            "mediaType": TYPE + "manifest.v1+json",
            "config": self.add("config.v1+json", json.dumps(document).encode()),
            "layers": [self.add("layer.v1.tar+gzip", packed) for _, packed in layers],
        }
        self.manifest = self.add("manifest.v1+json", json.dumps(manifest).encode())
        self.digest = self.manifest["digest"]

    def add(self, kind, data):
        self.blobs[digest_of(data)] = data
        return {"mediaType": TYPE + kind, "digest": digest_of(data), "size": len(data)}

    def save(self, folder, tag="latest"):
        """As a layout. Returns its name for --image."""
        (folder / "blobs/sha256").mkdir(parents=True, exist_ok=True)
        for digest, data in self.blobs.items():
            (folder / "blobs" / digest.replace(":", "/")).write_bytes(data)
        entry = {**self.manifest, "annotations": {"org.opencontainers.image.ref.name": tag}}
        (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [entry]}))
        (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
        return f"oci:{folder}"


class Registry:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        self.folder = folder
        self.log = folder / "log"

    def command(self, address, **settings):
        storage = {"filesystem": {"rootdirectory": str(self.folder / "storage")}}
        config = {"version": "0.1", "storage": storage, "http": {"addr": address}, **settings}
        path = self.folder / f"{address}.yml"
        path.write_text(json.dumps(config))
        return [REGISTRY, "serve", path]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def running(self, **settings):
        command = self.command(self.host, **settings)
        with self.log.open("a") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
            try:
                wait_until(self.answers, "the registry listens")
                yield self
            finally:
                server.kill()

    def push(self, image, repository, tag="latest"):
        """Returns its name for --image."""
        base = f"http://{self.host}/v2/{repository}"
        for digest, data in image.blobs.items():
            with urlopen(Request(f"{base}/blobs/uploads/", method="POST")) as upload:
                target = f"{upload.headers['Location']}&digest={digest}"
            kind = {"Content-Type": "application/octet-stream"}
            urlopen(Request(target, data, kind, method="PUT")).close()
        kind = {"Content-Type": image.manifest["mediaType"]}
        manifest = image.blobs[image.digest]
        urlopen(Request(f"{base}/manifests/{tag}", manifest, kind, method="PUT")).close()
        return f"{self.host}/{repository}:{tag}"

    def requests(self, text):
        """How many it has had with this in their first line."""
        lines = self.log.read_text().splitlines()
        return sum('"GET /v2/' in line and text in line for line in lines)
