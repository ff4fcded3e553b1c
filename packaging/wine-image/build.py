#!/usr/bin/python3 -B
"""Builds the Wine image from this Debian machine's own packages, with no engine and no registry.

It holds the packages in the file `packages` with all that they depend on, sbx's base Wine prefix,
and PowerShell if `sbx runtime add powershell` has been run. The archive is for `ctr images import`,
`docker load`, `podman load`, `kind load image-archive` or `skopeo copy docker-archive:…`.
"""

import argparse
import filecmp
import hashlib
import json
import os
import re
import shutil
import stat
import struct
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

HERE = Path(__file__).resolve().parent
USER = 1000  # a pod's
DISCARDABLE = 0x02000000  # a flag of a PE section
# What installing the packages makes, and no package lists.
GENERATED = [
    "/etc/ld.so.cache",
    "/etc/fonts/conf.d",
    "/etc/ssl/certs/ca-certificates.crt",
    "/var/cache/fontconfig",
]
# This machine's own settings, and reading matter other than licences.
UNWANTED = re.compile(
    r"/etc/(?!fonts/|protocols$|services$)|/usr/share/(doc|man|info|locale|bug)/(?!.*/copyright$)"
)
# Without it, Wine can make no file whose name is not ASCII.
LOCALE = "/usr/lib/locale/C.utf8"
# The X server compiles its keymap through a shell.
SHELL = ["dash"]
WRITTEN = {
    "etc/passwd": f"root:x:0:0::/root:/bin/sh\nuser:x:{USER}:{USER}::/home/user:/bin/sh\n",
    "etc/group": f"root:x:0:\nuser:x:{USER}:\n",
    "etc/nsswitch.conf": "hosts: files dns\n",
}


def output_of(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def with_dependencies(wanted: list[str]) -> set[str]:
    """As NAME:ARCHITECTURE. Of a choice between packages, the first that is installed."""
    fields = "Package Architecture Multi-Arch db:Status-Status Provides Pre-Depends Depends".split()
    listing = output_of("dpkg-query", "-W", "-f", "".join(f"${{{f}}}\t" for f in fields) + "\n")
    needs: dict[str, str] = {}
    providers: dict[tuple[str, str], str] = {}
    for line in listing.splitlines():
        name, architecture, kind, status, provides, *depends = line.split("\t")
        if status != "installed":
            continue
        package = f"{name}:{architecture}"
        needs[package] = ",".join(depends)
        serves = "any" if architecture == "all" or kind in ("foreign", "allowed") else architecture
        providers[name, serves] = package
        for virtual in re.findall(r"(?:^|, )([^ ,]+)", provides):
            providers.setdefault((virtual, serves), package)

    def resolve(name: str, architecture: str) -> str | None:
        return providers.get((name, architecture)) or providers.get((name, "any"))

    asked = {name: resolve(*f"{name}:amd64".split(":")[:2]) for name in wanted}
    if missing := [name for name, package in asked.items() if not package]:
        sys.exit(f"build.py: run `sudo apt-get install {' '.join(missing)}` first")
    found: set[str] = set()
    pending = [package for package in asked.values() if package]
    while pending:
        if (package := pending.pop()) in found:
            continue
        found.add(package)
        architecture = package.split(":")[1].replace("all", "amd64")
        for need in needs[package].split(","):
            names = re.findall(r"(?:^|\|) *([^ :|]+)", need)
            pending += [each for name in names if (each := resolve(name, architecture))][:1]
    return found


def tree(top: Path) -> Iterator[Path]:
    """Parents first, following no link."""
    yield top
    if top.is_dir() and not top.is_symlink():
        for child in sorted(top.iterdir()):
            yield from tree(child)


def system_files() -> list[Path]:
    packages = with_dependencies((HERE / "packages").read_text().split() + SHELL)
    lines = output_of("dpkg-query", "-L", *sorted(packages)).splitlines()
    listed = {Path(line) for line in lines if line.startswith("/") and not UNWANTED.match(line)}
    listed.update(path for top in [*GENERATED, LOCALE] for path in tree(Path(top)))
    # Packages still say /lib for what is in /usr/lib.
    real = {path.parent.resolve() / path.name for path in listed if os.path.lexists(path)}
    return sorted((real | {parent for path in real for parent in path.parents}) - {Path("/")})


def contents_of(path: Path) -> bytes:
    """Wine's own DLLs come without their debugging sections, which are three quarters of them and
    lie at the end. Nothing else in them moves."""
    with path.open("rb") as file:
        head = bytearray(file.read(4096))
        if head[64:80] != b"Wine builtin DLL":
            return bytes(head) + file.read()
        (at,) = struct.unpack_from("<I", head, 60)
        count, optional_size = struct.unpack_from("<H12xH", head, at + 6)
        end = path.stat().st_size
        for index in reversed(range(count)):
            entry = at + 24 + optional_size + 40 * index
            name, address, offset, flags = struct.unpack_from("<8s4xI4xI12xI", head, entry)
            if not (name.startswith(b"/") and flags & DISCARDABLE):
                break
            struct.pack_into("<H", head, at + 6, index)
            struct.pack_into("<Q", head, at + 12, 0)  # no symbols
            struct.pack_into("<I", head, at + 80, address)  # the size in memory
            head[entry : entry + 40] = bytes(40)
            end = offset
        return (bytes(head) + file.read(max(end - len(head), 0)))[:end]


class Layer:
    """A tar file, written straight into the archive and hashed on its way."""

    def __init__(self, archive: BinaryIO) -> None:
        self.archive = archive
        self.digest = hashlib.sha256()
        self.size = 0

    def put(self, data: bytes) -> None:
        self.digest.update(data)
        self.size += self.archive.write(data)

    def add(self, member: tarfile.TarInfo, contents: bytes = b"") -> None:
        member.size = len(contents)
        self.put(member.tobuf(tarfile.PAX_FORMAT))
        self.put(contents)
        self.put(bytes(-self.size % tarfile.BLOCKSIZE))

    def add_text(self, name: str, text: str) -> None:
        self.add(tarfile.TarInfo(name), text.encode())

    def add_path(self, path: Path, name: str, owner: int, same_as: str | None = None) -> None:
        status = path.lstat()
        member = tarfile.TarInfo(name)
        member.mode = stat.S_IMODE(status.st_mode) & ~(stat.S_ISUID | stat.S_ISGID)
        member.uid = member.gid = owner
        member.mtime = int(status.st_mtime)
        if same_as:
            member.type, member.linkname = tarfile.LNKTYPE, same_as
        elif stat.S_ISLNK(status.st_mode):
            member.type, member.linkname = tarfile.SYMTYPE, os.readlink(path)
        elif stat.S_ISDIR(status.st_mode):
            member.type = tarfile.DIRTYPE
        else:
            return self.add(member, contents_of(path))
        self.add(member)


def find_originals(prefix: Path, system: list[Path]) -> dict[Path, Path]:
    """Most of a prefix is copies of Wine's own files. As hard links, they halve the image; a pod's
    overlay parts the two when one is written."""
    alike = {(path.name, path.lstat().st_size): path for path in system if "wine" in path.parts}
    pairs = ((path, alike.get((path.name, path.lstat().st_size))) for path in tree(prefix))
    return {
        copy: original
        for copy, original in pairs
        if original
        and not (copy.is_symlink() or original.is_symlink())
        and filecmp.cmp(copy, original, shallow=False)
    }


def fill(layer: Layer, base: dict[str, str]) -> None:
    system = system_files()
    prefix = Path(base["path"])
    originals = find_originals(prefix, system)
    shared = set(originals.values())
    first_names: dict[tuple[int, int], str] = {}
    for path in system:
        name, status = str(path)[1:], path.lstat()
        first = first_names.setdefault((status.st_dev, status.st_ino), name)
        layer.add_path(path, name, USER if path in shared else 0, None if first == name else first)
    for path in tree(prefix):
        same_as = str(originals[path])[1:] if path in originals else None
        layer.add_path(path, str("prefix" / path.relative_to(prefix)), USER, same_as)
    for path in tree(Path(base["powershell"])) if base["powershell"] else []:
        inside = "prefix/drive_c/sbx-powershell" / path.relative_to(base["powershell"])
        layer.add_path(path, str(inside), 0)
    description = json.dumps({key: base[key] for key in ("schema", "version", "loader", "recipe")})
    for name, text in {**WRITTEN, "etc/sbx-wine.json": description}.items():
        layer.add_text(name, text)
    layer.put(bytes(2 * tarfile.BLOCKSIZE))


def write_archive(archive: BinaryIO, name: str, base: dict[str, str]) -> None:
    archive.seek(tarfile.BLOCKSIZE)  # for the layer's header, once its size is known
    layer = Layer(archive)
    fill(layer, base)
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"User": f"{USER}:{USER}", "Env": ["PATH=/usr/bin:/bin"], "Cmd": ["/bin/sh"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{layer.digest.hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    rest = Layer(archive)
    rest.add_text("config.json", json.dumps(config))
    rest.add_text("manifest.json", json.dumps(manifest))
    rest.put(bytes(2 * tarfile.BLOCKSIZE))
    archive.seek(0)
    member = tarfile.TarInfo("layer.tar")
    member.size = layer.size
    archive.write(member.tobuf(tarfile.GNU_FORMAT))


def main() -> None:
    built = HERE.parent.parent / "build/bin/sbx"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="the tar file to write")
    parser.add_argument("--name", default="localhost/sbx-wine:1", help="default: %(default)s")
    parser.add_argument("--sbx", default=built if built.exists() else "sbx", help="the sbx to use")
    options = parser.parse_args()
    for program in options.sbx, "dpkg-query":
        if not shutil.which(program):
            sys.exit(f"build.py: there is no {program}; the Containerfile needs only a built sbx")
    asked = subprocess.run([options.sbx, "runtime", "prefix", "--json"], stdout=subprocess.PIPE)
    base = json.loads(asked.stdout)
    if asked.returncode:
        sys.exit("build.py: {message}\n{hint}".format(**base["error"]))
    draft = Path(f"{options.archive}.draft")
    try:
        with draft.open("wb") as archive:
            write_archive(archive, options.name, base)
        draft.replace(options.archive)
    except OSError as error:
        sys.exit(f"build.py: {error}")
    finally:
        draft.unlink(missing_ok=True)
    print(f"{options.archive} holds {options.name}: {options.archive.stat().st_size >> 20} MiB")


if __name__ == "__main__":
    main()
